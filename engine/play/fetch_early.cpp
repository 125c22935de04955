#include "engine/play/fetch_early.h"

#include "engine/sync/install_source.h"
#include "engine/sync/transfer.h"

namespace shoal {

void fetch_early(Context& context, View& view, uint32_t index, const SyncOptions& options) {
  FileSystem& fs = context.fs;
  const Release& release = view.whole_release();
  const Entry& entry = release.manifest.entries[index];
  const InstallPaths& paths = view.paths();
  const auto turn = lock_early_files(context, paths);
  // Whoever had the turn before may have wanted the same file.
  view.search(context, {&index, 1});
  if (view.known_place(index)) return;

  // The game writes to a player's file, and would lose that with the early files.
  const Path destination =
      entry.user ? paths.game(entry.path) : paths.early_files(release.id) / to_path(entry.path);
  std::vector<ScanFile> donors;
  for (const Path& path : {paths.game(entry.path), paths.staged(release.id, entry.path), destination}) {
    if (const FileInfo info = fs.info(path); info.type == FileType::file) donors.push_back({path, info});
  }
  if (const auto lent = view.base().find(entry.path)) donors.push_back(lent->bytes);

  InstallPaths aside = paths;
  aside.stages = paths.early / "stage";
  std::vector<Treatment> treatments(release.manifest.entries.size(), Treatment::keep);
  treatments[index] = Treatment::write;
  const State state = with_options(
      fs, view.state(), {.source = options.source, .mirrors = options.mirrors, .network = options.network});
  const auto source = open_install_source(context, state, options.network);
  const std::optional<Offer> offer = view.offer();
  Target target(context, *source, paths, offer, &release, std::nullopt, false);
  Stage stage(fs, aside, target.release(), std::move(treatments), {});
  const Manifest nothing;
  const Inventory unknown;
  const Present present{aside, nothing, unknown, view.base()};
  Transfer transfer(context, *source, present, target, stage, donors, options);
  if (transfer.pack_bytes() > options.download_limit.value_or(UINT64_MAX)) {
    throw AwaitsConsent(
        fmt::format("{} needs a download of {}, which is over the limit; allow it, or wait for Wi-Fi",
                    printable(entry.path), format_size(transfer.pack_bytes())),
        transfer.pack_bytes());
  }
  transfer.run(nullptr, nullptr);
  std::vector<Stamp> unused(release.manifest.entries.size());
  stage.finish(unused);
  make_directories(fs, destination.parent_path());
  if (!entry.user || !fs.info(destination).exists()) fs.rename(stage.file_of(index), destination);
  remove_tree(fs, aside.stages);
  context.log(LogLevel::step, "fetched early path={} download={}", entry.path, source->bytes_received());
}

}  // namespace shoal
