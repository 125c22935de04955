// Everyday operations on top of the seam. They throw `disk` as it does, and are as thread-safe.
#pragma once

#include <optional>

#include "protocol/hash.h"
#include "store/file_system.h"

namespace shoal {

// A path from UTF-8, as releases and the command line spell them, and back.
Path to_path(std::string_view utf8);
std::string to_utf8(const Path& path);

// In UTF-8, for a library that opens the file itself. On Windows this form has no limit of 260 characters.
std::string to_native_name(const Path& path);

inline std::unique_ptr<File> open_for_reading(FileSystem& fs, const Path& path) {
  return fs.open(path, OpenMode::read, Permissions::plain);
}

// The whole file, or nothing if it is missing. Throws `damaged` if it is larger than `max_size`.
std::optional<Bytes> read_file(FileSystem& fs, const Path& path, uint64_t max_size);

Hash hash_file(FileSystem& fs, const Path& path);

// Replaces a file's bytes, neither atomically nor durably.
void write_file(FileSystem& fs, const Path& path, ByteView bytes,
                Permissions permissions = Permissions::plain);

// Replaces a file atomically and durably. A failure leaves the old or the new bytes, and may leave
// PATH.new, which the next call replaces. The caller keeps other writers away.
void save_file(FileSystem& fs, const Path& path, ByteView bytes,
               Permissions permissions = Permissions::plain);

// Makes durable the names that an interrupted run may have left in a folder, before this one relies on them.
void settle_directory(FileSystem& fs, const Path& path);

// Makes a folder and its missing parents, durably.
void make_directories(FileSystem& fs, const Path& path);

// Removes a path and all below it, following no link. A failure leaves part of it.
void remove_tree(FileSystem& fs, const Path& path);

// The regular files at or below `path`, following no link.
std::vector<Path> files_below(FileSystem& fs, const Path& path);

// `path` if it exists, or else its nearest parent that does.
Path nearest_existing(FileSystem& fs, Path path);

// FileSystem::is_private(), except that it sits out a seeder's brief reads.
bool becomes_private(FileSystem& fs, const Path& path);

// Copies bytes between open files. Returns false if `from` ends too soon.
bool copy_extent(File& from, Extent extent, File& to, uint64_t offset);

}  // namespace shoal
