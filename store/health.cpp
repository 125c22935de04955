#include "store/health.h"

#include <thread>

#include "store/record.h"

namespace shoal {
namespace {

constexpr size_t kMostQuarantined = 16;

std::unique_ptr<Lock> lock_health(FileSystem& fs, const InstallPaths& paths) {
  for (int attempt = 0; attempt < 2000; ++attempt) {
    if (auto lock = fs.try_lock(paths.health_lock, LockMode::exclusive)) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  fail(ErrorCode::busy, "another program holds {}; close it and try again", to_utf8(paths.health_lock));
}

}  // namespace

void Health::count_failure(const Hash& release) {
  failures = failures_of(release) + 1;
  failing = release;
}

void Health::confirm(const Hash& release) {
  confirmed = release;
  failures = 0;
  std::erase_if(quarantined, [&](const Offer& offer) { return offer.release == release; });
}

void Health::quarantine(const Offer& offer) {
  std::erase_if(quarantined, [&](const Offer& other) { return other.release == offer.release; });
  quarantined.insert(quarantined.begin(), offer);
  quarantined.resize(std::min(quarantined.size(), kMostQuarantined));
}

Health read_health(FileSystem& fs, const InstallPaths& paths) {
  Health health;
  catch_error(ErrorCode::damaged, [&] {
    const auto message = read_record<wire::Breaker>(fs, paths.health);
    if (!message) return;
    health = {Hash::from_raw(message->confirmed()), Hash::from_raw(message->failing()), message->failures()};
    for (const auto& offer : message->quarantined()) health.quarantined.push_back(from_wire(offer));
  });
  return health;
}

Health change_health(FileSystem& fs, const InstallPaths& paths, const std::function<void(Health&)>& change) {
  const auto lock = lock_health(fs, paths);
  const Health before = read_health(fs, paths);
  Health health = before;
  change(health);
  if (health == before) return health;
  wire::Breaker message;
  message.set_confirmed(health.confirmed.raw());
  message.set_failing(health.failing.raw());
  message.set_failures(health.failures);
  for (const Offer& offer : health.quarantined) to_wire(offer, message.add_quarantined());
  save_file(fs, paths.health, encode_record(message));
  return health;
}

std::optional<Offer> last_confirmed(const State& state, const Health& health) {
  for (const auto* offer : {&state.installed, &state.previous}) {
    if (offer->has_value() && (*offer)->release == health.confirmed) return *offer;
  }
  return state.confirmed;
}

Start::Start(FileSystem& fs, const InstallPaths& paths, const Hash& release) : fs_(fs), paths_(paths) {
  const std::string prefix = InstallPaths::short_name(release);
  change_health(fs, paths, [&](Health& health) {
    fs.make_directory(paths.starts);
    for (const std::string& name : fs.list(paths.starts)) {
      // A mark that nobody locks was left by a process that died.
      const Path mark = paths.starts / to_path(name);
      if (fs.try_lock(mark, LockMode::exclusive) == nullptr) continue;
      if (fs.remove(mark) && name.starts_with(prefix)) health.count_failure(release);
    }
    mark_ = paths.starts / fmt::format("{}-{}", prefix, random_hex(6));
    lock_ = fs.try_lock(mark_, LockMode::exclusive);
  });
}

Start::~Start() {
  try {
    const auto no_other_start = lock_health(fs_, paths_);
    lock_.reset();
    fs_.remove(mark_);
  } catch (const std::exception&) {
    // The mark stays and counts as one failure, which a confirmation forgets.
  }
}

}  // namespace shoal
