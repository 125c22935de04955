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

Hash Inventory::placement() const {
  return sha256(serialize(placement_to_wire(*this)));
}

Bytes encode_inventory(const Inventory& inventory) {
  wire::Inventory message = placement_to_wire(inventory);
  message.mutable_stamps()->Assign(inventory.stamps.begin(), inventory.stamps.end());
  message.set_needs_trim(inventory.needs_trim);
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
