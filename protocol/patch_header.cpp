#include "protocol/patch_header.h"

#include <unordered_map>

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

PatchSegment decode_segment(const wire::PatchHeader& header, const wire::PatchHeader::Segment& message,
                            uint32_t first_chunk, size_t old_chunk_count) {
  require_valid(
      message.object() < column_length(kWhat, header.objects()) && message.source_runs_size() % 2 == 0,
      kWhat);
  PatchSegment segment{.data = {from_wire(header.objects(static_cast<int>(message.object()))),
                                {message.offset(), message.size()}},
                       .data_id = Hash::from_raw(message.data_id()),
                       .output = run_within(first_chunk, message.chunk_count(),
                                            column_length(kWhat, header.new_chunk_sizes())),
                       .output_id = Hash::from_raw(message.output_id())};
  uint64_t output_size = 0;
  for (uint32_t chunk = first_chunk; chunk < segment.output.end(); ++chunk) {
    output_size += header.new_chunk_sizes(static_cast<int>(chunk));
  }
  require_valid(message.size() > 0 && segment.data.extent.end() <= segment.data.object.size &&
                    output_size <= patch::kMaxSegmentOutput,
                kWhat);
  for (int i = 0; i < message.source_runs_size(); i += 2) {
    const uint64_t after_last = segment.sources.empty() ? 0 : segment.sources.back().end();
    segment.sources.push_back(
        run_within(after_last + message.source_runs(i), message.source_runs(i + 1), old_chunk_count));
  }
  return segment;
}

}  // namespace

ManifestDifference compare_manifests(const Manifest& old_manifest, const Manifest& new_manifest) {
  const std::vector<Chunk>& old_chunks = old_manifest.chunks;
  std::unordered_map<Hash, uint32_t> positions;
  for (uint32_t i = 0; i < old_chunks.size(); ++i) positions.emplace(old_chunks[i].id, i);

  ManifestDifference difference;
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
  message.set_codec_data(std::string(as_text(header.codec_data)));

  std::unordered_map<Hash, uint32_t> object_rows;
  for (const PatchSegment& segment : header.segments) {
    const auto [object, is_new] = object_rows.try_emplace(segment.data.object.id, object_rows.size());
    if (is_new) to_wire(segment.data.object, message.add_objects());
    auto* row = message.add_segments();
    row->set_object(object->second);
    row->set_offset(static_cast<uint32_t>(segment.data.extent.offset));
    row->set_size(static_cast<uint32_t>(segment.data.extent.size));
    row->set_data_id(segment.data_id.raw());
    row->set_chunk_count(segment.output.count);
    row->set_output_id(segment.output_id.raw());
    uint32_t after_last = 0;
    for (const ChunkRun& run : segment.sources) {
      row->add_source_runs(run.first - after_last);
      row->add_source_runs(run.count);
      after_last = run.end();
    }
  }
  return serialize(message);
}

PatchHeader decode_patch_header(ByteView bytes, size_t old_chunk_count) {
  const auto message = parse_message<wire::PatchHeader>(bytes, kWhat);
  PatchHeader header{.entry_list_delta = to_bytes(as_bytes(message.entry_list_delta())),
                     .entry_list_size = message.entry_list_size(),
                     .new_chunk_sizes = {message.new_chunk_sizes().begin(), message.new_chunk_sizes().end()},
                     .codec_data = to_bytes(as_bytes(message.codec_data()))};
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
  for (const auto& segment : message.segments()) {
    header.segments.push_back(decode_segment(message, segment, made, old_chunk_count));
    made = header.segments.back().output.end();
  }
  require_valid(chunk_count <= limits::kChunks && (made == 0 || made == header.new_chunk_sizes.size()),
                kWhat);
  return header;
}

}  // namespace shoal
