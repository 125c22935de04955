#include "engine/publish/publisher.h"

#include "engine/publish/bundle_versions.h"
#include "engine/publish/layout_writer.h"
#include "engine/publish/own_repository.h"
#include "engine/publish/patch_maker.h"
#include "engine/publish/sealing.h"
#include "engine/publish/torrent_maker.h"
#include "engine/repository/objects.h"
#include "engine/repository/release_objects.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

// Besides every channel's newest release, so that reverted content is found again.
constexpr size_t kOlderReleasesSearched = 2;

// Old releases only save bytes, so one that is damaged must not keep a fix from being published.
template <typename Action>
void try_using(const Context& context, const Offer& old, std::string_view purpose, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable && error.code() != ErrorCode::damaged) throw;
    context.log(LogLevel::warning, "version {} cannot be {}: {}", old.version, purpose, error.what());
  }
}

void check_meta(const std::map<std::string, std::string>& meta) {
  size_t size = 0;
  for (const auto& [key, value] : meta) {
    check_label(key, "key of metadata");
    if (!is_utf8(value)) fail(ErrorCode::usage, "the metadata '{}' is not UTF-8; convert it", key);
    size += key.size() + value.size();
  }
  if (size > limits::kMetaSize)
    fail(ErrorCode::usage, "metadata is limited to {} bytes; put long text in a file of the build",
         limits::kMetaSize);
}

// Random, so that two games published with one key can never pass for each other.
std::string make_up_title(const std::string& repository) {
  const std::string name = to_utf8(to_path(repository).filename());
  return fmt::format("{}-{}", is_label(name) && name.size() < 100 ? name : "title", random_hex(4));
}

// One attempt at a publish or promote.
class Publication {
 public:
  Publication(Context& context, const OfferRequest& request, OwnRepository& repository)
      : context_(context), request_(request), repository_(repository), writer_(repository.writer()) {}

  PublishReport publish(const BuildRequest& build, const BuildTree& tree) {
    if (!repository_.keys())
      repository_.begin(build.config.title.empty() ? make_up_title(repository_.name()) : build.config.title,
                        request_.key);
    repository_.check_signer(request_.key);
    const std::string& title = repository_.require_keys().title;
    if (!build.config.title.empty() && build.config.title != title) {
      fail(ErrorCode::usage, "{} holds the title '{}', not '{}'; each title needs a repository of its own",
           repository_.name(), title, build.config.title);
    }

    const std::optional<Offer> existing = same_version();
    // So that a mistake shows before the work of packing.
    if (existing) repository_.ledger().require_kept(*existing);
    if (!existing)
      revise_channel(repository_.source(), request_.channel, channel(),
                     change_to({.version = request_.version, .requirements = build.requirements}, {}));
    const Sealing sealing = plan_sealing(context_, repository_, request_, request_.after, tree, existing);
    Catalogue catalogue = existing ? Catalogue{} : load_catalogue(sealing.keys);
    const auto pack = [&] {
      return pack_build(context_, tree, request_.key.public_key(), request_.effort,
                        existing ? nullptr : &writer_, catalogue, sealing.keys);
    };
    Manifest manifest = pack();
    while (!existing && catalogue.forget_damaged_packs(context_, repository_.storage(), manifest) > 0)
      manifest = pack();
    if (!existing) repack_build(context_, tree, manifest, request_.effort, writer_, catalogue, sealing.keys);
    const Release release = sign_release(std::move(manifest),
                                         {.version = request_.version,
                                          .meta = build.meta,
                                          .groups = tree.groups,
                                          .requirements = build.requirements,
                                          .blinding = sealing.keys.blinding()},
                                         title, request_.key);
    if (release.manifest.entry_list.size() > limits::kEntryListSize)
      fail(ErrorCode::usage, "the build's list of paths is too long; pack some into archives");
    if (existing) {
      check_same(*existing, release.id);
      repository_.purge(channel_path(request_.channel));
      return report_on(*existing, check_whole(*existing));
    }
    Layout layout = write_metadata(writer_, release, catalogue, request_.effort, sealing.keys);
    layout.torrent = write_release_torrent(context_, writer_, release, catalogue, tree.files, sealing.keys);
    if (sealing.seal) {
      bytes_added_ += writer_.commit_objects();
      layout.pack_torrent =
          write_pack_torrent(context_, writer_, repository_.source(), release, catalogue,
                             channel() == nullptr ? std::span<const Offer>() : channel()->offers);
    }
    const Offer offer{.version = request_.version,
                      .release = release.id,
                      .layout = writer_.add_object(encode_layout(layout)),
                      .requirements = build.requirements,
                      .seal = sealing.seal};
    bytes_added_ += writer_.commit_objects();
    return offer_with_patch(offer, tree.files, build.config.channel);
  }

  PublishReport promote(const std::string& from_channel) {
    repository_.check_signer(request_.key);
    const std::optional<Offer> existing = same_version();
    if (existing && !from_channel.empty())
      check_same(*existing, repository_.require_version(request_.version, from_channel).release);
    const Offer offer = existing ? *existing : repository_.require_version(request_.version, from_channel);
    const Manifest manifest = check_whole(offer);
    // What is on offer has its patch, and changes only its share or its place. A locked release may have been
    // overtaken by a hotfix, and need a patch from that.
    if (channel() != nullptr && !offer.is_locked() && std::ranges::count(channel()->offers, offer) > 0)
      return finish(report_on(offer, manifest), {});
    // A new channel starts with the settings of the one that the release comes from.
    const Channel* from = repository_.channel(offer.channel);
    if (head() != nullptr || from == nullptr) return offer_with_patch(offer, {}, {});
    return offer_with_patch(offer, {}, {from->mirrors, from->trackers, from->peers_off});
  }

  Channel change(const ChannelChange& change) {
    repository_.check_signer(request_.key);
    if (channel() == nullptr)
      fail(ErrorCode::no_release, "{} has no channel {}; publish to it first", repository_.name(),
           request_.channel);
    for (const Offer& offer :
         revise_channel(repository_.source(), request_.channel, channel(), change).channel.offers) {
      if (std::ranges::count(channel()->offers, offer) == 0) check_whole(offer);
    }
    repository_.change(request_.channel, change, request_.key);
    return *channel();
  }

 private:
  const Channel* channel() const { return repository_.channel(request_.channel); }
  const Offer* head() const { return channel() == nullptr ? nullptr : &channel()->offers.front(); }

  ChannelChange change_to(const Offer& offer, ChannelSettings settings) const {
    settings.min_version = request_.min_version;
    return {.offer = offer, .rollout = request_.rollout, .settings = std::move(settings)};
  }

  PublishReport finish(PublishReport report, const ChannelSettings& settings) {
    const ChannelPosition before = channel() == nullptr ? ChannelPosition() : channel()->position;
    report.bytes_added =
        bytes_added_ + repository_.change(request_.channel, change_to(report.offer, settings), request_.key);
    report.changed = channel()->position != before;
    const auto rollout = channel()->rollouts.find(report.offer.version);
    if (rollout != channel()->rollouts.end()) report.share = rollout->second.share;
    return report;
  }

  std::optional<Offer> same_version() {
    std::optional<Offer> found;
    if (channel() == nullptr) return found;
    if (const auto lost = catch_error(ErrorCode::unavailable, [&] {
          found = find_version(repository_.source(), *channel(), request_.version);
        })) {
      // Or an outage would let a version be published twice.
      if (!repository_.history(*channel()).lost_page) throw Error(*lost);
      context_.log(LogLevel::warning,
                   "the history of channel {} is damaged, so its older versions cannot be found: {}",
                   request_.channel, lost->what());
    }
    return found;
  }

  Manifest check_whole(const Offer& offer) {
    repository_.ledger().require_kept(offer);
    StoredRelease stored(context_, repository_.source(), offer);
    Catalogue catalogue;
    catalogue.add(stored);
    if (catalogue.forget_damaged_packs(context_, repository_.storage(), stored.release.manifest) > 0) {
      fail(ErrorCode::damaged,
           "version {} is damaged in the repository; publish its build again as a new version",
           offer.version);
    }
    return std::move(stored.release.manifest);
  }

  void check_same(const Offer& existing, const Hash& release) const {
    if (existing.release == release) return;
    fail(ErrorCode::usage,
         "channel {} already has a version {} with other content, and a version never changes; choose a new "
         "one",
         request_.channel, request_.version);
  }

  Catalogue load_catalogue(const KeyRing& keys) {
    std::vector<Offer> offers;
    const auto add = [&](const Offer& offer) {
      if (repository_.ledger().has_dropped(offer)) return true;
      if (keys.opens(offer) && std::ranges::count(offers, offer.release, &Offer::release) == 0)
        offers.push_back(readable_with(keys, offer));
      return offers.size() <= kOlderReleasesSearched;
    };
    if (const Channel* own = channel()) {
      catch_error(ErrorCode::unavailable, [&] { walk_history(repository_.source(), *own, add); });
    }
    for (const auto& [name, other] : repository_.channels()) {
      const auto first =
          std::ranges::find_if(other.offers, [&](const Offer& offer) { return keys.opens(offer); });
      if (first != other.offers.end()) add(*first);
    }

    Catalogue catalogue;

    for (const Offer& offer : offers) {
      try_using(context_, offer, "searched for shared chunks", [&] {
        StoredRelease stored(context_, repository_.source(), offer);
        catalogue.add(stored);
      });
    }
    return catalogue;
  }

  // A lost patch would otherwise spoil this release and many more for `check`, `mirror` and `gc`.
  std::vector<PatchRef> patches_to_inherit(const RemoteRelease& from) {
    const std::vector<PatchRef>& chain = from.layout().patches;
    const auto lost = std::ranges::find_if(
        chain, [&](const PatchRef& patch) { return !has_patch_objects(repository_.source(), patch); });
    if (lost != chain.end()) {
      context_.log(LogLevel::warning, "a patch of version {} is lost, so it and older ones are left out",
                   from.offer().version);
    }
    return {chain.begin(), lost};
  }

  void add_patch(Layout& layout, StoredRelease& from, StoredRelease& to, std::span<const ScanFile> build) {
    const std::vector<PatchRef> chain = find_patch_chain(layout, from.release.id, to.release.id);
    const auto effort = request_.make_patch ? std::optional(request_.effort) : std::nullopt;
    const bool has_patch =
        chain.size() == 1 && update_costs(repository_.source(), from, to, layout).patches == 1;
    const auto patch = has_patch ? chain.front() : make_patch(context_, writer_, from, to, build, effort);
    if (!patch) return;
    // Patches that the release's key cannot open are of no use to its players.
    if (to.remote.keys().opens(from.remote.offer())) layout.patches = patches_to_inherit(from.remote);
    std::erase_if(layout.patches, [&](const PatchRef& other) { return other.header == patch->header; });
    layout.patches.insert(layout.patches.begin(), *patch);
    layout.patches.resize(std::min(layout.patches.size(), limits::kPatchHops));
  }

  std::optional<Offer> patch_base(const RemoteRelease& to) {
    if (head() == nullptr) return std::nullopt;
    const std::string& replaced = request_.rollout.replaces;
    std::vector<Offer> bases = replaced.empty() ? channel()->offers : std::vector<Offer>();
    if (const auto faulty =
            replaced.empty() ? std::nullopt : find_version(repository_.source(), *channel(), replaced))
      bases.push_back(*faulty);
    for (const Offer& base : bases) {
      if (repository_.ledger().has_dropped(base)) continue;
      const bool is_itself = base.is_locked() && base.release == to.offer().release;
      if (!is_itself && may_patch_from(base, to.keys())) return readable_with(to.keys(), base);
    }
    return std::nullopt;
  }

  PublishReport offer_with_patch(const Offer& offer, std::span<const ScanFile> build,
                                 const ChannelSettings& settings) {
    StoredRelease to(context_, repository_.source(), offer);
    PublishReport report = report_on(offer, to.release.manifest);
    report.install_download = install_cost(to);

    if (const auto before = patch_base(to.remote); before && before->release != offer.release) {
      try_using(context_, *before, "patched from", [&] {
        StoredRelease from(context_, repository_.source(), *before);
        Layout layout = to.remote.layout();
        add_patch(layout, from, to, build);
        report.offer.layout = writer_.add_object(encode_layout(layout));
        bytes_added_ += writer_.commit_objects();
        report.update = update_costs(repository_.source(), from, to, layout);
      });
    }
    return finish(std::move(report), settings);
  }

  PublishReport report_on(const Offer& offer, const Manifest& manifest) const {
    return {.title = repository_.require_keys().title,
            .channel = request_.channel,
            .offer = offer,
            .files = manifest.file_count(),
            .size = manifest.total_size()};
  }

  Context& context_;
  const OfferRequest& request_;
  OwnRepository& repository_;
  RepositoryWriter& writer_;
  uint64_t bytes_added_ = 0;
};

void check_request(const OfferRequest& request) {
  check_label(request.version, "version");
  if (!is_channel_name(request.channel))
    fail(ErrorCode::usage, "'{}' cannot be a channel; use lower-case letters, digits and '-'",
         request.channel);
}

}  // namespace

PublishReport publish(Context& context, const OfferRequest& request, const BuildRequest& build) {
  check_request(request);
  check_meta(build.meta);
  if (!build.config.title.empty()) check_label(build.config.title, "title");
  const std::string& location = request.repository.location;
  const Path root = is_bucket(location) ? Path() : context.fs.resolve(to_path(location));
  const Path folder = context.fs.resolve(build.folder);
  const BuildTree tree =
      list_build(context, folder, build.config, root,
                 build.config_file.empty() ? Path() : context.fs.resolve(build.config_file));
  check_bundle_versions(context, tree, build.requirements);
  PublishReport report;
  edit_repository(
      context, request.repository,
      [&](OwnRepository& own) { report = Publication(context, request, own).publish(build, tree); },
      {.may_create = true});
  return report;
}

PublishReport promote(Context& context, const OfferRequest& request, const std::string& from_channel) {
  check_request(request);
  PublishReport report;
  edit_repository(context, request.repository, [&](OwnRepository& own) {
    report = Publication(context, request, own).promote(from_channel);
  });
  return report;
}

Channel change_channel(Context& context, const RepositoryAddress& repository, const std::string& name,
                       const ChannelChange& change, const PrivateKey& key) {
  Channel channel;
  const OfferRequest request{.key = key, .channel = name};
  edit_repository(context, repository,
                  [&](OwnRepository& own) { channel = Publication(context, request, own).change(change); });
  return channel;
}

std::vector<ChannelListing> list_channels(Context& context, const RepositoryAddress& repository) {
  OwnRepository own(context, repository);
  own.require_keys();
  std::vector<ChannelListing> listings;
  for (const auto& [name, channel] : own.channels()) {
    std::vector<Offer>& history =
        listings.emplace_back(ChannelListing{name, channel, {}, own.ledger().dropped}).history;
    walk_history(own.source(), channel, [&](const Offer& offer) {
      history.push_back(offer);
      return true;
    });
  }
  return listings;
}

UpdateCosts diff_versions(Context& context, const RepositoryAddress& repository, const std::string& channel,
                          const std::string& from_version, const std::string& to_version) {
  OwnRepository own(context, repository);
  const StoredRelease from(context, own.source(), own.require_version(from_version, channel));
  StoredRelease to(context, own.source(), own.require_version(to_version, channel));
  return update_costs(own.source(), from, to, to.remote.layout());
}

KeySet read_repository_keys(Context& context, const RepositoryAddress& repository) {
  return OwnRepository(context, repository).require_keys();
}

}  // namespace shoal
