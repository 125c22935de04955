#include "store/files.h"

#include <algorithm>
#include <array>
#include <thread>

namespace shoal {

std::optional<Bytes> read_file(FileSystem& fs, const Path& path, uint64_t max_size) {
  if (!fs.info(path).exists()) return std::nullopt;
  const auto file = open_for_reading(fs, path);
  const uint64_t size = file->info().size;
  if (size > max_size) fail(ErrorCode::damaged, "{} is larger than {} bytes", to_utf8(path), max_size);
  Bytes bytes(size);
  bytes.resize(file->read(0, bytes));
  return bytes;
}

Hash hash_file(FileSystem& fs, const Path& path) {
  const auto file = open_for_reading(fs, path);
  const uint64_t size = file->info().size;
  Bytes buffer(std::min(size, 256 * kKiB));
  Hasher hasher;
  for (uint64_t offset = 0; offset < size; offset += buffer.size())
    hasher.add({buffer.data(), file->read(offset, buffer)});
  return hasher.finish();
}

void write_file(FileSystem& fs, const Path& path, ByteView bytes, Permissions permissions) {
  fs.remove(path);
  fs.open(path, OpenMode::create_new, permissions)->write(0, bytes);
}

void save_file(FileSystem& fs, const Path& path, ByteView bytes, Permissions permissions) {
  const Path draft = Path(path) += ".new";
  write_file(fs, draft, bytes, permissions);
  fs.sync(std::array{draft});
  fs.rename(draft, path);
  fs.sync(std::array{path.parent_path()});
}

void settle_directory(FileSystem& fs, const Path& path) {
  // No run has changed a folder that cannot be written, and the system may refuse to sync it.
  if (fs.info(path).type == FileType::directory && fs.is_writable(path)) fs.sync(std::array{path});
}

void make_directories(FileSystem& fs, const Path& path) {
  // Each is synced before the next is made, so only the last that exists can be in doubt.
  if (fs.info(path).exists()) return settle_directory(fs, path.parent_path());
  if (!path.has_relative_path())
    fail(ErrorCode::disk, "there is no drive or share {}; check the path", to_utf8(path));
  make_directories(fs, path.parent_path());
  fs.make_directory(path);
  fs.sync(std::array{path.parent_path()});
}

void remove_tree(FileSystem& fs, const Path& path) {
  if (fs.remove(path) || fs.info(path).type != FileType::directory) return;
  for (const std::string& name : fs.list(path)) remove_tree(fs, path / to_path(name));
  fs.remove(path);
}

std::vector<Path> files_below(FileSystem& fs, const Path& path) {
  std::vector<Path> files;
  std::vector<Path> pending{path};
  while (!pending.empty()) {
    const Path next = std::move(pending.back());
    pending.pop_back();
    const FileType type = fs.info(next).type;
    if (type == FileType::file) files.push_back(next);
    if (type != FileType::directory) continue;
    for (const std::string& name : fs.list(next)) pending.push_back(next / to_path(name));
  }
  return files;
}

Path nearest_existing(FileSystem& fs, Path path) {
  while (path.has_relative_path() && !fs.info(path).exists()) path = path.parent_path();
  return path;
}

bool becomes_private(FileSystem& fs, const Path& path) {
  for (int attempt = 0; attempt < 100; ++attempt) {
    if (fs.is_private(path)) return true;
    if (fs.info(path).names > 1) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

bool copy_extent(File& from, Extent extent, File& to, uint64_t offset) {
  Bytes buffer(std::min(extent.size, kMiB));
  for (uint64_t done = 0; done < extent.size; done += buffer.size()) {
    buffer.resize(std::min<uint64_t>(buffer.size(), extent.size - done));
    if (from.read(extent.offset + done, buffer) != buffer.size()) return false;
    to.write(offset + done, buffer);
  }
  return true;
}

}  // namespace shoal
