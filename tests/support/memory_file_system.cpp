#include "tests/support/memory_file_system.h"

#include <algorithm>
#include <cstring>

#include "protocol/path_rules.h"
#include "protocol/text.h"
#include "store/files.h"

namespace shoal::testing {
namespace {

constexpr int kMostLinksFollowed = 40;

[[noreturn]] void refuse(const Path& path, std::string_view cause) {
  fail(ErrorCode::disk, "cannot use {}: {}", to_utf8(path), cause);
}

}  // namespace

class MemoryFileSystem::OpenFile final : public File {
 public:
  OpenFile(MemoryFileSystem& fs, Path path, NodeId node, bool writable)
      : fs_(fs),
        path_(std::move(path)),
        node_(node),
        writable_(writable),
        record_(fs.open_files_.emplace(node, this)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() override {
    const std::lock_guard lock(fs_.mutex_);
    fs_.open_files_.erase(record_);
  }

  FileInfo info() override {
    const auto lock = fs_.begin({"info", path_, false});
    return fs_.image_.info(node_);
  }

  size_t read(uint64_t offset, MutableBytes to) override {
    const auto lock = fs_.begin({"read", path_, false});
    const ByteView bytes = fs_.image_.bytes(node_);
    if (offset >= bytes.size()) return 0;
    const size_t count = std::min<size_t>(to.size(), bytes.size() - offset);
    std::copy_n(&bytes[offset], count, to.data());
    fs_.bytes_read += count;
    return count;
  }

  void write(uint64_t offset, ByteView bytes) override {
    const std::lock_guard lock(fs_.mutex_);
    try {
      fs_.begin({"write", path_, true});
      store(offset, bytes);
    } catch (const Error&) {
      catch_error(ErrorCode::disk, [&] { store(offset, bytes.first(bytes.size() / 2)); });
      throw;
    }
  }

  void resize(uint64_t size) override {
    const auto lock = fs_.begin({"resize", path_, true});
    require_room_for(size);
    fs_.image_.resize(node_, size);
  }

  void set_modified(int64_t modified_ns) override {
    const auto lock = fs_.begin({"set_modified", path_, true});
    fs_.image_.set_modified(node_, modified_ns);
  }

  void reserve(uint64_t size) override {
    const auto lock = fs_.begin({"reserve", path_, true});
    require_room_for(size);
    fs_.image_.reserve(node_, size);
  }

 private:
  void require_room_for(uint64_t size) const {
    if (!writable_) refuse(path_, "it is open for reading only");
    fs_.require_room(fs_.image_.room_for_size(node_, size), path_);
  }

  void store(uint64_t offset, ByteView bytes) {
    if (bytes.empty()) return;
    require_room_for(offset + bytes.size());
    fs_.image_.write(node_, offset, bytes);
    fs_.bytes_written += bytes.size();
  }

  MemoryFileSystem& fs_;
  Path path_;
  NodeId node_;
  bool writable_;
  std::multimap<NodeId, const OpenFile*>::iterator record_;
};

class MemoryFileSystem::HeldLock final : public Lock {
 public:
  HeldLock(MemoryFileSystem& fs, NodeId node, LockMode mode)
      : fs_(fs), record_(fs.locks_.emplace(node, mode)) {}
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  ~HeldLock() override {
    const std::lock_guard lock(fs_.mutex_);
    fs_.locks_.erase(record_);
  }

 private:
  MemoryFileSystem& fs_;
  std::multimap<NodeId, LockMode>::iterator record_;
};

std::unique_lock<std::recursive_mutex> MemoryFileSystem::begin(const Operation& operation) {
  std::unique_lock lock(mutex_);
  if (!before_operation || in_hook_) return lock;
  in_hook_ = true;
  const std::unique_ptr<bool, void (*)(bool*)> leave_hook(&in_hook_, [](bool* flag) { *flag = false; });
  before_operation(operation);
  return lock;
}

// Half of a crash test's time goes here, and tests are not optimised, so it keeps to plain pointers.
MemoryFileSystem::Found MemoryFileSystem::find(const Path& path, bool follow_last, int links_followed) const {
  const std::string text = to_utf8(path).substr(path.root_name().native().size());  // any drive is this one
  // So that a path which would leave its folder on a real disk does so here.
  if ((std::strstr(text.c_str(), "./") != nullptr || text.ends_with('.')) && path.lexically_normal() != path)
    return find(path.lexically_normal(), follow_last, links_followed);
  NodeId folder = DiskImage::kRoot;
  for (const char* name = text.c_str(); *(name += std::strspn(name, "/")) != 0;) {
    const std::string_view spelling(name, std::strcspn(name, "/"));
    const char* rest = name + spelling.size();
    const DiskImage::Key key = std::hash<std::string_view>()(
        traits_.ignores_case ? std::string_view(fold_case(spelling)) : spelling);
    const DiskImage::Names& names = image_.names(folder);
    const auto entry = names.find(key);
    if (entry == names.end()) {
      return *rest == 0 ? Found{DiskImage::Slot{folder, key}, std::string(spelling)} : Found{};
    }
    const NodeId node = entry->second.node;
    const FileType type = image_.type(node);
    if (type == FileType::link && (follow_last || *rest != 0)) {
      if (links_followed == kMostLinksFollowed) refuse(path, "too many links");
      return find(to_path({text.c_str(), name}) / to_path(image_.link_target(node) + rest), follow_last,
                  links_followed + 1);
    }
    if (*rest == 0) return {DiskImage::Slot{folder, key}, std::string(spelling), node};
    if (type != FileType::directory) return {};
    folder = node;
    name = rest;
  }
  return {.node = folder};
}

DiskImage::NodeId MemoryFileSystem::require(const Path& path, FileType type, bool follow_last) const {
  const Found found = find(path, follow_last);
  if (!found.node) refuse(path, "it does not exist");
  if (image_.type(*found.node) != type) refuse(path, "it is of another type");
  return *found.node;
}

void MemoryFileSystem::require_room(uint64_t bytes, const Path& path) const {
  if (bytes > 0 && capacity_ && image_.used_space() + bytes > *capacity_)
    throw DiskFull(fmt::format("cannot change {}: the disk is full", to_utf8(path)));
}

DiskImage::Slot MemoryFileSystem::slot_for_new_name(const Found& found, const Path& path,
                                                    uint64_t more_room) const {
  if (!found.slot) refuse(path, "its folder does not exist");
  if (traits_.windows_names && !is_windows_name(found.spelling)) refuse(path, "the name is not allowed");
  require_room(more_room + (found.node ? 0 : image_.room_for_name(found.slot->folder)), path);
  return *found.slot;
}

DiskImage::NodeId MemoryFileSystem::create(const Path& path, FileType type, bool executable,
                                           const std::string& link_target) {
  const Found found = find(path);
  if (found.node) refuse(path, "it exists");
  const auto slot = slot_for_new_name(found, path, type == FileType::directory ? DiskImage::kBlockSize : 0);
  const NodeId node = image_.add_node(type, executable && traits_.executable_bits, link_target);
  image_.change_name({}, slot, {found.spelling, node});
  return node;
}

void MemoryFileSystem::make_hard_link(const Path& existing, const Path& path) {
  const Found found = find(path);
  image_.change_name({}, slot_for_new_name(found, path, 0),
                     {found.spelling, require(existing, FileType::file)});
}

void MemoryFileSystem::make_device(const Path& path) {
  create(path, FileType::other);
}

FileInfo MemoryFileSystem::info(const Path& path) {
  const auto lock = begin({"info", path, false});
  const Found found = find(path);
  return found.node ? image_.info(*found.node) : FileInfo{};
}

std::unique_ptr<File> MemoryFileSystem::open(const Path& path, OpenMode mode, Permissions permissions) {
  const auto lock = begin({"open", path, mode == OpenMode::create || mode == OpenMode::create_new});
  const NodeId node = mode == OpenMode::create_new || (mode == OpenMode::create && !find(path).node)
                          ? create(path, FileType::file, permissions == Permissions::executable)
                          : require(path, FileType::file, mode == OpenMode::read);
  return std::make_unique<OpenFile>(*this, path, node, mode != OpenMode::read);
}

std::vector<std::string> MemoryFileSystem::list(const Path& directory) {
  const auto lock = begin({"list", directory, false});
  std::vector<std::string> names;
  for (const auto& [key, name] : image_.names(require(directory, FileType::directory, true)))
    names.push_back(name.spelling);
  return names;
}

std::string MemoryFileSystem::read_link(const Path& path) {
  const auto lock = begin({"read_link", path, false});
  return image_.link_target(require(path, FileType::link));
}

// Tests name their folders without links.
Path MemoryFileSystem::resolve(const Path& path) {
  const auto lock = begin({"resolve", path, false});
  const Path resolved = ("/" / path).lexically_normal();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool MemoryFileSystem::make_directory(const Path& path) {
  const auto lock = begin({"make_directory", path, true});
  if (find(path).node) return false;
  create(path, FileType::directory);
  return true;
}

void MemoryFileSystem::make_link(const Path& path, const std::string& target) {
  const auto lock = begin({"make_link", path, true});
  create(path, FileType::link, false, target);
}

void MemoryFileSystem::rename(const Path& from, const Path& to) {
  const auto lock = begin({"rename", to, true});
  const Found source = find(from);
  const Found target = find(to);
  if (!source.node) refuse(from, "it does not exist");
  // As on Linux, this includes a rename that changes only case on a disk that ignores it.
  if (source.node == target.node) return;
  if (target.node &&
      (image_.type(*target.node) == FileType::directory || image_.type(*source.node) == FileType::directory))
    refuse(to, "only a file or link can replace another");
  image_.change_name(source.slot, slot_for_new_name(target, to, 0), {target.spelling, *source.node});
}

bool MemoryFileSystem::remove(const Path& path) {
  const auto lock = begin({"remove", path, true});
  const Found found = find(path);
  if (!found.node || !image_.names(*found.node).empty()) return false;
  image_.change_name(found.slot, {}, {found.spelling, *found.node});
  return true;
}

// Each path is an operation of its own, so a fault can fall between two.
void MemoryFileSystem::sync(std::span<const Path> paths) {
  for (const Path& path : paths) {
    const auto lock = begin({"sync", path, true});
    if (const Found found = find(path); found.node) image_.sync(*found.node);
  }
}

std::unique_ptr<Lock> MemoryFileSystem::try_lock(const Path& path, LockMode mode) {
  const auto lock = begin({"try_lock", path, true});
  const Found found = find(path);
  const NodeId node = found.node ? *found.node : create(path, FileType::file);
  const auto holder = locks_.find(node);
  if (holder != locks_.end() && (mode == LockMode::exclusive || holder->second == LockMode::exclusive))
    return nullptr;
  return std::make_unique<HeldLock>(*this, node, mode);
}

bool MemoryFileSystem::is_private(const Path& path) {
  const auto lock = begin({"is_private", path, false});
  const Found found = find(path);
  return found.node && image_.type(*found.node) == FileType::file && image_.info(*found.node).names == 1 &&
         !open_files_.contains(*found.node);
}

bool MemoryFileSystem::is_writable(const Path& directory) {
  const auto lock = begin({"is_writable", directory, false});
  return find(directory, true).node.has_value();
}

uint64_t MemoryFileSystem::free_space(const Path& directory) {
  const auto lock = begin({"free_space", directory, false});
  require(directory, FileType::directory, true);
  return capacity_ ? *capacity_ - std::min(*capacity_, image_.used_space()) : 1024 * kGiB;
}

DiskTraits MemoryFileSystem::traits(const Path& directory) {
  const auto lock = begin({"traits", directory, false});
  require(directory, FileType::directory, true);
  return traits_;
}

}  // namespace shoal::testing
