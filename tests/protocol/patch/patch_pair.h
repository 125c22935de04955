// Two releases in memory, and the patch between them, made as a publisher would.
#pragma once

#include <algorithm>
#include <map>
#include <stdexcept>

#include "protocol/chunker.h"
#include "protocol/hash.h"
#include "protocol/patch/codec.h"

namespace shoal::testing {

using PatchFiles = std::map<std::string, Bytes>;

// Throws std::out_of_range, which no caller expects, on a read outside `readable`.
class MemoryStream : public patch::Stream {
 public:
  explicit MemoryStream(ByteView bytes) : MemoryStream(bytes, {{0, bytes.size()}}) {}
  MemoryStream(ByteView bytes, std::vector<Extent> readable)
      : bytes_(bytes), readable_(std::move(readable)) {}

  void read(uint64_t offset, MutableBytes to) const override {
    const auto holds = [&](const Extent& extent) {
      return offset >= extent.offset && offset <= extent.end() && to.size() <= extent.end() - offset;
    };
    if (std::none_of(readable_.begin(), readable_.end(), holds)) throw std::out_of_range("stray read");
    std::copy_n(bytes_.data() + offset, to.size(), to.data());
  }

 private:
  ByteView bytes_;
  std::vector<Extent> readable_;
};

class PatchPair {
 public:
  PatchPair(const PatchFiles& old_files, const PatchFiles& new_files, Effort effort = Effort::normal,
            unsigned workers = 1) {
    const std::vector<patch::FileSpan> old_spans = concatenate(old_files, old_bytes);
    const std::vector<patch::FileSpan> new_spans = concatenate(new_files, new_bytes);
    std::map<Hash, uint64_t> old_chunks;
    for (const Extent& chunk : cut(old_bytes, old_spans))
      old_chunks.emplace(id(old_bytes, chunk), chunk.offset);
    std::map<Hash, uint64_t> new_chunks;
    std::vector<patch::Copy> unchanged;
    for (const Extent& chunk : cut(new_bytes, new_spans)) {
      const Hash hash = id(new_bytes, chunk);
      if (old_chunks.contains(hash))
        unchanged.push_back({chunk.offset, old_chunks[hash], chunk.size});
      else if (new_chunks.emplace(hash, chunk.offset).second)
        wanted.push_back(chunk);
    }
    // Several workers take the tasks backwards, to show that neither the order nor the worker matters.
    const auto parallel_for = [&](size_t count, const std::function<void(size_t, unsigned)>& task) {
      for (size_t i = 0; i < count; ++i)
        task(workers > 1 ? count - 1 - i : i, static_cast<unsigned>(i % workers));
    };
    const MemoryStream old_stream(old_bytes);
    const MemoryStream new_stream(new_bytes);
    shared = patch::encode({{old_stream, old_bytes.size(), old_spans},
                            {new_stream, new_bytes.size(), new_spans},
                            wanted,
                            unchanged,
                            effort,
                            workers,
                            parallel_for},
                           [&](patch::Segment segment) { segments.push_back(std::move(segment)); });
    std::sort(segments.begin(), segments.end(),
              [](const auto& a, const auto& b) { return a.first_chunk < b.first_chunk; });
  }

  Bytes expected_output(const patch::Segment& segment) const {
    Bytes output;
    for (const Extent& chunk : std::span(wanted).subspan(segment.first_chunk, segment.chunk_count))
      append(output, ByteView(new_bytes).subspan(chunk.offset, chunk.size));
    return output;
  }

  // Whether the segments cover the wanted chunks once, and each decodes from its declared sources alone.
  bool round_trips() const {
    patch::Decoder decoder(shared, old_bytes.size());
    size_t next_chunk = 0;
    for (const patch::Segment& segment : segments) {
      const Bytes expected = expected_output(segment);
      Bytes output(expected.size());
      decoder.decode(segment.data, MemoryStream(old_bytes, segment.sources), output);
      const auto out_of_order = [](const Extent& a, const Extent& b) { return a.end() > b.offset; };
      if (std::adjacent_find(segment.sources.begin(), segment.sources.end(), out_of_order) !=
          segment.sources.end())
        return false;
      if (segment.first_chunk != next_chunk || output != expected) return false;
      next_chunk += segment.chunk_count;
    }
    return next_chunk == wanted.size();
  }

  size_t size() const {
    size_t total = shared.size();
    for (const patch::Segment& segment : segments) total += segment.data.size();
    return total;
  }

  Bytes old_bytes, new_bytes;
  std::vector<Extent> wanted;
  Bytes shared;
  std::vector<patch::Segment> segments;

 private:
  static std::vector<patch::FileSpan> concatenate(const PatchFiles& files, Bytes& stream) {
    std::vector<patch::FileSpan> spans;
    for (const auto& [path, bytes] : files) {
      spans.push_back({path, {stream.size(), bytes.size()}});
      append(stream, bytes);
    }
    return spans;
  }

  static std::vector<Extent> cut(ByteView stream, std::span<const patch::FileSpan> files) {
    std::vector<Extent> chunks;
    for (const patch::FileSpan& file : files)
      for (uint64_t at = file.extent.offset; at < file.extent.end(); at = chunks.back().end())
        chunks.push_back({at, first_cut(stream.subspan(at, file.extent.end() - at))});
    return chunks;
  }

  static Hash id(ByteView stream, Extent chunk) { return sha256(stream.subspan(chunk.offset, chunk.size)); }
};

}  // namespace shoal::testing
