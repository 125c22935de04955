#include "protocol/release.h"

#include "protocol/names.h"
#include "protocol/signed_document.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

PageRoot from_wire(const wire::PageRoot& root) {
  require_valid(root.depth() >= 1 && root.depth() <= limits::kPageDepth && root.size() <= limits::kBlockSize,
                "release");
  return {{Hash::from_raw(root.id()), root.size()}, root.depth()};
}

void to_wire(const PageRoot& root, wire::PageRoot* message) {
  message->set_id(root.page.id.raw());
  message->set_size(root.page.size);
  message->set_depth(root.depth);
}

Group from_wire(const wire::Release::Group& message, size_t group_count) {
  Group group{message.name(),
              message.required(),
              message.by_default(),
              {message.tags().begin(), message.tags().end()},
              {message.needs().begin(), message.needs().end()}};
  require_valid(is_group_word(group.name) && group.tags.size() <= limits::kGroupTags &&
                    std::ranges::all_of(group.tags, is_group_word) && group.needs.size() <= group_count &&
                    std::ranges::all_of(group.needs, [&](uint32_t needed) { return needed < group_count; }),
                "release");
  return group;
}

void to_wire(const Group& group, wire::Release::Group* message) {
  message->set_name(group.name);
  message->set_required(group.required);
  message->set_by_default(group.by_default);
  for (const std::string& tag : group.tags) message->add_tags(tag);
  for (const uint32_t needed : group.needs) message->add_needs(needed);
}

void check_root(ByteView stream, const PageRoot& expected) {
  const PageRoot actual = PageTree(stream).root();
  if (actual != expected) {
    fail(ErrorCode::damaged, "wrong manifest: expected={} actual={}", expected.page.id.hex(),
         actual.page.id.hex());
  }
}

}  // namespace

size_t Manifest::file_count() const {
  return static_cast<size_t>(
      std::count_if(entries.begin(), entries.end(), [](const Entry& entry) { return entry.is_file(); }));
}

uint64_t Manifest::total_size() const {
  uint64_t total = 0;
  for (const Entry& entry : entries) total += entry.size;
  return total;
}

uint32_t Manifest::entry_of(uint32_t chunk) const {
  const auto found = std::partition_point(entries.begin(), entries.end(),
                                          [&](const Entry& entry) { return entry.end_chunk() <= chunk; });
  return static_cast<uint32_t>(found - entries.begin());
}

std::vector<uint64_t> Manifest::chunk_offsets() const {
  std::vector<uint64_t> offsets(chunks.size() + 1);
  for (size_t i = 0; i < chunks.size(); ++i) offsets[i + 1] = offsets[i] + chunks[i].size;
  return offsets;
}

void Manifest::check_chunks() const {
  constexpr std::string_view kWhat = "release's list of chunks";
  require_valid(chunks.size() == chunk_count(), kWhat);
  for (const Entry& entry : entries) {
    uint64_t size = 0;
    for (const Chunk& chunk : chunks_of(entry)) {
      require_valid(chunk.size > 0 && chunk.size <= limits::kChunkSize, kWhat);
      size += chunk.size;
    }
    require_valid(size == entry.size, kWhat);
  }
}

Release sign_release(Manifest manifest, ReleaseHeader header, const std::string& title,
                     const PrivateKey& key) {
  manifest.entry_list = encode_entries(manifest.entries);
  header.entries = PageTree(manifest.entry_list).root();
  header.chunks = PageTree(as_bytes(manifest.chunks)).root();
  wire::Release message;
  message.set_version(header.version);
  for (const auto& [name, value] : header.meta) {
    auto* pair = message.add_meta();
    pair->set_key(name);
    pair->set_value(value);
  }
  for (const Group& group : std::span(header.groups).subspan(1)) to_wire(group, message.add_groups());
  message.set_requirements(header.requirements);
  message.set_blinding(header.blinding);
  to_wire(header.entries, message.mutable_entries());
  to_wire(header.chunks, message.mutable_chunks());
  const Bytes payload = serialize(message);
  return {sha256(payload), SignedDocument::sign({DocumentType::release, title, ""}, payload, {&key, 1}),
          std::move(header), std::move(manifest)};
}

Release open_release(ByteView document, const Hash& id) {
  const auto message =
      parse_message<wire::Release>(SignedDocument::parse(document).vouched_payload(id), "release");
  const size_t group_count = column_length("release", message.groups()) + 1;
  require_valid(is_label(message.version()) && group_count <= limits::kGroups, "release");
  Release release{id,
                  to_bytes(document),
                  {message.version(), {}, from_wire(message.entries()), from_wire(message.chunks())}};
  for (const auto& pair : message.meta()) release.header.meta[pair.key()] = pair.value();
  for (const auto& group : message.groups()) release.header.groups.push_back(from_wire(group, group_count));
  release.header.requirements = message.requirements();
  release.header.blinding = message.blinding();
  return release;
}

void adopt_entry_list(Release& release, Bytes entry_list) {
  check_root(entry_list, release.header.entries);
  release.manifest.entry_list = std::move(entry_list);
}

void decode_entry_list(Release& release) {
  release.manifest.entries = decode_entries(release.manifest.entry_list);
  for (const Entry& entry : release.manifest.entries)
    require_valid(entry.group < release.header.groups.size(), "release");
}

void adopt_entries(Release& release, Bytes entry_list) {
  adopt_entry_list(release, std::move(entry_list));
  decode_entry_list(release);
}

void adopt_chunks(Release& release, std::vector<Chunk> chunks) {
  check_root(as_bytes(chunks), release.header.chunks);
  release.manifest.chunks = std::move(chunks);
  release.manifest.check_chunks();
}

}  // namespace shoal
