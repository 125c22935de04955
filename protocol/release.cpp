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

Release sign_release(Manifest manifest, std::string version, std::map<std::string, std::string> meta,
                     const std::string& title, const PrivateKey& key) {
  manifest.entry_list = encode_entries(manifest.entries);
  ReleaseHeader header{std::move(version), std::move(meta), PageTree(manifest.entry_list).root(),
                       PageTree(as_bytes(manifest.chunks)).root()};
  wire::Release message;
  message.set_version(header.version);
  for (const auto& [name, value] : header.meta) {
    auto* pair = message.add_meta();
    pair->set_key(name);
    pair->set_value(value);
  }
  to_wire(header.entries, message.mutable_entries());
  to_wire(header.chunks, message.mutable_chunks());
  const Bytes payload = serialize(message);
  return {sha256(payload), SignedDocument::sign({DocumentType::release, title, ""}, payload, {&key, 1}),
          std::move(header), std::move(manifest)};
}

Release open_release(ByteView document, const Hash& id) {
  const auto message =
      parse_message<wire::Release>(SignedDocument::parse(document).vouched_payload(id), "release");
  require_valid(is_label(message.version()), "release");
  Release release{id,
                  to_bytes(document),
                  {message.version(), {}, from_wire(message.entries()), from_wire(message.chunks())}};
  for (const auto& pair : message.meta()) release.header.meta[pair.key()] = pair.value();
  return release;
}

void adopt_entries(Release& release, Bytes entry_list) {
  check_root(entry_list, release.header.entries);
  release.manifest.entries = decode_entries(entry_list);
  release.manifest.entry_list = std::move(entry_list);
}

void adopt_chunks(Release& release, std::vector<Chunk> chunks) {
  check_root(as_bytes(chunks), release.header.chunks);
  release.manifest.chunks = std::move(chunks);
  release.manifest.check_chunks();
}

}  // namespace shoal
