// How an edit of an OwnRepository is stored, among other editors and collections.
#include "engine/publish/own_repository.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

// An edit that has lost this many races keeps the others out while it runs again, so it cannot starve.
constexpr int kRaces = 2;
constexpr int kMostAttempts = kRaces + 3;

}  // namespace

Ledger OwnRepository::read_ledger(std::optional<StoredFile>& file) {
  file = storage_->read(kLedgerPath, Ledger::kMaxSize);
  Ledger ledger;
  // One that cannot be read condemns nothing: the next collection starts every grace period again.
  if (file && catch_error(ErrorCode::damaged, [&] { ledger = decode_ledger(file->bytes); })) {
    context_.log(LogLevel::warning, "{}/{} is damaged; `shoal gc` writes it again", name(), kLedgerPath);
    ledger.epoch = Ledger::kDamaged;
  }
  return ledger;
}

void OwnRepository::amend_ledger(std::function<void(Ledger&)> amend) {
  amend_ = std::move(amend);
  to_purge_.insert(kLedgerPath);
}

void OwnRepository::collect(Ledger next, std::vector<std::string> expired) {
  next.epoch = random_hex(16);
  amend_ledger([next = std::move(next)](Ledger& ledger) { ledger = next; });
  expired_ = std::move(expired);
}

bool OwnRepository::is_unchanged(const std::string& path) {
  const auto now = storage_->read(path, limits::kSignedDocumentSize);
  const Bytes* before = file(path);
  return now ? before != nullptr && *before == now->bytes : before == nullptr;
}

bool OwnRepository::is_current() {
  std::set<std::string> paths;
  for (const auto& [path, bytes] : saved_) paths.insert(path);
  // New keys and collections bear on all channels.
  if (!paths.insert(next_key_set_).second || expired_) {
    for (const std::string& channel_name : list_channel_names()) paths.insert(channel_path(channel_name));
  }
  return std::ranges::all_of(paths, [&](const std::string& path) { return is_unchanged(path); });
}

bool OwnRepository::was_collected() {
  std::optional<StoredFile> stored;
  return read_ledger(stored).epoch != ledger_.epoch;
}

bool OwnRepository::store_ledger() {
  std::optional<StoredFile> stored;
  const Ledger latest = read_ledger(stored);
  if (latest.epoch != ledger_.epoch) return false;
  Ledger next = latest;
  // The same bytes make the same name, so an edit can write an object that is condemned. It stays, unless a
  // collection that was under way deleted it afterwards.
  for (const ObjectRef& object : writer().committed()) {
    if (next.condemned.erase(object.id) > 0 && !storage_->holds(object)) return false;
    next.dropped.erase(object.id);
  }
  if (amend_) amend_(next);
  return next == latest || storage_->replace(kLedgerPath, encode_ledger(next), stored ? &*stored : nullptr);
}

bool OwnRepository::store() {
  if (!is_current() || !store_ledger()) return false;
  for (const auto& [path, bytes] : saved_) {
    const auto before = files_.find(path);
    if (!storage_->replace(path, bytes, before == files_.end() ? nullptr : &before->second)) return false;
  }
  if (expired_) storage_->remove(*expired_);
  return true;
}

bool OwnRepository::commit() {
  writer().commit_objects();
  if (saved_.empty() && !amend_ && writer().committed().empty()) return true;
  context_.check_cancelled();
  bool is_stored = false;
  storage_->exclusively([&] { is_stored = store(); });
  if (!is_stored) return false;
  for (const auto& [channel_name, channel] : channels_) {
    if (std::ranges::count(saved_, channel_path(channel_name), &std::pair<std::string, Bytes>::first) == 0)
      continue;
    const Offer& offer = channel.offers.front();
    context_.log(LogLevel::step, "channel written name={} sequence={} version={} release={}", channel_name,
                 channel.position.sequence, offer.version, offer.release.hex());
  }
  return true;
}

void edit_repository(Context& context, const RepositoryAddress& address,
                     const std::function<void(OwnRepository&)>& edit, EditOptions options) {
  std::shared_ptr<Storage> storage = open_storage(context, address);
  if (!storage->read(key_set_path(1), limits::kSignedDocumentSize) && !options.may_create)
    OwnRepository(context, storage, options).require_keys();
  storage->begin_editing();

  std::vector<std::string> to_purge;
  const auto attempt = [&] {
    OwnRepository repository(context, storage, options);
    storage->begin_attempt(repository.ledger());
    try {
      edit(repository);
    } catch (const Error& error) {
      // A collection with a short grace period may have deleted what the edit was reading.
      const bool is_loss = error.code() == ErrorCode::unavailable || error.code() == ErrorCode::damaged;
      bool was_collected = false;
      if (is_loss) catch_error(ErrorCode::unavailable, [&] { was_collected = repository.was_collected(); });
      if (!was_collected) throw;
      return false;
    }
    to_purge.assign(repository.to_purge_.begin(), repository.to_purge_.end());
    return repository.commit();
  };
  bool is_done = attempt();
  for (int lost = 1; !is_done; ++lost) {
    if (lost == kMostAttempts)
      fail(ErrorCode::busy, "others keep changing {}; try again when they are done", storage->name());
    context.log(LogLevel::warning, "another command changed {} first, so this one starts again",
                storage->name());
    if (lost < kRaces) {
      is_done = attempt();
    } else {
      storage->exclusively([&] { is_done = attempt(); });
    }
  }
  storage.reset();
  if (address.purge && !to_purge.empty()) address.purge(to_purge);
}

}  // namespace shoal
