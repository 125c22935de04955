#include <map>

#include "clients/c/boundary.h"
#include "clients/c/host.h"
#include "store/files.h"

namespace shoal::c {
namespace {

static_assert(static_cast<int>(OpenMode::write) == SHOAL_OPEN_WRITE &&
              static_cast<int>(OpenMode::create) == SHOAL_OPEN_CREATE &&
              static_cast<int>(OpenMode::create_new) == SHOAL_OPEN_CREATE_NEW &&
              static_cast<int>(Permissions::executable) == SHOAL_USE_PROGRAM &&
              static_cast<int>(Permissions::secret) == SHOAL_USE_SECRET);

std::string spelled(const Path& path) {
  return path.empty() ? "." : to_utf8(path);
}

void check(int32_t result, std::string_view action, const std::string& path) {
  if (result == SHOAL_IO_OK) return;
  if (result == SHOAL_IO_FULL) throw DiskFull(fmt::format("cannot {} {}: the disk is full", action, path));
  fail(ErrorCode::disk, "cannot {} {}: {}", action, path,
       result == SHOAL_IO_MISSING ? "it is missing"
       : result == SHOAL_IO_TAKEN ? "it is in use"
                                  : "the host's storage failed");
}

FileInfo to_info(const shoal_file_info& info) {
  const FileType type = info.type == SHOAL_TYPE_FILE     ? FileType::file
                        : info.type == SHOAL_TYPE_FOLDER ? FileType::directory
                                                         : FileType::other;
  return {type, info.length, info.length, info.modified_ns};
}

class HostFile final : public File {
 public:
  HostFile(const shoal_file_functions& host, std::string path, OpenMode mode, Permissions permissions)
      : host_(host), path_(std::move(path)) {
    check(host.open(host.user, path_.c_str(), static_cast<int32_t>(mode), static_cast<int32_t>(permissions),
                    &file_),
          "open", path_);
  }
  ~HostFile() override { host_.close(host_.user, file_); }

  FileInfo info() override {
    shoal_file_info info{};
    check(host_.file_info(host_.user, file_, &info), "examine", path_);
    return to_info(info);
  }

  size_t read(uint64_t offset, MutableBytes to) override {
    uint64_t count = 0;
    if (!to.empty())
      check(host_.read(host_.user, file_, offset, to.data(), to.size(), &count), "read", path_);
    return static_cast<size_t>(std::min<uint64_t>(count, to.size()));
  }

  void write(uint64_t offset, ByteView bytes) override {
    if (!bytes.empty())
      check(host_.write(host_.user, file_, offset, bytes.data(), bytes.size()), "write", path_);
  }

  void resize(uint64_t size) override { check(host_.resize(host_.user, file_, size), "resize", path_); }
  // Only a change in place needs it.
  void set_modified(int64_t /*modified_ns*/) override {}

 private:
  const shoal_file_functions& host_;
  const std::string path_;
  void* file_ = nullptr;
};

class HeldLock final : public Lock {
 public:
  ~HeldLock() override {
    if (release) release();
  }

  std::function<void()> release;
};

class HostFileSystem final : public FileSystem {
 public:
  explicit HostFileSystem(const shoal_file_functions& host) : host_(host) {}

  FileInfo info(const Path& path) override {
    if (!path.has_relative_path()) return {FileType::directory};
    shoal_file_info info{};
    const std::string name = spelled(path);
    const int32_t result = host_.info(host_.user, name.c_str(), &info);
    if (result == SHOAL_IO_MISSING) return {};
    check(result, "examine", name);
    return to_info(info);
  }

  std::unique_ptr<File> open(const Path& path, OpenMode mode, Permissions permissions) override {
    return std::make_unique<HostFile>(host_, spelled(path), mode, permissions);
  }

  std::vector<std::string> list(const Path& directory) override {
    Listing listing;
    const std::string name = spelled(directory);
    const int32_t result = host_.list(host_.user, name.c_str(), &Listing::add, &listing);
    check(listing.is_whole ? result : SHOAL_IO_FAILED, "list", name);
    return std::move(listing.names);
  }

  std::string read_link(const Path& path) override { refuse_link(path); }
  void make_link(const Path& path, const std::string& /*target*/) override { refuse_link(path); }

  Path resolve(const Path& path) override {
    const Path normal = path.lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
  }

  bool make_directory(const Path& path) override {
    const std::string name = spelled(path);
    const int32_t result = host_.make_folder(host_.user, name.c_str());
    if (result != SHOAL_IO_TAKEN) check(result, "make the folder", name);
    return result == SHOAL_IO_OK;
  }

  void rename(const Path& from, const Path& to) override {
    const std::string name = spelled(from);
    check(host_.rename(host_.user, name.c_str(), spelled(to).c_str()), "rename", name);
  }

  bool remove(const Path& path) override {
    const std::string name = spelled(path);
    const int32_t result = host_.remove(host_.user, name.c_str());
    if (result != SHOAL_IO_MISSING && result != SHOAL_IO_TAKEN) check(result, "remove", name);
    return result == SHOAL_IO_OK;
  }

  void sync(std::span<const Path> paths) override {
    if (paths.empty()) return;
    std::vector<std::string> names(paths.size());
    std::vector<const char*> list(paths.size() + 1);
    for (size_t i = 0; i < paths.size(); ++i) list[i] = (names[i] = spelled(paths[i])).c_str();
    check(host_.sync(host_.user, list.data(), static_cast<uint32_t>(paths.size())), "sync", names.front());
  }

  std::unique_ptr<Lock> try_lock(const Path& path, LockMode mode) override {
    if (!info(path).exists()) open(path, OpenMode::create, Permissions::plain);
    auto lock = std::make_unique<HeldLock>();
    lock->release =
        host_.try_lock != nullptr ? lock_by_host(spelled(path), mode) : lock_here(spelled(path), mode);
    return lock->release ? std::move(lock) : nullptr;
  }

  bool is_private(const Path& /*path*/) override { return false; }
  bool is_writable(const Path& /*directory*/) override { return true; }

  uint64_t free_space(const Path& directory) override {
    uint64_t bytes = 0;
    const std::string name = spelled(directory);
    check(host_.free_space(host_.user, name.c_str(), &bytes), "find the free space in", name);
    return bytes;
  }

  DiskTraits traits(const Path& /*directory*/) override {
    // Nothing is known of who has a file open or what overwriting costs, so none is changed in place.
    return {.ignores_case = host_.ignores_case != 0,
            .executable_bits = false,
            .copies_on_write = true,
            .links = false};
  }

 private:
  struct Listing {
    std::vector<std::string> names;
    bool is_whole = true;

    void keep(const char* given) {
      const std::string name = &required(given, "name");
      if (name.empty() || name.find('/') != std::string::npos) fail(ErrorCode::usage, "not a name");
      if (name != "." && name != "..") names.push_back(name);
    }

    // `guarded` lets nothing through to the host.
    static void SHOAL_CALL add(void* list, const char* given) {
      Listing& self = *static_cast<Listing*>(list);
      if (guarded(nullptr, [&] { self.keep(given); }) != SHOAL_OK) self.is_whole = false;
    }
  };

  [[noreturn]] static void refuse_link(const Path& path) {
    fail(ErrorCode::disk, "{} is a link, which the host's storage lacks; publish a copy instead",
         to_utf8(path));
  }

  // Both return what ends the lock, or nothing if it is taken.
  std::function<void()> lock_by_host(const std::string& name, LockMode mode) {
    void* held = nullptr;
    const int32_t result =
        host_.try_lock(host_.user, name.c_str(), mode == LockMode::exclusive ? 1 : 0, &held);
    if (result == SHOAL_IO_TAKEN) return {};
    check(result, "lock", name);
    return [this, held] { host_.unlock(host_.user, held); };
  }

  std::function<void()> lock_here(const std::string& name, LockMode mode) {
    const std::lock_guard lock(mutex_);
    const auto other = locks_.find(name);
    if (other != locks_.end() && (mode == LockMode::exclusive || other->second == LockMode::exclusive))
      return {};
    return [this, held = locks_.emplace(name, mode)] {
      const std::lock_guard again(mutex_);
      locks_.erase(held);
    };
  }

  const shoal_file_functions host_;
  std::mutex mutex_;
  std::multimap<std::string, LockMode> locks_;
};

}  // namespace

std::unique_ptr<FileSystem> host_files(const shoal_file_functions* functions) {
  if (functions == nullptr) return nullptr;
  const shoal_file_functions host = read_sized(functions, "files");
  const auto all_set = [](auto... function) { return ((function != nullptr) && ...); };
  if (!all_set(host.info, host.open, host.close, host.read, host.write, host.resize, host.file_info,
               host.list, host.make_folder, host.rename, host.remove, host.sync, host.free_space) ||
      all_set(host.try_lock) != all_set(host.unlock))
    fail(ErrorCode::usage, "`files` lacks a function; only `try_lock` and `unlock` may be NULL, together");
  return std::make_unique<HostFileSystem>(host);
}

}  // namespace shoal::c
