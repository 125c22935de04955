#include "engine/node/fill/fills.h"

#include <utility>

namespace shoal::caching {
namespace {

using namespace std::chrono_literals;
using Stage = Fill::Stage;

constexpr size_t kMostFills = 8192;
// Each holds an open file and room in the budget.
constexpr size_t kMostUnclaimedDrafts = 256;
constexpr size_t kManyUnclaimedDrafts = 128;
// They share their syncs.
constexpr size_t kMostKeptAtOnce = 12;
constexpr auto kLongestDelay = 1s;
constexpr auto kLookAgain = 20ms;
constexpr auto kWaitForMemory = 50ms;
constexpr auto kLifeInMemory = 10s;

}  // namespace

Fills::Fills(Surroundings& title, bool has_folders, std::function<void()> wake_web)
    : title_(title), has_folders_(has_folders), wake_web_(std::move(wake_web)) {}

bool Fills::join(const Hash& id, std::optional<uint64_t> size, const std::shared_ptr<Claim>& claim) {
  const auto held = lock();
  auto found = table_.find(id);
  if (found != table_.end() && found->second->stage == Stage::failed &&
      found->second->resume_at <= SteadyClock::now()) {
    table_.erase(std::exchange(found, table_.end()));
  }
  if (found == table_.end()) {
    // A fill leaves the table only after its object has entered the cache, so no object is fetched twice.
    if (title_.node.cache.touch(id, title_.owner)) return false;
    if (title_.is_stopping() || table_.size() >= kMostFills) {
      claim->refuse({Refusal::Kind::busy, "the node is busy or stopping"});
      return true;
    }
    const Stage first_stage = has_folders_ ? Stage::at_folders : Stage::fetching;
    found = table_.emplace(id, std::make_shared<Fill>(id, first_stage, next_turn())).first;
  }
  Fill& fill = *found->second;
  if (size && !fill.size && fill.requests == 0) {
    fill.size = size;
    fill.size_is_signed = true;
  }
  fill.add(claim, next_turn());
  fill.stage == Stage::at_folders ? folder_news_.ring() : wake_web_();
  return true;
}

void Fills::drop_background() {
  const auto held = lock();
  std::erase_if(table_, [](const auto& entry) {
    if (entry.second->has_urgent_claim()) return false;
    entry.second->give_up({Refusal::Kind::busy, "a purge came between"}, {});
    return true;
  });
}

void Fills::close() {
  const auto held = lock();
  for (const auto& [id, fill] : table_) fill->give_up({Refusal::Kind::busy, "the node is stopping"}, {});
  table_.clear();
  folder_news_.ring();
  judge_news_.ring();
  keeper_news_.ring();
  wake_web_();
}

size_t Fills::count_active() const {
  const auto held = lock();
  return static_cast<size_t>(std::ranges::count_if(table_, [](const auto& entry) {
    const Fill& fill = *entry.second;
    return fill.stage != Stage::failed && (fill.has_claims() || (fill.spool && fill.spool->draft));
  }));
}

bool Fills::is_keeping(const Hash& id) const {
  const auto held = lock();
  const auto found = table_.find(id);
  return found != table_.end() && found->second->stage == Stage::verified && found->second->spool->draft;
}

bool Fills::find_spool(std::unique_lock<std::mutex>& lock, Fill& fill, uint64_t size) {
  Spools& spools = title_.node.spools;
  const unsigned restarts = fill.restarts;
  std::shared_ptr<Spool> spool;
  lock.unlock();
  const auto error = catch_error(ErrorCode::disk, [&] {
    spool = spools.on_disk({fill.id, size}, title_.owner);
  });
  lock.lock();
  if (fill.restarts != restarts) return false;
  if (error && !fill.has_urgent_claim()) {
    fill.give_up({Refusal::Kind::no_room, error->what()}, {});
    return false;
  }
  if (error) {
    spool = spools.in_memory(size);
    if (spool) title_.report(fmt::format("serving without caching: {}", error->what()));
    if (!spool) fill.resume_at = SteadyClock::now() + kWaitForMemory;
  }
  fill.spool = spool;
  return spool != nullptr;
}

void Fills::note_failed_write(Fill& fill, const Error& error) {
  title_.report(error.what());
  title_.node.spools.avoid_disk(error);
  fill.restart();
  if (has_folders_) fill.stage = Stage::at_folders;
  folder_news_.ring();
}

void Fills::note_arrival(Fill& fill) {
  fill.publish();
  if (fill.stage != Stage::fetching || fill.requests > 0 || !fill.is_complete()) return;
  fill.stage = Stage::verifying;
  complete_.push_back({table_.at(fill.id), fill.spool, fill.size.value_or(0)});
  judge_news_.ring();
}

void Fills::pass_to_web(Fill& fill) {
  fill.stage = Stage::fetching;
  wake_web_();
}

void Fills::tidy() {
  const auto now = SteadyClock::now();
  const bool is_short_of_memory = title_.node.spools.is_short_of_memory();
  std::vector<Fill*> drafts;
  std::erase_if(table_, [&](const auto& entry) {
    Fill& fill = *entry.second;
    fill.publish();
    if (fill.stage == Stage::failed) return now >= fill.resume_at;
    if (fill.has_claims() || fill.requests > 0 || fill.stage == Stage::importing) return false;
    if (!fill.spool) return true;
    if (fill.stage == Stage::verifying) return false;
    if (!fill.spool->draft) return is_short_of_memory || now - fill.idle_since > kLifeInMemory;
    if (fill.stage == Stage::fetching) drafts.push_back(&fill);
    return false;
  });
  if (drafts.size() <= kManyUnclaimedDrafts) return;
  // Those with the most to lose are finished. Finishing them all would turn a sparse update into a whole
  // download.
  std::vector<std::pair<uint64_t, Fill*>> by_bytes;
  by_bytes.reserve(drafts.size());
  for (Fill* fill : drafts) by_bytes.emplace_back(fill->arrived.size(), fill);
  std::sort(by_bytes.rbegin(), by_bytes.rend());
  for (size_t rank = 0; rank < by_bytes.size(); ++rank) {
    const auto [bytes, fill] = by_bytes[rank];
    fill->must_finish = fill->must_finish || 4 * bytes >= fill->size.value_or(0);
    if (rank >= kMostUnclaimedDrafts) forget(*fill);
  }
}

void Fills::forget(const Fill& fill) {
  const auto found = table_.find(fill.id);
  if (found != table_.end() && found->second.get() == &fill) table_.erase(found);
}

// Hashing and syncing would take the processor and the disk from players, who have these bytes already.
bool Fills::may_put_off_judging() const {
  const auto held = lock();
  const auto is_awaited = [](const Complete& complete) { return complete.fill->has_claims(); };
  return !complete_.empty() && title_.node.uplink.titles_in_demand > 0 && !title_.node.spools.is_full() &&
         SteadyClock::now() - complete_.front().since < kLongestDelay &&
         std::ranges::none_of(complete_, is_awaited);
}

std::vector<Fills::Complete> Fills::take_from(std::deque<Complete>& queue) {
  const auto held = lock();
  std::vector<Complete> taken;
  for (; !queue.empty() && taken.size() < kMostKeptAtOnce; queue.pop_front())
    taken.push_back(std::move(queue.front()));
  return taken;
}

// Returns whether the object is to be kept.
bool Fills::judge(const Complete& complete) {
  Fill& fill = *complete.fill;
  const bool is_right = holds_object(*complete.spool->file, {fill.id, complete.size});
  const auto held = lock();
  if (fill.stage != Stage::verifying) return false;
  if (is_right) {
    fill.stage = Stage::verified;
    fill.publish();
    return complete.spool->draft != nullptr;
  }
  title_.report(fmt::format("an upstream sent wrong bytes for {}; they were not kept", object_path(fill.id)));
  fill.blamed = fill.suppliers;
  fill.restart();
  // Players have had some of those bytes and will ask again, so it is fetched anew even if none waits now.
  fill.add(std::make_shared<Claim>(false, Claim::Trust::all_checked), next_turn());
  wake_web_();
  return false;
}

void Fills::run_judge() {
  while (!title_.is_stopping()) {
    if (may_put_off_judging()) {
      judge_news_.wait(kLookAgain);
      continue;
    }
    std::vector<Complete> batch = take_from(complete_);
    if (batch.empty()) judge_news_.wait(1h);
    std::erase_if(batch, [&](const Complete& complete) { return !judge(complete); });
    const auto held = lock();
    verified_.insert(verified_.end(), batch.begin(), batch.end());
    keeper_news_.ring();
  }
}

void Fills::run_keeper() {
  while (!title_.is_stopping()) {
    const std::vector<Complete> batch = take_from(verified_);
    if (batch.empty()) {
      keeper_news_.wait(1h);
      continue;
    }

    std::vector<ObjectCache::Draft*> drafts;
    const auto error = catch_error(ErrorCode::disk, [&] {
      for (const Complete& complete : batch) {
        // Gives back what was set aside for an object whose size was not known.
        complete.spool->file->resize(complete.size);
        drafts.push_back(complete.spool->draft.get());
      }
      title_.node.cache.keep(drafts);
    });
    if (error) {
      title_.report(error->what());
      title_.node.spools.avoid_disk(*error);
    }
    const auto held = lock();
    for (const Complete& complete : batch) forget(*complete.fill);
  }
}

}  // namespace shoal::caching
