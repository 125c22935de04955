#include "protocol/entry.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "protocol/path_rules.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kWhat = "release's list of files";

Entry from_wire(wire::EntryList::Entry message) {
  Entry entry{.path = std::move(*message.mutable_path()),
              .type = static_cast<EntryType>(message.type()),
              .executable = message.executable(),
              .user = message.user(),
              .critical = message.critical(),
              .group = message.group(),
              .size = message.size(),
              .chunk_count = message.chunk_count(),
              .link_target = message.link_target()};
  require_valid(entry.type <= EntryType::link && entry.chunk_count <= entry.size &&
                    entry.size <= uint64_t{entry.chunk_count} * limits::kChunkSize &&
                    (entry.is_file() || (entry.size == 0 && !entry.executable && !entry.user)) &&
                    (entry.type == EntryType::link) != entry.link_target.empty(),
                kWhat);
  return entry;
}

}  // namespace

std::vector<Chunk> decode_chunks(ByteView records) {
  require_valid(records.size() % sizeof(Chunk) == 0, "list of chunks");
  std::vector<Chunk> chunks(records.size() / sizeof(Chunk));
  std::ranges::copy(records, reinterpret_cast<uint8_t*>(chunks.data()));
  return chunks;
}

// A list is the same bytes as its entries' one-item lists joined, so both directions take one at a time.
Bytes encode_entries(std::span<const Entry> entries) {
  Bytes list;
  wire::EntryList single;
  auto* message = single.add_entries();
  for (const Entry& entry : entries) {
    message->set_path(entry.path);
    message->set_type(static_cast<uint32_t>(entry.type));
    message->set_size(entry.size);
    message->set_chunk_count(entry.chunk_count);
    message->set_executable(entry.executable);
    message->set_user(entry.user);
    message->set_critical(entry.critical);
    message->set_group(entry.group);
    message->set_link_target(entry.link_target);
    append(list, serialize(single));
  }
  return list;
}

EntryTable::EntryTable(ByteView entry_list) {
  constexpr uint32_t kEntryTag = 0x0a;
  require_valid(entry_list.size() <= limits::kEntryListSize, kWhat);
  google::protobuf::io::CodedInputStream input(entry_list.data(), static_cast<int>(entry_list.size()));
  while (!input.ExpectAtEnd()) {
    int size = 0;
    require_valid(records_.size() < limits::kEntries && input.ReadTag() == kEntryTag &&
                      input.ReadVarintSizeAsInt(&size) && input.Skip(size),
                  kWhat);
    records_.push_back(
        entry_list.first(static_cast<size_t>(input.CurrentPosition())).last(static_cast<size_t>(size)));
  }
}

Entry EntryTable::operator[](uint32_t index) const {
  return from_wire(parse_message<wire::EntryList::Entry>(records_[index], kWhat));
}

std::optional<uint32_t> EntryTable::find(std::string_view path) const {
  wire::EntryList::Entry message;
  const auto path_in = [&](ByteView record) -> const std::string& {
    require_valid(message.ParseFromArray(record.data(), static_cast<int>(record.size())), kWhat);
    return message.path();
  };
  const auto found =
      std::ranges::partition_point(records_, [&](ByteView record) { return path_in(record) < path; });
  if (found == records_.end() || path_in(*found) != path) return std::nullopt;
  return static_cast<uint32_t>(found - records_.begin());
}

std::vector<Entry> decode_entries(ByteView entry_list) {
  const EntryTable table(entry_list);
  std::vector<Entry> entries;
  entries.reserve(std::min<size_t>(table.size(), entry_list.size() / 8));
  for (uint32_t i = 0, first_chunk = 0; i < table.size(); first_chunk = entries[i++].end_chunk()) {
    entries.push_back(table[i]);
    entries.back().first_chunk = first_chunk;
    require_valid(entries.back().chunk_count <= limits::kChunks - first_chunk, kWhat);
  }
  if (const auto problem = find_unsafe_entry(entries)) {
    fail(ErrorCode::untrusted, "the release is refused: {}; tell its publisher", *problem);
  }
  return entries;
}

std::optional<uint32_t> find_entry(std::span<const Entry> entries, std::string_view path) {
  const auto found = std::partition_point(entries.begin(), entries.end(),
                                          [&](const Entry& entry) { return entry.path < path; });
  if (found == entries.end() || found->path != path) return std::nullopt;
  return static_cast<uint32_t>(found - entries.begin());
}

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace shoal
