#include "store/inventory.h"

#include "protocol/path_rules.h"
#include "store/record.h"

namespace shoal {
namespace {

wire::Inventory placement_to_wire(const Inventory& inventory) {
  wire::Inventory message;
  message.set_release(inventory.release.raw());
  for (const RetainedFile& file : inventory.retained) {
    auto* row = message.add_retained();
    row->set_name(file.name);
    for (const RetainedChunk& chunk : file.chunks) {
      row->add_chunk_prefixes(chunk.prefix);
      row->add_chunk_offsets(chunk.extent.offset);
      row->add_chunk_sizes(static_cast<uint32_t>(chunk.extent.size));
    }
  }
  return message;
}

Inventory from_wire(const wire::Inventory& message) {
  Inventory inventory{.release = Hash::from_raw(message.release()),
                      .stamps = {message.stamps().begin(), message.stamps().end()},
                      .needs_trim = message.needs_trim(),
                      .user_paths = {message.user_paths().begin(), message.user_paths().end()}};
  inventory.incomplete = message.incomplete();
  column_length("inventory", message.borrowed_entries(), message.borrowed_fingerprints());
  for (int i = 0; i < message.borrowed_entries_size(); ++i)
    inventory.borrowed.emplace_hint(inventory.borrowed.end(), message.borrowed_entries(i),
                                    message.borrowed_fingerprints(i));
  for (const auto& row : message.retained()) {
    const size_t count =
        column_length("inventory", row.chunk_prefixes(), row.chunk_offsets(), row.chunk_sizes());
    require_valid(count > 0 && is_windows_name(row.name()), "inventory");
    RetainedFile& file = inventory.retained.emplace_back(RetainedFile{row.name()});
    for (int i = 0; i < row.chunk_prefixes_size(); ++i) {
      file.chunks.push_back({row.chunk_prefixes(i), {row.chunk_offsets(i), row.chunk_sizes(i)}});
    }
  }
  return inventory;
}

}  // namespace

void Inventory::doubt(uint32_t entry) {
  if (!is_absent(entry)) stamps[entry] = kNoStamp;
  if (const auto lent = borrowed.find(entry); lent != borrowed.end()) lent->second = 0;
}

Hash Inventory::placement() const {
  wire::Inventory message = placement_to_wire(*this);
  for (uint32_t entry = 0; entry < stamps.size(); ++entry) {
    if (lacks(entry)) message.add_stamps(entry);
  }
  return sha256(serialize(message));
}

Bytes encode_inventory(const Inventory& inventory) {
  wire::Inventory message = placement_to_wire(inventory);
  message.mutable_stamps()->Assign(inventory.stamps.begin(), inventory.stamps.end());
  message.set_needs_trim(inventory.needs_trim);
  message.set_incomplete(inventory.incomplete);
  for (const auto& [entry, fingerprint] : inventory.borrowed) {
    message.add_borrowed_entries(entry);
    message.add_borrowed_fingerprints(fingerprint);
  }
  add_strings(inventory.user_paths, message.mutable_user_paths());
  return encode_record(message);
}

Inventory read_inventory(FileSystem& fs, const Path& path) {
  Inventory inventory;
  catch_error(ErrorCode::damaged, [&] {
    if (const auto message = read_record<wire::Inventory>(fs, path)) inventory = from_wire(*message);
  });
  return inventory;
}

}  // namespace shoal
