// The file-system seam on Linux.
#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <system_error>

#include "store/file_system.h"

namespace shoal {
namespace {

// Past this many paths, one flush of the whole disk is quicker than one for each.
constexpr size_t kMostSingleSyncs = 16;

[[noreturn]] void fail_errno(std::string_view operation, const Path& path, int error = errno) {
  const std::string cause =
      fmt::format("cannot {} {}: {}", operation, path.string(), std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) throw DiskFull(cause + "; free some space and try again");
  const bool denied = error == EACCES || error == EPERM || error == EROFS;
  fail(ErrorCode::disk, "{}; check {} and try again", cause,
       denied ? "its permissions" : "the path and its disk");
}

bool is_gone(int error) {
  return error == ENOENT || error == ENOTDIR;
}

template <typename Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

FileInfo describe(const struct stat& status) {
  const FileType type = S_ISREG(status.st_mode)   ? FileType::file
                        : S_ISDIR(status.st_mode) ? FileType::directory
                        : S_ISLNK(status.st_mode) ? FileType::link
                                                  : FileType::other;
  // Times past the year 2262 wrap, which is harmless: they are only compared.
  const uint64_t modified = static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                            static_cast<uint64_t>(status.st_mtim.tv_nsec);
  return {.type = type,
          .size = static_cast<uint64_t>(status.st_size),
          .allocated = static_cast<uint64_t>(status.st_blocks) * 512,
          .modified_ns = static_cast<int64_t>(modified),
          .executable = type == FileType::file && (status.st_mode & S_IXUSR) != 0,
          .names = status.st_nlink};
}

class Descriptor {
 public:
  // O_NONBLOCK keeps a pipe that took a file's place from hanging the call.
  Descriptor(const Path& path, int flags, mode_t mode = 0666)
      : number_(uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode); })) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

class PosixFile final : public File {
 public:
  PosixFile(const Path& path, int flags, mode_t mode) : path_(path.native()), file_(path, flags, mode) {
    if (!file_.is_open()) fail_errno("open", path);
  }

  FileInfo info() override {
    struct stat status {};
    if (::fstat(file_.get(), &status) != 0) fail_errno("examine", path_);
    return describe(status);
  }

  size_t read(uint64_t offset, MutableBytes to) override {
    size_t done = 0;
    while (done < to.size()) {
      const ssize_t count = uninterrupted([&] {
        return ::pread(file_.get(), &to[done], to.size() - done, static_cast<off_t>(offset + done));
      });
      if (count < 0) fail_errno("read", path_);
      if (count == 0) break;
      done += static_cast<size_t>(count);
    }
    return done;
  }

  void write(uint64_t offset, ByteView bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = uninterrupted(
          [&] { return ::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
      if (count < 0) fail_errno("write", path_);
      offset += static_cast<uint64_t>(count);
      bytes = bytes.subspan(static_cast<size_t>(count));
    }
  }

  void resize(uint64_t size) override {
    if (uninterrupted([&] { return ::ftruncate(file_.get(), static_cast<off_t>(size)); }) != 0) {
      fail_errno("resize", path_);
    }
  }

  void set_modified(int64_t modified_ns) override {
    const std::array<timespec, 2> times{
        {{0, UTIME_OMIT}, {modified_ns / 1'000'000'000, modified_ns % 1'000'000'000}}};
    // Only a file's owner may do this. For anyone else the time is merely a surprise to the next check.
    if (::futimens(file_.get(), times.data()) != 0 && errno != EPERM) fail_errno("set the time of", path_);
  }

  void reserve(uint64_t size) override {
    // In memory it would clear every page before the first request is sent, and nothing can fragment.
    if (struct statfs disk{}; ::fstatfs(file_.get(), &disk) == 0 && disk.f_type == TMPFS_MAGIC) return;
    const int result = uninterrupted(
        [&] { return ::fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)); });
    if (result != 0 && (errno == ENOSPC || errno == EDQUOT)) fail_errno("make room for", path_);
  }

  void start_flush(Extent extent) override {
    ::sync_file_range(file_.get(), static_cast<off_t>(extent.offset), static_cast<off_t>(extent.size),
                      SYNC_FILE_RANGE_WRITE);
  }

  bool clone(File& source, Extent extent, uint64_t offset) override {
    const auto* other = dynamic_cast<PosixFile*>(&source);
    if (other == nullptr || extent.size == 0) return false;
    const file_clone_range range{other->file_.get(), extent.offset, extent.size, offset};
    return ::ioctl(file_.get(), FICLONERANGE, &range) == 0;
  }

  std::optional<intptr_t> native_handle() override { return file_.get(); }

 private:
  std::string path_;
  Descriptor file_;
};

struct PosixLock final : Lock {
  // Read-only, so that an install that cannot be written can still be leased and verified.
  PosixLock(const Path& path, bool exists) : file(path, O_RDONLY | O_NOFOLLOW | (exists ? 0 : O_CREAT)) {}
  void share_with_children() override { ::fcntl(file.get(), F_SETFD, 0); }
  Descriptor file;
};

class PosixFileSystem final : public FileSystem {
 public:
  FileInfo info(const Path& path) override {
    struct stat status {};
    if (::lstat(path.c_str(), &status) == 0) return describe(status);
    if (!is_gone(errno)) fail_errno("examine", path);
    return {};
  }

  std::unique_ptr<File> open(const Path& path, OpenMode mode, Permissions permissions) override {
    int flags = mode == OpenMode::read ? O_RDONLY : O_RDWR | O_NOFOLLOW;
    if (mode == OpenMode::create) flags |= O_CREAT;
    if (mode == OpenMode::create_new) flags |= O_CREAT | O_EXCL;
    const mode_t bits = permissions == Permissions::executable ? 0777
                        : permissions == Permissions::secret   ? 0600
                                                               : 0666;
    return std::make_unique<PosixFile>(path, flags, bits);
  }

  std::vector<std::string> list(const Path& directory) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(directory.c_str()), ::closedir);
    if (!stream) fail_errno("list", directory);
    std::vector<std::string> names;
    for (;;) {
      errno = 0;
      const dirent* entry =
          ::readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) fail_errno("list", directory);
    return names;
  }

  std::string read_link(const Path& path) override {
    std::string target(PATH_MAX, '\0');
    const ssize_t size = ::readlink(path.c_str(), target.data(), target.size());
    if (size < 0) fail_errno("read the link", path);
    return target.substr(0, static_cast<size_t>(size));
  }

  Path resolve(const Path& path) override {
    std::error_code error;
    Path resolved = std::filesystem::absolute(path, error);
    if (!error) resolved = std::filesystem::weakly_canonical(resolved, error);
    if (error) fail_errno("find", path, error.value());
    return resolved.has_filename() ? resolved : resolved.parent_path();
  }

  bool make_directory(const Path& path) override {
    if (::mkdir(path.c_str(), 0777) == 0) return true;
    if (errno != EEXIST) fail_errno("make the folder", path);
    return false;
  }

  void make_link(const Path& path, const std::string& target) override {
    if (::symlink(target.c_str(), path.c_str()) != 0) fail_errno("make the link", path);
  }

  void rename(const Path& from, const Path& to) override {
    if (::rename(from.c_str(), to.c_str()) == 0) return;
    const int error = errno;
    fail_errno(fmt::format("move {} to", from.string()), to, error);
  }

  bool remove(const Path& path) override {
    if (::remove(path.c_str()) == 0) return true;
    if (!is_gone(errno) && errno != ENOTEMPTY && errno != EEXIST && errno != EBUSY)
      fail_errno("remove", path);
    return false;
  }

  // All of `paths` are taken to lie on one disk, as the files of an install or a repository do.
  void sync(std::span<const Path> paths) override {
    const bool whole_disk = paths.size() > kMostSingleSyncs;
    for (const Path& path : paths) {
      const Descriptor file(path, O_RDONLY | O_NOFOLLOW);
      if (!file.is_open() && (is_gone(errno) || errno == ELOOP)) continue;
      if (!file.is_open()) fail_errno("open", path);
      if ((whole_disk ? ::syncfs(file.get()) : ::fsync(file.get())) != 0) fail_errno("flush", path);
      if (whole_disk) return;
    }
  }

  std::unique_ptr<Lock> try_lock(const Path& path, LockMode mode) override {
    auto lock = std::make_unique<PosixLock>(path, info(path).exists());
    if (!lock->file.is_open()) fail_errno("open", path);
    if (::flock(lock->file.get(), (mode == LockMode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return lock;
    if (errno != EWOULDBLOCK) fail_errno("lock", path);
    return nullptr;
  }

  bool is_private(const Path& path) override {
    const Descriptor file(path, O_RDWR | O_NOFOLLOW);
    struct stat status {};
    if (!file.is_open() || ::fstat(file.get(), &status) != 0 || status.st_nlink != 1) return false;
    // The kernel grants a write lease only while nobody else has the file open or mapped. Should someone
    // open it before the close below, we are told by SIGURG, which is ignored, and not by a fatal SIGIO.
    return ::fcntl(file.get(), F_SETSIG, SIGURG) == 0 && ::fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0;
  }

  bool can_rename_between(const Path& first, const Path& second) override {
    return mount_of(first) == mount_of(second);
  }

  bool is_writable(const Path& directory) override {
    return ::faccessat(AT_FDCWD, directory.c_str(), W_OK | X_OK, AT_EACCESS) == 0;
  }

  uint64_t free_space(const Path& directory) override {
    const struct statfs disk = describe_disk(directory);
    return disk.f_bavail * static_cast<uint64_t>(disk.f_frsize);
  }

  DiskTraits traits(const Path& directory) override {
    constexpr long kZfs = 0x2fc12fc1;
    constexpr long kNtfs = 0x5346544e;
    constexpr long kNtfs3 = 0x7366746e;
    const long type = describe_disk(directory).f_type;
    if (type == MSDOS_SUPER_MAGIC || type == EXFAT_SUPER_MAGIC || type == CIFS_SUPER_MAGIC ||
        type == SMB2_SUPER_MAGIC) {
      return {.ignores_case = true,
              .windows_names = true,
              .executable_bits = false,
              .links = type != MSDOS_SUPER_MAGIC && type != EXFAT_SUPER_MAGIC};
    }
    const bool is_ntfs = type == kNtfs || type == kNtfs3;
    return {.ignores_case = ignores_case(directory),
            .windows_names = is_ntfs,
            .executable_bits = !is_ntfs,
            .copies_on_write = type == BTRFS_SUPER_MAGIC || type == kZfs};
  }

  bool is_native() const override { return true; }

 private:
  // Network, FUSE and ZFS disks do not say, so this tries one of the folder's names in the other case.
  bool ignores_case(const Path& directory) {
    const Descriptor folder(directory, O_RDONLY);
    int flags = 0;
    if (!folder.is_open()) return false;
    if (::ioctl(folder.get(), FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_CASEFOLD_FL) != 0) return true;
    const std::vector<std::string> names = list(directory);
    for (std::string name : names) {
      const auto letter =
          std::ranges::find_if(name, [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; });
      if (letter == name.end()) continue;
      *letter ^= 0x20;
      return info(directory / name).exists() && std::ranges::count(names, name) == 0;
    }
    return false;
  }

  // A bind mount has its own number but the same device; a btrfs subvolume the reverse.
  static std::array<uint64_t, 3> mount_of(const Path& directory) {
    struct statx status {};
    if (::statx(AT_FDCWD, directory.c_str(), 0, STATX_MNT_ID, &status) != 0) fail_errno("examine", directory);
    return {status.stx_mnt_id, status.stx_dev_major, status.stx_dev_minor};
  }

  static struct statfs describe_disk(const Path& directory) {
    struct statfs disk {};
    if (::statfs(directory.c_str(), &disk) != 0) fail_errno("examine the disk of", directory);
    return disk;
  }
};

}  // namespace

FileSystem& native_file_system() {
  static PosixFileSystem stateless;
  return stateless;
}

}  // namespace shoal
