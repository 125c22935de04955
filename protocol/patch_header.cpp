#include "protocol/patch_header.h"

#include <unordered_map>

#include "protocol/container/recipe.h"
#include "protocol/patch.pb.h"
#include "protocol/patch/codec.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kWhat = "patch";

ChunkRun run_within(uint64_t first, uint64_t count, size_t limit) {
  require_valid(count > 0 && first + count <= limit, kWhat);
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(count)};
}

PatchPiece decode_piece(const wire::PatchHeader& header, const wire::PatchHeader::Segment& message) {
  require_valid(message.object() < column_length(kWhat, header.objects()), kWhat);
  const Part part{from_wire(header.objects(static_cast<int>(message.object()))),
                  {message.offset(), message.size()}};
  require_valid(message.size() > 0 && part.extent.end() <= part.object.size, kWhat);
  return {part, Hash::from_raw(message.data_id())};
}

PatchSegment decode_segment(const wire::PatchHeader& header, const wire::PatchHeader::Segment& message,
                            uint32_t first_chunk, size_t old_chunk_count) {
  require_valid(message.source_runs_size() % 2 == 0 && message.codec_data() < limits::kGroups, kWhat);
  PatchSegment segment{.output = run_within(first_chunk, message.chunk_count(),
                                            column_length(kWhat, header.new_chunk_sizes())),
                       .output_id = Hash::from_raw(message.output_id()),
                       .codec_data = message.codec_data()};
  uint64_t output_size = 0;
  for (uint32_t chunk = first_chunk; chunk < segment.output.end(); ++chunk) {
    output_size += header.new_chunk_sizes(static_cast<int>(chunk));
  }
  if (message.has_rebuild()) {
    const auto& demands = message.rebuild();
    segment.rebuild = {demands.codecs(), demands.inflated_size(), demands.memory(), demands.milliseconds()};
    require_valid(demands.inflated_size() <= container::kMaxInflatedSize, kWhat);
  } else {
    require_valid(output_size <= patch::kMaxSegmentOutput, kWhat);
  }
  for (int i = 0; i < message.source_runs_size(); i += 2) {
    const uint64_t after_last = segment.sources.empty() ? 0 : segment.sources.back().end();
    segment.sources.push_back(
        run_within(after_last + message.source_runs(i), message.source_runs(i + 1), old_chunk_count));
  }
  return segment;
}

void describe(const PatchSegment& segment, wire::PatchHeader::Segment& row) {
  row.set_chunk_count(segment.output.count);
  row.set_output_id(segment.output_id.raw());
  row.set_codec_data(segment.codec_data);
  uint32_t after_last = 0;
  for (const ChunkRun& run : segment.sources) {
    row.add_source_runs(run.first - after_last);
    row.add_source_runs(run.count);
    after_last = run.end();
  }
  if (!segment.rebuild) return;
  auto* demands = row.mutable_rebuild();
  demands->set_codecs(static_cast<uint32_t>(segment.rebuild->codecs.to_ulong()));
  demands->set_inflated_size(segment.rebuild->inflated_size);
  demands->set_memory(segment.rebuild->memory);
  demands->set_milliseconds(segment.rebuild->milliseconds);
}

}  // namespace

uint64_t total_size(std::span<const PatchPiece> pieces) {
  uint64_t size = 0;
  for (const PatchPiece& piece : pieces) size += piece.part.extent.size;
  return size;
}

ManifestDifference compare_manifests(const Manifest& old_manifest, const Manifest& new_manifest,
                                     std::span<const uint32_t> first) {
  const std::vector<Chunk>& old_chunks = old_manifest.chunks;
  std::unordered_map<Hash, uint32_t> positions;
  for (uint32_t i = 0; i < old_chunks.size(); ++i) positions.emplace(old_chunks[i].id, i);

  ManifestDifference difference{.new_chunks = {first.begin(), first.end()}};
  for (size_t i = 0; i < first.size(); ++i)
    positions.emplace(new_manifest.chunks[first[i]].id, static_cast<uint32_t>(old_chunks.size() + i));
  for (uint32_t i = 0; i < new_manifest.chunks.size(); ++i) {
    const Chunk& chunk = new_manifest.chunks[i];
    const auto [found, is_new] =
        positions.try_emplace(chunk.id, old_chunks.size() + difference.new_chunks.size());
    if (is_new) difference.new_chunks.push_back(i);
    const uint32_t next = difference.runs.empty() ? UINT32_MAX : difference.runs.back().end();
    if (next == found->second || (next < old_chunks.size() && old_chunks[next] == chunk)) {
      ++difference.runs.back().count;
    } else {
      difference.runs.push_back({found->second, 1});
    }
  }
  return difference;
}

Bytes encode_patch_header(const PatchHeader& header) {
  wire::PatchHeader message;
  message.set_entry_list_delta(std::string(as_text(header.entry_list_delta)));
  message.set_entry_list_size(header.entry_list_size);
  message.mutable_new_chunk_sizes()->Assign(header.new_chunk_sizes.begin(), header.new_chunk_sizes.end());
  for (const ChunkRun& run : header.runs) {
    message.add_run_starts(run.first);
    message.add_run_lengths(run.count);
  }
  std::span<const Bytes> shared = header.codec_data;
  while (!shared.empty() && shared.back().empty()) shared = shared.first(shared.size() - 1);
  for (const Bytes& bytes : shared) message.add_codec_data(std::string(as_text(bytes)));

  std::unordered_map<Hash, uint32_t> object_rows;
  for (const PatchSegment& segment : header.segments) {
    for (const auto& [part, id] : segment.data) {
      const auto [object, is_new] = object_rows.try_emplace(part.object.id, object_rows.size());
      if (is_new) to_wire(part.object, message.add_objects());
      auto* row = message.add_segments();
      row->set_object(object->second);
      row->set_offset(static_cast<uint32_t>(part.extent.offset));
      row->set_size(static_cast<uint32_t>(part.extent.size));
      row->set_data_id(id.raw());
      if (&part == &segment.data.front().part) describe(segment, *row);
    }
  }
  return serialize(message);
}

PatchHeader decode_patch_header(ByteView bytes, size_t old_chunk_count) {
  const auto message = parse_message<wire::PatchHeader>(bytes, kWhat);
  PatchHeader header{.entry_list_delta = to_bytes(as_bytes(message.entry_list_delta())),
                     .entry_list_size = message.entry_list_size(),
                     .new_chunk_sizes = {message.new_chunk_sizes().begin(), message.new_chunk_sizes().end()}};
  require_valid(column_length(kWhat, message.codec_data()) <= limits::kGroups, kWhat);
  for (const std::string& bytes : message.codec_data())
    header.codec_data.push_back(to_bytes(as_bytes(bytes)));
  require_valid(
      header.entry_list_size <= limits::kEntryListSize && header.new_chunk_sizes.size() <= limits::kChunks,
      kWhat);
  for (const uint32_t size : header.new_chunk_sizes)
    require_valid(size > 0 && size <= limits::kChunkSize, kWhat);

  column_length(kWhat, message.run_starts(), message.run_lengths());
  uint64_t chunk_count = 0;
  for (int i = 0; i < message.run_starts_size(); ++i) {
    header.runs.push_back(run_within(message.run_starts(i), message.run_lengths(i),
                                     old_chunk_count + header.new_chunk_sizes.size()));
    chunk_count += message.run_lengths(i);
  }
  uint32_t made = 0;
  for (const auto& row : message.segments()) {
    if (row.chunk_count() > 0 || header.segments.empty() || !header.segments.back().rebuild)
      header.segments.push_back(decode_segment(message, row, made, old_chunk_count));
    PatchSegment& segment = header.segments.back();
    segment.data.push_back(decode_piece(message, row));
    if (segment.codec_data >= header.codec_data.size()) header.codec_data.resize(segment.codec_data + 1);
    made = segment.output.end();
  }
  require_valid(chunk_count <= limits::kChunks && (made == 0 || made == header.new_chunk_sizes.size()),
                kWhat);
  return header;
}

}  // namespace shoal
