#include "engine/export/export.h"

#include "engine/export/copy_objects.h"
#include "engine/publish/own_repository.h"
#include "engine/repository/objects.h"
#include "engine/repository/release_objects.h"
#include "engine/sources/refusal.h"

namespace shoal {
namespace {

struct ChosenChannel {
  std::string name;
  Channel channel;
  History history;
  std::vector<Offer> offers;  // the chosen ones
};

class Export {
 public:
  Export(Context& context, const ExportRequest& request)
      : context_(context),
        request_(request),
        origin_(context, open_storage_to_read(context, request.from)),
        keys_(origin_.require_keys()) {
    if (request.trust) check_trust(*request.trust);
    choose();
    list_chosen_objects();
  }

  const std::string& origin_name() const { return origin_.name(); }

  ExportReport copy_to(OwnRepository& destination) {
    if (destination.keys()) check_same_title(destination);
    const CopiedBytes bytes = copy_objects(context_, origin_.source(), objects_, destination);
    const uint32_t key_sets_there = destination.keys() ? destination.keys()->number : 0;
    for (uint32_t number = key_sets_there + 1; number <= keys_.number; ++number)
      destination.save_key_set(*origin_.file(key_set_path(number)));
    record_absences(destination);

    ExportReport report{.title = keys_.title, .bytes_copied = bytes.copied, .bytes_present = bytes.present};
    for (const ChosenChannel& chosen : chosen_) {
      const std::string path = channel_path(chosen.name);
      if (should_replace(chosen, destination)) destination.save_file(path, *origin_.file(path));
      destination.purge(path);
      std::set<std::string> told;
      for (const Offer& offer : chosen.offers) {
        if (told.insert(offer.version).second) report.releases.push_back({chosen.name, offer.version});
      }
    }
    return report;
  }

 private:
  void check_trust(const KeySet& trust) const {
    std::vector<Bytes> files;
    for (uint32_t number = 1; number <= keys_.number; ++number)
      files.push_back(*origin_.file(key_set_path(number)));
    if (refusal_from([&] { verified_keys(trust, files); }))
      fail(ErrorCode::untrusted, "the trusted keys did not sign {}; check the source and --trust",
           origin_.name());
  }

  void choose() {
    std::set<std::string> not_found(request_.versions.begin(), request_.versions.end());
    const std::set<std::string> versions = not_found;
    for (const std::string& name : origin_.choose_channels(request_.from.channels)) {
      const Channel* channel = origin_.channel(name);
      if (channel == nullptr) continue;
      // The whole history, since that is where a client finds an older version.
      ChosenChannel chosen{name, *channel, read_history(origin_.source(), *channel)};
      if (const auto& lost = chosen.history.lost_page) {
        context_.log(LogLevel::warning,
                     "{}/{} is missing or damaged, so the older releases of channel {} stay behind",
                     origin_.name(), object_path(lost->id), name);
      }
      if (versions.empty()) chosen.offers = channel->offers;
      for (const Offer& offer : std::span(chosen.history.offers).subspan(chosen.offers.size())) {
        if (request_.whole_history && !origin_.ledger().has_dropped(offer)) chosen.offers.push_back(offer);
      }
      for (const std::string& version : versions) {
        const auto offer = std::ranges::find(chosen.history.offers, version, &Offer::version);
        if (offer == chosen.history.offers.end()) continue;
        origin_.ledger().require_kept(*offer);
        chosen.offers.push_back(*offer);
        not_found.erase(version);
      }
      if (!chosen.offers.empty()) chosen_.push_back(std::move(chosen));
    }
    if (!not_found.empty()) {
      fail(ErrorCode::no_release, "{} has no version {}{}; name another", origin_.name(), *not_found.begin(),
           request_.from.channels.empty() ? "" : " in those channels");
    }
    if (chosen_.empty()) {
      fail(ErrorCode::no_release, "{} has no release; publish one first, or for a URL name its channels",
           origin_.name());
    }
  }

  void list_chosen_objects() {
    std::set<Hash> listed;
    const auto add = [&](std::span<const ObjectRef> objects) {
      for (const ObjectRef& object : objects) {
        if (listed.insert(object.id).second) objects_.push_back(object);
      }
    };
    for (const ChosenChannel& chosen : chosen_) {
      add(chosen.history.pages);
      for (const Offer& offer : chosen.offers) {
        if (layouts_.insert(offer.layout.id).second)
          add(list_release_objects(context_, origin_.source(), offer).all());
      }
    }
  }

  void check_same_title(const OwnRepository& destination) const {
    const KeySet& there = destination.require_keys();
    const std::string newest_shared = key_set_path(std::min(there.number, keys_.number));
    if (*origin_.file(newest_shared) != *destination.file(newest_shared)) {
      fail(ErrorCode::usage, "{} holds the title '{}' under other keys; give each title a folder of its own",
           destination.name(), there.title);
    }
    if (there.number > keys_.number) {
      fail(ErrorCode::usage, "{} has newer keys than {}; copy from an up-to-date repository",
           destination.name(), origin_.name());
    }
  }

  // So that the copy counts as whole, though its histories name releases that stayed behind.
  void record_absences(OwnRepository& destination) const {
    std::set<Hash> absent;
    for (const ChosenChannel& chosen : chosen_) {
      for (const Offer& offer : chosen.history.offers) absent.insert(offer.layout.id);
    }
    for (const auto& [name, channel] : destination.channels()) {
      for (const Offer& offer : read_history(destination.source(), channel).offers)
        absent.erase(offer.layout.id);
    }
    const auto amend = [absent, copied = layouts_](Ledger& ledger) {
      ledger.dropped.insert(absent.begin(), absent.end());
      for (const Hash& layout : copied) ledger.dropped.erase(layout);
    };
    Ledger amended = destination.ledger();
    amend(amended);
    if (amended != destination.ledger()) destination.amend_ledger(amend);
  }

  // Warns where the destination's channel then differs from what was asked for.
  bool should_replace(const ChosenChannel& chosen, OwnRepository& destination) const {
    const Channel* there = destination.channel(chosen.name);
    if (there != nullptr && !chosen.channel.position.is_after(there->position)) {
      if (*there != chosen.channel) {
        context_.log(LogLevel::warning, "{} has a later channel {}, with version {}, which stays",
                     destination.name(), chosen.name, there->offers.front().version);
      }
      return false;
    }
    const Offer& newest = chosen.channel.offers.front();
    if (std::ranges::count(chosen.offers, newest) > 0) return true;
    // Only the studio can sign another channel, and this one would offer what the destination lacks.
    const auto is_known_there = [&](const Offer& offer) {
      bool is_known = false;
      catch_error(ErrorCode::unavailable,
                  [&] { is_known = find_version(destination.source(), *there, offer.version) == offer; });
      return is_known;
    };
    if (there != nullptr && std::ranges::all_of(chosen.offers, is_known_there)) return false;
    context_.log(
        LogLevel::warning,
        "channel {} offers version {}, which was not chosen; export it too, or install with --version",
        chosen.name, newest.version);
    return true;
  }

  Context& context_;
  const ExportRequest& request_;
  OwnRepository origin_;
  const KeySet keys_;
  std::vector<ChosenChannel> chosen_;
  std::set<Hash> layouts_;  // of the chosen offers
  std::vector<ObjectRef> objects_;
};

}  // namespace

ExportReport export_releases(Context& context, const ExportRequest& request) {
  const RepositoryAddress& from = request.from.address;
  const RepositoryAddress& to = request.destination;
  try {
    const std::string to_name = open_storage(context, to)->name();
    Export job(context, request);
    if (to_name == job.origin_name() && to.bucket.endpoint == from.bucket.endpoint)
      fail(ErrorCode::usage, "{} is the repository itself; name another place", to_name);
    ExportReport report;
    // A channel there that cannot be opened is replaced: a rotation that was copied in part leaves such.
    edit_repository(context, to, [&](OwnRepository& destination) { report = job.copy_to(destination); },
                    {.may_create = true, .skips_refused_channels = true});
    return report;
  } catch (const SourceFailure& failure) {
    // A folder has no outages: what it cannot supply is missing or wrong.
    if (is_url(from.location)) throw;
    fail(ErrorCode::damaged, "{}", failure.what());
  }
}

}  // namespace shoal
