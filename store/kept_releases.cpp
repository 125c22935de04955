#include "store/kept_releases.h"

#include "protocol/block.h"
#include "store/record.h"

namespace shoal {

std::array<Path, 3> kept_release_files(const InstallPaths& paths, const Hash& id) {
  const std::string name = InstallPaths::short_name(id);
  return {paths.releases / (name + ".entries"), paths.releases / (name + ".chunks"),
          paths.releases / (name + ".torrent")};
}

std::optional<Release> read_kept_entry_list(FileSystem& fs, const InstallPaths& paths, const Hash& id) {
  std::optional<Release> kept;
  catch_error(ErrorCode::damaged, [&] {
    const auto message = read_record<wire::KeptRelease>(fs, kept_release_files(paths, id)[0]);
    if (!message || message->entry_list_size() > limits::kEntryListSize) return;
    Release release = open_release(as_bytes(message->document()), id);
    adopt_entry_list(release, to_bytes(BlockDecoder().decode(as_bytes(message->entry_list()),
                                                             message->entry_list_size())));
    kept = std::move(release);
  });
  return kept;
}

std::optional<Release> read_kept_release(FileSystem& fs, const InstallPaths& paths, const Hash& id) {
  std::optional<Release> kept = read_kept_entry_list(fs, paths, id);
  if (kept && catch_error(ErrorCode::damaged, [&] { decode_entry_list(*kept); })) return std::nullopt;
  return kept;
}

bool read_kept_chunks(FileSystem& fs, const InstallPaths& paths, Release& release) {
  const Path path = kept_release_files(paths, release.id)[1];
  if (fs.info(path).type != FileType::file) return false;
  std::vector<Chunk> chunks(release.manifest.chunk_count());
  open_for_reading(fs, path)->read(0, {reinterpret_cast<uint8_t*>(chunks.data()), as_bytes(chunks).size()});
  return !catch_error(ErrorCode::damaged, [&] { adopt_chunks(release, std::move(chunks)); });
}

void keep_release(FileSystem& fs, const InstallPaths& paths, const Release& release) {
  const Manifest& manifest = release.manifest;
  wire::KeptRelease message;
  message.set_document(std::string(as_text(release.document)));
  message.set_entry_list(std::string(as_text(BlockEncoder().encode(manifest.entry_list, Effort::fast))));
  message.set_entry_list_size(static_cast<uint32_t>(manifest.entry_list.size()));
  const auto [entries, chunks, torrent] = kept_release_files(paths, release.id);
  fs.make_directory(paths.releases);
  write_file(fs, entries, encode_record(message));
  write_file(fs, chunks, as_bytes(manifest.chunks));
}

std::optional<Torrent> read_kept_torrent(FileSystem& fs, const InstallPaths& paths, const Offer& offer) {
  std::optional<Torrent> kept;
  catch_error(ErrorCode::damaged, [&] {
    const auto message = read_record<wire::KeptTorrent>(fs, kept_release_files(paths, offer.release)[2]);
    if (message && message->layout() == offer.layout.id.raw())
      kept = decode_torrent(as_bytes(message->object()));
  });
  return kept;
}

void keep_torrent(FileSystem& fs, const InstallPaths& paths, const Offer& offer, const Torrent& torrent) {
  wire::KeptTorrent message;
  message.set_layout(offer.layout.id.raw());
  message.set_object(std::string(as_text(encode_torrent(torrent))));
  fs.make_directory(paths.releases);
  write_file(fs, kept_release_files(paths, offer.release)[2], encode_record(message));
}

void fail_without_manifest(const InstallPaths& paths) {
  fail(ErrorCode::damaged, "the list of files in {} is damaged; repair the game (`shoal repair`)",
       to_utf8(paths.root));
}

}  // namespace shoal
