// The seam between Shoal and a disk. Nothing else calls the operating system about files, so a platform
// or a test replaces all of it by implementing these three classes.
//
// Every call is thread-safe and throws `disk` on failure, naming the operation and the path. A failed
// write may have written any part of its bytes; other calls change nothing when they fail. Where a program
// can keep others from a file that it has open, as on Windows, a call waits a moment and then throws `busy`.
// Nothing is durable until sync() has covered it.
#pragma once

#include <filesystem>
#include <memory>

#include "protocol/bytes.h"
#include "protocol/error.h"

namespace shoal {

using Path = std::filesystem::path;

// What most disks allocate and clone in.
inline constexpr uint64_t kDiskBlock = 4 * kKiB;

// Thrown when a disk or a quota is full.
class DiskFull : public Error {
 public:
  explicit DiskFull(const std::string& message) : Error(ErrorCode::disk, message) {}
};

enum class FileType { missing, file, directory, link, other };

struct FileInfo {
  FileType type = FileType::missing;
  uint64_t size = 0;
  uint64_t allocated = 0;  // bytes that the file occupies on the disk
  int64_t modified_ns = 0;
  bool executable = false;
  uint64_t names = 1;  // hard links

  bool exists() const { return type != FileType::missing; }
};

enum class OpenMode {
  read,        // a regular file; the only mode that follows a link
  write,       // an existing file, for reading too
  create,      // as `write`, and makes the file if it is missing; never truncates
  create_new,  // as `create`, and fails if the name is taken
};

// What a new file may be used for.
enum class Permissions { plain, executable, secret };

enum class LockMode { shared, exclusive };

// What the disk under a folder can hold.
struct DiskTraits {
  bool ignores_case = false;
  bool windows_names = false;      // refuses `aux`, `a:b`, a trailing dot and the like
  bool executable_bits = true;     // remembers them for each file
  bool copies_on_write = false;    // so overwriting bytes needs free space
  bool links = true;               // this user may make symbolic links there
  bool guards_open_files = false;  // a running program can be renamed, but not removed or replaced
};

// An open file; it closes when destroyed.
class File {
 public:
  virtual ~File() = default;

  virtual FileInfo info() = 0;
  // Fills `to`, or less of it at the end of the file. Returns the count.
  virtual size_t read(uint64_t offset, MutableBytes to) = 0;
  virtual void write(uint64_t offset, ByteView bytes) = 0;
  virtual void resize(uint64_t size) = 0;
  virtual void set_modified(int64_t modified_ns) = 0;

  // Hints; a platform may ignore them. reserve() sets room aside, and may grow an empty file to do so.
  // start_flush() begins to write bytes out so that a later sync() has less to wait for.
  virtual void reserve(uint64_t /*size*/) {}
  virtual void start_flush(Extent /*extent*/) {}

  // Makes the bytes at `offset` share storage with `extent` of `source`, which the same FileSystem opened.
  // Returns false where the disk cannot do so; the caller then writes them.
  virtual bool clone(File& /*source*/, Extent /*extent*/, uint64_t /*offset*/) { return false; }

  // The operating system's handle, if there is one, so that a server can send bytes without copying them.
  // It stays this object's, and closes with it.
  virtual std::optional<intptr_t> native_handle() { return std::nullopt; }
};

// A held lock; it ends when destroyed, or with the process.
class Lock {
 public:
  virtual ~Lock() = default;

  // Programs that this one starts from now on hold the lock too, even if they outlive it.
  virtual void share_with_children() {}
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Describes a link itself, not its target. A path below a file or a missing folder is `missing`.
  virtual FileInfo info(const Path& path) = 0;
  virtual std::unique_ptr<File> open(const Path& path, OpenMode mode, Permissions permissions) = 0;
  // The names in a folder, in any order.
  virtual std::vector<std::string> list(const Path& directory) = 0;
  virtual std::string read_link(const Path& path) = 0;
  // The absolute form of a path that need not exist, with no links in it.
  virtual Path resolve(const Path& path) = 0;

  // Returns false if the name is taken.
  virtual bool make_directory(const Path& path) = 0;
  virtual void make_link(const Path& path, const std::string& target) = 0;
  // For a target that is or will be a folder, which Windows must be told.
  virtual void make_folder_link(const Path& path, const std::string& target) { make_link(path, target); }
  // Atomic, across a power loss too. Replaces a file or link at `to`.
  virtual void rename(const Path& from, const Path& to) = 0;
  // Removes a file, link or empty folder. Returns false if there is none, or if it is a folder in use or a
  // running program that has to stay.
  virtual bool remove(const Path& path) = 0;
  // For tidying: also returns false, at once, where remove() would throw `busy`.
  virtual bool try_remove(const Path& path) { return remove(path); }

  // Makes durable the bytes of each file and the names in each folder. Skips paths that are gone.
  virtual void sync(std::span<const Path> paths) = 0;

  // Locks a folder, or a file that it makes if it is missing. Returns null at once if another holder
  // conflicts, whether in this process or another.
  virtual std::unique_ptr<Lock> try_lock(const Path& path, LockMode mode) = 0;

  // Throws `busy` unless whatever is at `path` can be renamed now. For as long as the result lives, nobody
  // can open a file there so as to prevent it. Null if there is nothing to hold.
  virtual std::unique_ptr<Lock> hold_for_rename(const Path& /*path*/) { return nullptr; }

  // Whether a file can be changed in place unseen: it has one name and no process has it open.
  virtual bool is_private(const Path& path) = 0;

  // These take existing folders and change nothing.
  virtual bool can_rename_between(const Path& /*first*/, const Path& /*second*/) { return true; }
  virtual bool is_writable(const Path& directory) = 0;
  virtual uint64_t free_space(const Path& directory) = 0;
  // May miss that a disk ignores case while the folder is empty.
  virtual DiskTraits traits(const Path& directory) = 0;

  // Whether these paths are the operating system's own, so that LMDB can map them.
  virtual bool is_native() const { return false; }
};

// The operating system's files. The object lives as long as the process.
FileSystem& native_file_system();

}  // namespace shoal
