#include "engine/upkeep/check.h"

#include <numeric>

#include "engine/publish/own_repository.h"
#include "engine/repository/objects.h"
#include "engine/repository/release_objects.h"
#include "engine/repository/remote_release.h"
#include "engine/sources/refusal.h"

namespace shoal {
namespace {

struct CheckedRelease {
  ChannelVersion name;
  Offer offer;
  bool is_whole = true;  // so far
};

// The objects that list_release_objects() reads.
std::vector<ObjectRef> lists_of(const Layout& layout) {
  std::vector<ObjectRef> objects;
  objects.reserve(layout.metadata.size() + layout.patches.size());
  for (const Block& block : layout.metadata) objects.push_back(block.stored.object);
  for (const PatchRef& patch : layout.patches) {
    if (patch.torrent) objects.push_back(patch.torrent->object);
  }
  return objects;
}

class Check {
 public:
  Check(Context& context, OwnRepository& repository)
      : context_(context), repository_(repository), source_(repository.source()) {}

  CheckReport run(std::span<const std::string> channels) {
    report_.title = repository_.require_keys().title;
    if (repository_.ledger().epoch == Ledger::kDamaged)
      note(kLedgerPath, "it cannot be read; `shoal gc` writes it again");
    for (const std::string& name : repository_.choose_channels(channels)) add_channel(name);
    if (report_.channels == 0) note("channels", "there is no channel");
    sizes_ = list_objects(repository_.storage());

    // Each step reads only what the one before has found whole.
    verify([](const Offer& offer) { return std::vector{offer.layout}; });
    verify([&](const Offer& offer) { return lists_of(decode_layout(fetch_object(source_, offer.layout))); });
    verify([&](const Offer& offer) { return list_release_objects(context_, source_, offer).all(); });
    for (const CheckedRelease& release : releases_) {
      if (release.is_whole) read_manifest(release);
    }
    for (auto& [path, damage] : damage_) report_.damage.push_back(std::move(damage));
    return report_;
  }

 private:
  void note(const std::string& path, const std::string& problem, const ChannelVersion* release = nullptr) {
    auto& releases = damage_.try_emplace(path, CheckReport::Damage{path, problem}).first->second.releases;
    if (release != nullptr && std::ranges::count(releases, *release) == 0) releases.push_back(*release);
  }

  void add_channel(const std::string& name) {
    ++report_.channels;
    const Channel* channel = repository_.channel(name);
    if (channel == nullptr)
      return note(channel_path(name), "it is damaged, or no present signing key signed it");
    const History history = read_history(source_, *channel);
    if (history.lost_page)
      note(object_path(history.lost_page->id),
           "a page of the history of channel " + name + " is missing or wrong");
    for (const ObjectRef& page : history.pages) {
      if (problems_.try_emplace(page.id).second) report_.checked.add(page.size);
    }
    std::set<std::string> all;
    std::set<std::string> kept;
    for (const Offer& offer : history.offers) {
      all.insert(offer.version);
      if (repository_.ledger().has_dropped(offer) && std::ranges::count(channel->offers, offer) == 0)
        continue;
      kept.insert(offer.version);
      releases_.push_back({{name, offer.version}, offer});
    }
    report_.releases += kept.size();
    report_.dropped += all.size() - kept.size();
  }

  void verify(const std::function<std::vector<ObjectRef>(const Offer&)>& objects_of) {
    std::vector<std::vector<ObjectRef>> needs(releases_.size());
    std::vector<Part> unread;
    for (size_t i = 0; i < releases_.size(); ++i) {
      if (releases_[i].is_whole) needs[i] = objects_of(releases_[i].offer);
      for (const ObjectRef& object : needs[i]) {
        if (problems_.try_emplace(object.id).second) unread.push_back({object, {0, object.size}});
      }
    }
    hash_objects(unread);
    for (size_t i = 0; i < releases_.size(); ++i) {
      for (const ObjectRef& object : needs[i]) {
        const std::string& problem = problems_.at(object.id);
        if (problem.empty()) continue;
        note(object_path(object.id), problem, &releases_[i].name);
        releases_[i].is_whole = false;
      }
    }
  }

  void hash_objects(std::span<const Part> objects) {
    uint64_t total = 0;
    for (const Part& part : objects) total += part.object.size;
    context_.progress.begin(Phase::checking, total);
    const auto hash = [&](size_t index, ByteView bytes, unsigned) {
      const Hash& id = objects[index].object.id;
      if (sha256(bytes) != id) problems_.at(id) = "its bytes are wrong";
    };
    const auto unusable = [&](size_t index) {
      problems_.at(objects[index].object.id) = "it is missing or cannot be read";
    };
    source_.read_parts(objects, hash, {.on_unusable = unusable, .counts_as_progress = true});
    for (const auto& [object, extent] : objects) {
      report_.checked.add(object.size);
      if (const auto listed = sizes_.find(object.id); listed != sizes_.end() && listed->second != object.size)
        problems_.at(object.id) = fmt::format("it has {} bytes, not {}", listed->second, object.size);
    }
  }

  void read_manifest(const CheckedRelease& release) {
    const auto refusal = refusal_from([&] {
      RemoteRelease remote(context_, source_, release.offer);
      if (remote.is_locked()) return;
      const std::vector<Chunk> chunks = remote.fetch().manifest.chunks;
      std::vector<uint32_t> positions(chunks.size());
      std::iota(positions.begin(), positions.end(), 0);
      remote.locate(chunks, positions);
    });
    if (refusal) note(object_path(release.offer.layout.id), refusal->what(), &release.name);
  }

  Context& context_;
  OwnRepository& repository_;
  Source& source_;
  std::vector<CheckedRelease> releases_;
  std::map<Hash, uint64_t> sizes_;        // as they are listed
  std::map<Hash, std::string> problems_;  // of each object that was read; empty if it is whole
  std::map<std::string, CheckReport::Damage> damage_;
  CheckReport report_;
};

}  // namespace

CheckReport check_repository(Context& context, const ReadAddress& from) {
  std::optional<OwnRepository> repository;
  if (const auto refusal = refusal_from([&] {
        repository.emplace(context, open_storage_to_read(context, from),
                           EditOptions{.skips_refused_channels = true});
      }))
    fail(ErrorCode::damaged, "{}", refusal->what());
  return Check(context, repository.value()).run(from.channels);
}

}  // namespace shoal
