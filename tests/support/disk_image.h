// What a simulated disk holds, and which part of that would outlast a power cut.
//
// A file's bytes, size and time are durable once that file is synced, and a name once its folder is. Neither
// implies the other. A rename is atomic, so syncing either of its folders makes all of it durable. Changes to
// one name keep their order, and a folder's removal follows the changes that emptied it; nothing else does.
#pragma once

#include <map>
#include <optional>
#include <random>

#include "store/file_system.h"

namespace shoal::testing {

// A value that is cheap to copy. It checks nothing: MemoryFileSystem decides what is allowed.
class DiskImage {
 public:
  using NodeId = size_t;
  static constexpr NodeId kRoot = 0;
  static constexpr uint64_t kBlockSize = 4 * kKiB;

  struct Name {
    std::string spelling;
    NodeId node = 0;
  };
  // A hash of a name as the disk compares it, which also lists a folder in no useful order.
  using Key = size_t;
  using Names = std::map<Key, Name>;

  // A place for a name.
  struct Slot {
    NodeId folder = 0;
    Key key = 0;

    bool operator<(const Slot& other) const {
      return std::pair(folder, key) < std::pair(other.folder, other.key);
    }
  };

  DiskImage();

  FileType type(NodeId node) const { return nodes_[node]->type; }
  FileInfo info(NodeId node) const;
  ByteView bytes(NodeId file) const { return *nodes_[file]->now.bytes; }
  const std::string& link_target(NodeId link) const { return nodes_[link]->link_target; }
  const Names& names(NodeId folder) const { return nodes_[folder]->names; }

  // Equal for copies that the same changes were made to, whatever random names and bytes those held.
  uint64_t history() const { return history_; }

  // Folders never shrink, so that even a rename can need room.
  uint64_t used_space() const;
  uint64_t room_for_name(NodeId folder) const;
  uint64_t room_for_size(NodeId file, uint64_t size) const;

  // The node has no name yet.
  NodeId add_node(FileType type, bool executable = false, std::string link_target = {});
  // Empties `from` and fills `to` as one step. Either may be absent.
  void change_name(std::optional<Slot> from, std::optional<Slot> to, Name name);

  void write(NodeId file, uint64_t offset, ByteView bytes);
  void resize(NodeId file, uint64_t size);
  void reserve(NodeId file, uint64_t size);
  void set_modified(NodeId file, int64_t modified_ns);

  void sync(NodeId node);
  void sync_all();

  // Drops all that was not synced.
  void cut_power();
  // Keeps an arbitrary part of it, with some writes torn.
  void cut_power(uint64_t seed);

 private:
  struct Contents {
    std::shared_ptr<Bytes> bytes = std::make_shared<Bytes>();
    uint64_t reserved = 0;
    int64_t modified_ns = 0;
  };
  struct ContentChange {
    enum class Kind { write, resize, reserve, set_modified } kind;
    uint64_t number = 0;  // an offset, a size or a time
    std::shared_ptr<const Bytes> bytes;
  };
  struct NameChange {
    std::optional<Slot> from, to;
    Name name;
  };
  struct Node {
    FileType type = FileType::directory;
    bool executable = false;
    std::string link_target;
    Contents now, durable;
    std::vector<ContentChange> unsynced;
    Names names, durable_names;
    size_t most_names = 0;
  };

  static void apply(const ContentChange& change, Contents& contents);
  static void apply_torn(const ContentChange& change, Contents& contents, std::mt19937_64& random);
  void note(std::initializer_list<uint64_t> facts);
  Node& edit(NodeId node);
  void change(NodeId file, ContentChange change);
  void touch(NodeId file);
  void make_durable(std::vector<bool> chosen);
  void count_names(NodeId folder);

  std::vector<std::shared_ptr<Node>> nodes_;  // shared between copies until one changes them
  std::vector<uint64_t> name_counts_;
  std::vector<std::shared_ptr<const NameChange>> unsynced_names_;
  uint64_t history_ = 0;
  uint64_t synced_history_ = 0;  // at the last sync that made anything durable
  int64_t clock_ns_ = 1'700'000'000'000'000'000;
};

}  // namespace shoal::testing
