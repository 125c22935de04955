#include "tests/support/disk_image.h"

#include <algorithm>
#include <set>

namespace shoal::testing {
namespace {

constexpr uint64_t kRoomForName = 64;
constexpr int64_t kTickNs = 1'000'000;

uint64_t whole_blocks(uint64_t size) {
  return (size + DiskImage::kBlockSize - 1) / DiskImage::kBlockSize * DiskImage::kBlockSize;
}

template <typename Value>
Value& unshare(std::shared_ptr<Value>& value) {
  if (value.use_count() > 1) value = std::make_shared<Value>(*value);
  return *value;
}

}  // namespace

DiskImage::DiskImage() {
  name_counts_[add_node(FileType::directory)] = 1;
}

FileInfo DiskImage::info(NodeId node) const {
  const Node& found = *nodes_[node];
  const uint64_t size = found.now.bytes->size();
  return {.type = found.type,
          .size = size,
          .allocated = found.type == FileType::directory ? kBlockSize + found.most_names * kRoomForName
                                                         : whole_blocks(std::max(size, found.now.reserved)),
          .modified_ns = found.now.modified_ns,
          .executable = found.executable,
          .names = name_counts_[node]};
}

uint64_t DiskImage::used_space() const {
  uint64_t used = 0;
  for (NodeId node = 0; node < nodes_.size(); ++node) {
    if (name_counts_[node] > 0) used += info(node).allocated;
  }
  return used;
}

uint64_t DiskImage::room_for_name(NodeId folder) const {
  return names(folder).size() < nodes_[folder]->most_names ? 0 : kRoomForName;
}

uint64_t DiskImage::room_for_size(NodeId file, uint64_t size) const {
  const uint64_t allocated = info(file).allocated;
  return std::max(whole_blocks(size), allocated) - allocated;
}

DiskImage::NodeId DiskImage::add_node(FileType type, bool executable, std::string link_target) {
  Node& node = *nodes_.emplace_back(std::make_shared<Node>(Node{type, executable, std::move(link_target)}));
  node.now.modified_ns = node.durable.modified_ns = clock_ns_ += kTickNs;
  name_counts_.push_back(0);
  return nodes_.size() - 1;
}

void DiskImage::note(std::initializer_list<uint64_t> facts) {
  for (const uint64_t fact : facts) history_ = std::rotl((history_ + fact + 1) * 0x9e3779b97f4a7c15, 29);
}

DiskImage::Node& DiskImage::edit(NodeId node) {
  return unshare(nodes_[node]);
}

void DiskImage::change_name(std::optional<Slot> from, std::optional<Slot> to, Name name) {
  note({name.node, from ? from->folder + 1 : 0, to ? to->folder + 1 : 0});
  if (from) {
    edit(from->folder).names.erase(from->key);
    --name_counts_[name.node];
  }
  if (to) {
    Node& folder = edit(to->folder);
    if (const auto replaced = folder.names.find(to->key); replaced != folder.names.end())
      --name_counts_[replaced->second.node];
    folder.names[to->key] = name;
    folder.most_names = std::max(folder.most_names, folder.names.size());
    ++name_counts_[name.node];
  }
  unsynced_names_.push_back(std::make_shared<NameChange>(NameChange{from, to, std::move(name)}));
}

void DiskImage::apply(const ContentChange& change, Contents& contents) {
  switch (change.kind) {
    case ContentChange::Kind::write: {
      Bytes& bytes = unshare(contents.bytes);
      bytes.resize(std::max<size_t>(bytes.size(), change.number + change.bytes->size()));
      std::copy(change.bytes->begin(), change.bytes->end(), bytes.data() + change.number);
      break;
    }
    case ContentChange::Kind::resize:
      if (change.number <= contents.bytes->size()) contents.reserved = 0;
      unshare(contents.bytes).resize(change.number);
      break;
    case ContentChange::Kind::reserve:
      contents.reserved = std::max(contents.reserved, change.number);
      break;
    case ContentChange::Kind::set_modified:
      contents.modified_ns = static_cast<int64_t>(change.number);
      break;
  }
}

// Any run of the bytes arrives, and the file's new size may arrive without the rest.
void DiskImage::apply_torn(const ContentChange& change, Contents& contents, std::mt19937_64& random) {
  const ByteView whole = *change.bytes;
  const size_t skipped = random() % 2 == 0 ? 0 : random() % whole.size();
  const ByteView kept = whole.subspan(skipped, random() % (whole.size() - skipped));
  apply({change.kind, change.number + skipped, std::make_shared<Bytes>(to_bytes(kept))}, contents);
  const uint64_t end = change.number + whole.size();
  if (random() % 2 == 0 && contents.bytes->size() < end) apply({ContentChange::Kind::resize, end}, contents);
}

void DiskImage::change(NodeId file, ContentChange change) {
  Node& node = edit(file);
  apply(change, node.now);
  note({file, static_cast<uint64_t>(change.kind), node.now.bytes->size(),
        change.bytes ? change.bytes->size() : 0});
  node.unsynced.push_back(std::move(change));
}

void DiskImage::touch(NodeId file) {
  set_modified(file, clock_ns_ += kTickNs);
}

void DiskImage::write(NodeId file, uint64_t offset, ByteView bytes) {
  if (bytes.empty()) return;
  change(file, {ContentChange::Kind::write, offset,
                std::make_shared<Bytes>(bytes.data(), bytes.data() + bytes.size())});
  touch(file);
}

void DiskImage::resize(NodeId file, uint64_t size) {
  change(file, {ContentChange::Kind::resize, size});
  touch(file);
}

void DiskImage::reserve(NodeId file, uint64_t size) {
  change(file, {ContentChange::Kind::reserve, size});
}

void DiskImage::set_modified(NodeId file, int64_t modified_ns) {
  change(file, {ContentChange::Kind::set_modified, static_cast<uint64_t>(modified_ns)});
}

// Takes in the earlier changes that the chosen ones rest on.
void DiskImage::make_durable(std::vector<bool> chosen) {
  std::set<Slot> slots;
  std::set<NodeId> removed;
  for (size_t i = chosen.size(); i-- > 0;) {
    const NameChange& change = *unsynced_names_[i];
    const auto is_needed = [&](const std::optional<Slot>& slot) {
      return slot && (slots.contains(*slot) || removed.contains(slot->folder));
    };
    if (!chosen[i] && !is_needed(change.from) && !is_needed(change.to)) continue;
    chosen[i] = true;
    if (change.from) slots.insert(*change.from);
    if (change.to) slots.insert(*change.to);
    if (!change.to) removed.insert(change.name.node);
  }
  std::vector<std::shared_ptr<const NameChange>> rest;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const NameChange& change = *unsynced_names_[i];
    if (!chosen[i]) rest.push_back(unsynced_names_[i]);
    if (chosen[i] && change.from) edit(change.from->folder).durable_names.erase(change.from->key);
    if (chosen[i] && change.to) edit(change.to->folder).durable_names[change.to->key] = change.name;
  }
  unsynced_names_ = std::move(rest);
}

void DiskImage::sync(NodeId node) {
  if (type(node) == FileType::directory) {
    std::vector<bool> chosen;
    for (const auto& change : unsynced_names_) {
      chosen.push_back((change->from && change->from->folder == node) ||
                       (change->to && change->to->folder == node));
    }
    if (std::ranges::count(chosen, true) == 0) return;
    make_durable(std::move(chosen));
  } else {
    if (nodes_[node]->unsynced.empty()) return;
    Node& file = edit(node);
    file.durable = file.now;
    file.unsynced.clear();
  }
  note({node});
  synced_history_ = history_;
}

void DiskImage::sync_all() {
  make_durable(std::vector(unsynced_names_.size(), true));
  for (NodeId node = 0; node < nodes_.size(); ++node) sync(node);
  synced_history_ = history_;
}

void DiskImage::count_names(NodeId folder) {
  for (const auto& [key, name] : names(folder)) {
    ++name_counts_[name.node];
    count_names(name.node);
  }
}

void DiskImage::cut_power() {
  for (const auto& change : unsynced_names_) {
    for (const auto* slot : {&change->from, &change->to}) {
      if (!slot->has_value()) continue;
      Node& folder = edit((*slot)->folder);
      folder.names = folder.durable_names;
    }
  }
  unsynced_names_.clear();
  for (NodeId node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node]->unsynced.empty()) continue;
    Node& file = edit(node);
    file.now = file.durable;
    file.unsynced.clear();
  }
  std::fill(name_counts_.begin() + 1, name_counts_.end(), 0);
  count_names(kRoot);
  history_ = ~synced_history_;
}

void DiskImage::cut_power(uint64_t seed) {
  std::mt19937_64 random(seed);
  const uint64_t quarters_kept = 1 + random() % 3;
  const auto keeps = [&] { return random() % 4 < quarters_kept; };
  for (NodeId node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node]->unsynced.empty()) continue;
    Node& file = edit(node);
    for (const ContentChange& change : file.unsynced) {
      if (!keeps()) continue;
      if (change.bytes && random() % 3 == 0) {
        apply_torn(change, file.durable, random);
      } else {
        apply(change, file.durable);
      }
    }
  }
  std::vector<bool> chosen;
  while (chosen.size() < unsynced_names_.size()) chosen.push_back(keeps());
  make_durable(std::move(chosen));
  note({seed});
  synced_history_ = history_;
  cut_power();
}

}  // namespace shoal::testing
