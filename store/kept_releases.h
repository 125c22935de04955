// The manifests that an install keeps: of the installed, the previous, the confirmed and the staged release.
// They are checked against their ids whenever they are read, so a damaged one counts as missing.
#pragma once

#include "protocol/offer.h"
#include "protocol/release.h"
#include "protocol/torrent.h"
#include "store/install_paths.h"

namespace shoal {

// The release with its checked entry list, but with neither entries nor chunks.
std::optional<Release> read_kept_entry_list(FileSystem& fs, const InstallPaths& paths, const Hash& id);

// The release with its entries but no chunks, which most commands never need.
std::optional<Release> read_kept_release(FileSystem& fs, const InstallPaths& paths, const Hash& id);

// Adds the chunks. Returns false, changing nothing, if they are missing.
bool read_kept_chunks(FileSystem& fs, const InstallPaths& paths, Release& release);

// Not durable until the paths below are synced.
void keep_release(FileSystem& fs, const InstallPaths& paths, const Release& release);

// A torrent is kept only where peers are used. One of another layout counts as missing.
std::optional<Torrent> read_kept_torrent(FileSystem& fs, const InstallPaths& paths, const Offer& offer);
void keep_torrent(FileSystem& fs, const InstallPaths& paths, const Offer& offer, const Torrent& torrent);

// Throws `damaged`, for a command that cannot go on without the installed release's.
[[noreturn]] void fail_without_manifest(const InstallPaths& paths);

std::array<Path, 3> kept_release_files(const InstallPaths& paths, const Hash& id);

}  // namespace shoal
