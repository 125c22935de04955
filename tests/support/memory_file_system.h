// The file-system seam over a simulated disk, with POSIX's rules. Relative paths start at the root, and
// `..` is resolved by spelling alone.
#pragma once

#include <functional>
#include <mutex>

#include "tests/support/disk_image.h"

namespace shoal::testing {

// A call through the seam.
struct Operation {
  std::string_view name;  // of the method
  const Path& path;
  bool changes_disk;
};

// The seam's calls are thread-safe; the rest is for one thread, while no call runs or from the hook.
// It must outlive its files and locks.
class MemoryFileSystem final : public FileSystem {
 public:
  explicit MemoryFileSystem(DiskTraits traits = {}, DiskImage image = {})
      : traits_(traits), image_(std::move(image)) {}

  // Runs before each call. If it throws, the call fails: a write with half its bytes written, others with
  // nothing changed. Calls that it makes itself do not run it.
  std::function<void(const Operation&)> before_operation;
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;

  // A copy of the image is what a process that is killed at that moment leaves behind.
  DiskImage& image() { return image_; }
  const DiskTraits& traits() const { return traits_; }

  // Sets the capacity so that this much is free now.
  void limit_free_space(uint64_t bytes) { capacity_ = image_.used_space() + bytes; }
  void lift_space_limit() { capacity_.reset(); }

  void make_hard_link(const Path& existing, const Path& path);
  void make_device(const Path& path);

  FileInfo info(const Path& path) override;
  std::unique_ptr<File> open(const Path& path, OpenMode mode, Permissions permissions) override;
  std::vector<std::string> list(const Path& directory) override;
  std::string read_link(const Path& path) override;
  Path resolve(const Path& path) override;
  bool make_directory(const Path& path) override;
  void make_link(const Path& path, const std::string& target) override;
  void rename(const Path& from, const Path& to) override;
  bool remove(const Path& path) override;
  void sync(std::span<const Path> paths) override;
  std::unique_ptr<Lock> try_lock(const Path& path, LockMode mode) override;
  bool is_private(const Path& path) override;
  bool is_writable(const Path& directory) override;
  uint64_t free_space(const Path& directory) override;
  DiskTraits traits(const Path& directory) override;

 private:
  using NodeId = DiskImage::NodeId;
  class OpenFile;
  class HeldLock;

  // Where a path leads.
  struct Found {
    std::optional<DiskImage::Slot> slot;  // absent for the root, and where the parent is no folder
    std::string spelling;
    std::optional<NodeId> node;
  };

  std::unique_lock<std::recursive_mutex> begin(const Operation& operation);
  Found find(const Path& path, bool follow_last = false, int links_followed = 0) const;
  NodeId require(const Path& path, FileType type, bool follow_last = false) const;
  void require_room(uint64_t bytes, const Path& path) const;
  DiskImage::Slot slot_for_new_name(const Found& found, const Path& path, uint64_t more_room) const;
  NodeId create(const Path& path, FileType type, bool executable = false,
                const std::string& link_target = {});

  DiskTraits traits_;
  DiskImage image_;
  std::optional<uint64_t> capacity_;
  std::recursive_mutex mutex_;
  bool in_hook_ = false;
  std::multimap<NodeId, const OpenFile*> open_files_;
  std::multimap<NodeId, LockMode> locks_;
};

}  // namespace shoal::testing
