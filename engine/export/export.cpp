#include "engine/export/export.h"

#include "engine/export/copy_objects.h"
#include "engine/publish/own_repository.h"
#include "engine/repository/objects.h"
#include "engine/repository/release_objects.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

struct ChosenChannel {
  std::string name;
  Bytes file;
  Channel channel;
  std::vector<Offer> offers;  // the chosen ones
};

Bytes read_document(FileSystem& fs, const Path& path) {
  auto file = read_file(fs, path, limits::kSignedDocumentSize);
  if (!file) fail(ErrorCode::damaged, "{} is gone; check that its disk is attached", to_utf8(path));
  return std::move(*file);
}

OwnRepository open_destination(Context& context, const Path& root) {
  try {
    return {context, root};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged && error.code() != ErrorCode::untrusted) throw;
    fail(ErrorCode::damaged, "{}, or delete it and export again", error.what());
  }
}

class Export {
 public:
  Export(Context& context, const Path& from, const Path& to)
      : context_(context), from_(from), to_(to), origin_(context, from), keys_(origin_.require_keys()) {}

  ExportReport run(const ExportRequest& request) {
    choose(request);
    const std::vector<ObjectRef> objects = list_objects();
    const auto writer = FolderWriter::try_open(context_.fs, to_);
    if (!writer) fail(ErrorCode::busy, "another command is writing to {}; wait for it to end", to_utf8(to_));
    OwnRepository destination = open_destination(context_, to_);
    const uint32_t key_sets_there = destination.keys() ? destination.keys()->number : 0;
    if (destination.keys()) check_same_title(*destination.keys());

    const CopiedBytes bytes = copy_objects(context_, origin_.source(), objects, *writer);
    context_.check_cancelled();
    for (uint32_t number = key_sets_there + 1; number <= keys_.number; ++number)
      writer->save(key_set_path(number), read_document(context_.fs, from_ / key_set_path(number)));

    ExportReport report{.title = keys_.title, .bytes_copied = bytes.copied, .bytes_present = bytes.present};
    for (const ChosenChannel& chosen : chosen_) {
      if (should_replace(chosen, destination)) writer->save(channel_path(chosen.name), chosen.file);
      for (const Offer& offer : chosen.offers) report.releases.push_back({chosen.name, offer.version});
    }
    return report;
  }

 private:
  void choose(const ExportRequest& request) {
    for (const std::string& name : request.channels) {
      if (origin_.channel(name) == nullptr)
        fail(ErrorCode::no_release, "{} has no channel '{}'; name another", to_utf8(from_), name);
    }
    const std::set<std::string> versions(request.versions.begin(), request.versions.end());
    std::set<std::string> not_found = versions;
    for (const auto& [name, unused] : origin_.channels()) {
      if (!request.channels.empty() && std::ranges::count(request.channels, name) == 0) continue;
      // Read again, so that the file and its meaning match even if a publisher is at work.
      ChosenChannel chosen{name, read_document(context_.fs, from_ / channel_path(name))};
      chosen.channel = open_channel(chosen.file, name, keys_);
      if (versions.empty()) chosen.offers = chosen.channel.offers;
      for (const std::string& version : versions) {
        const std::optional<Offer> offer = find_version(origin_.source(), chosen.channel, version);
        if (!offer) continue;
        chosen.offers.push_back(*offer);
        not_found.erase(version);
      }
      if (!chosen.offers.empty()) chosen_.push_back(std::move(chosen));
    }
    if (!not_found.empty()) {
      fail(ErrorCode::no_release, "{} has no version {}{}; name another", to_utf8(from_), *not_found.begin(),
           request.channels.empty() ? "" : " in those channels");
    }
    if (chosen_.empty()) fail(ErrorCode::no_release, "{} has no release; publish one first", to_utf8(from_));
  }

  std::vector<ObjectRef> list_objects() {
    std::map<Hash, ObjectRef> objects;
    for (const ChosenChannel& chosen : chosen_) {
      // The whole history, since that is where a client finds an older version.
      std::optional<ObjectRef> page = chosen.channel.history;
      while (page && objects.emplace(page->id, *page).second)
        page = decode_history(fetch_object(origin_.source(), *page)).older;
      for (const Offer& offer : chosen.offers) {
        for (const ObjectRef& object : list_release_objects(context_, origin_.source(), offer).all())
          objects.emplace(object.id, object);
      }
    }
    std::vector<ObjectRef> list;
    list.reserve(objects.size());
    for (const auto& [id, object] : objects) list.push_back(object);
    return list;
  }

  void check_same_title(const KeySet& there) const {
    const std::string newest_shared = key_set_path(std::min(there.number, keys_.number));
    if (read_document(context_.fs, from_ / newest_shared) !=
        read_document(context_.fs, to_ / newest_shared)) {
      fail(ErrorCode::usage, "{} holds the title '{}' under other keys; give each title a folder of its own",
           to_utf8(to_), there.title);
    }
    if (there.number > keys_.number) {
      fail(ErrorCode::usage, "{} has newer keys than {}; export from an up-to-date repository", to_utf8(to_),
           to_utf8(from_));
    }
  }

  // Warns where the destination's channel then differs from what was asked for.
  bool should_replace(const ChosenChannel& chosen, OwnRepository& destination) const {
    const Channel* there = destination.channel(chosen.name);
    if (there != nullptr && !chosen.channel.position.is_after(there->position)) {
      if (*there != chosen.channel) {
        context_.log(LogLevel::warning, "{} has a later channel {}, with version {}, which stays",
                     to_utf8(to_), chosen.name, there->offers.front().version);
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
  const Path from_;
  const Path to_;
  OwnRepository origin_;
  const KeySet keys_;
  std::vector<ChosenChannel> chosen_;
};

}  // namespace

ExportReport export_releases(Context& context, const ExportRequest& request) {
  for (const Path& path : {request.repository, request.destination}) {
    if (to_utf8(path).find("://") != std::string::npos)
      fail(ErrorCode::usage, "an export goes from a repository folder to a folder; a URL will not do");
  }
  const Path from = context.fs.resolve(request.repository);
  const Path to = context.fs.resolve(request.destination);
  if (from == to) fail(ErrorCode::usage, "{} is the repository itself; name another folder", to_utf8(to));
  try {
    return Export(context, from, to).run(request);
  } catch (const Error& error) {
    // A folder has no outages: what it cannot supply is missing or wrong.
    if (error.code() != ErrorCode::unavailable) throw;
    fail(ErrorCode::damaged, "{}", error.what());
  }
}

}  // namespace shoal
