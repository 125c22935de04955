#include "engine/upkeep/collect.h"

#include <unordered_set>

#include "engine/publish/own_repository.h"
#include "engine/repository/release_objects.h"
#include "engine/sources/refusal.h"

namespace shoal {
namespace {

// Decides, and changes nothing.
class Collection {
 public:
  Collection(Context& context, const CollectRequest& request, OwnRepository& repository)
      : context_(context), request_(request), repository_(repository), before_(repository.ledger()) {
    next.epoch = before_.epoch;
    read_histories();
    present_ = list_objects(repository.storage());
    for (const auto& [channel, history] : histories_) {
      for (const Offer& offer : history.offers) judge(channel, offer);
    }
    sweep();
  }

  Ledger next;
  std::vector<std::string> expired;
  CollectReport report;

 private:
  void read_histories() {
    repository_.require_keys();
    // Without its channel, every release would look unused.
    if (repository_.channels().empty() ||
        repository_.channels().size() < repository_.channel_names().size()) {
      fail(ErrorCode::damaged,
           "{} has no channel, or one that players refuse, so nothing was collected; restore it or publish "
           "to it first",
           repository_.name());
    }
    for (const auto& [name, channel] : repository_.channels()) {
      const History& history = histories_[name] = repository_.history(channel);
      for (const ObjectRef& page : history.pages) live_.insert(page.id);
      std::unordered_set<Hash> releases;
      for (const Offer& offer : channel.offers) releases.insert(offer.release);
      for (const std::vector<Offer>& wished : {fallbacks(name, channel), history.offers}) {
        for (const Offer& offer : wished) {
          if (releases.size() < request_.keep) releases.insert(offer.release);
        }
      }
      if (history.lost_page && (history.pages.empty() || releases.size() < request_.keep)) {
        fail(ErrorCode::damaged,
             "the history of channel {} lacks {}, so nothing was collected; restore it from a mirror, or "
             "publish and lower --keep",
             name, object_path(history.lost_page->id));
      }
      wanted_.merge(releases);
    }
  }

  // What withdrawing each offer would leave. For older hosts, or behind withdrawn releases, that can be old.
  std::vector<Offer> fallbacks(const std::string& name, const Channel& channel) {
    std::vector<Offer> found;
    for (const Offer& offer : channel.offers) {
      const auto withdraw = [&] {
        const Revision after =
            revise_channel(repository_.source(), name, &channel, {.withdraws = offer.version});
        found.insert(found.end(), after.channel.offers.begin(), after.channel.offers.end());
      };
      catch_error(ErrorCode::usage, withdraw);  // nothing would be left
    }
    return found;
  }

  // A release keeps all its layouts, since an install repairs itself from the one that it came from.
  void judge(const std::string& channel, const Offer& offer) {
    const bool was_kept = !before_.has_dropped(offer);
    const auto [verdict, is_new] = keeps_layout_.try_emplace(offer.layout.id, false);
    if (is_new && wanted_.contains(offer.release)) verdict->second = keep(offer, was_kept);
    if (!verdict->second) next.dropped.insert(offer.layout.id);
    if (verdict->second == was_kept) return;
    std::vector<ChannelVersion>& told = was_kept ? report.dropped : report.restored;
    const ChannelVersion named{channel, offer.version};
    if (std::ranges::count(told, named) == 0) told.push_back(named);
  }

  bool will_stay(const ObjectRef& object) const {
    const auto condemned = before_.condemned.find(object.id);
    return present_.contains(object.id) &&
           (condemned == before_.condemned.end() || condemned->second != Ledger::kBeingDeleted);
  }

  bool keep(const Offer& offer, bool was_kept) {
    if (!was_kept && !will_stay(offer.layout)) return false;
    std::vector<ObjectRef> objects;
    try {
      objects = list_release_objects(context_, repository_.source(), offer).all();
    } catch (const SourceFailure& failure) {
      if (!was_kept) return false;
      fail(ErrorCode::damaged,
           "version {} cannot be read, so nothing was collected; run `shoal check`, or lower --keep ({})",
           offer.version, failure.what());
    }
    if (!was_kept &&
        !std::ranges::all_of(objects, [&](const ObjectRef& object) { return will_stay(object); }))
      return false;
    for (const ObjectRef& object : objects) live_.insert(object.id);
    return true;
  }

  void sweep() {
    const int64_t now = repository_.storage().now();
    for (const auto& [id, size] : present_) {
      if (live_.contains(id)) {
        report.kept.add(size);
        continue;
      }
      const auto known = before_.condemned.find(id);
      // The rest wait for a later collection.
      if (next.condemned.size() == Ledger::kMostCondemned) continue;
      const int64_t since = known == before_.condemned.end() ? now : std::min(known->second, now);
      const int64_t due = since + request_.grace_seconds;
      // It stays in the ledger until a later collection sees that it is gone.
      next.condemned[id] = due <= now ? Ledger::kBeingDeleted : since;
      (due <= now ? report.deleted : report.condemned).add(size);
      if (due <= now) {
        expired.push_back(object_path(id));
      } else if (report.next_deletion == 0 || due < report.next_deletion) {
        report.next_deletion = due;
      }
    }
  }

  Context& context_;
  const CollectRequest& request_;
  OwnRepository& repository_;
  const Ledger& before_;
  std::map<std::string, History> histories_;
  std::unordered_set<Hash> wanted_;  // releases
  std::map<Hash, bool> keeps_layout_;
  std::map<Hash, uint64_t> present_;
  std::unordered_set<Hash> live_;
};

}  // namespace

CollectReport collect_garbage(Context& context, const CollectRequest& request) {
  if (request.dry_run) {
    OwnRepository repository(context, request.repository);
    return Collection(context, request, repository).report;
  }
  CollectReport report;
  edit_repository(context, request.repository, [&](OwnRepository& repository) {
    Collection collection(context, request, repository);
    report = std::move(collection.report);
    const Ledger& before = repository.ledger();
    if (collection.next != before || !collection.expired.empty() || before.epoch == Ledger::kDamaged)
      repository.collect(std::move(collection.next), std::move(collection.expired));
  });
  return report;
}

}  // namespace shoal
