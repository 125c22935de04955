#include "engine/sync/patcher.h"

#include "engine/runtime/parallel.h"

namespace shoal {
namespace {

// Decoding a segment takes up to 60 MiB, and two at once outrun most disks.
constexpr unsigned kSegmentsAtOnce = 2;

// Grows without clearing what it has, since every use fills it.
MutableBytes sized(Bytes& buffer, uint64_t size) {
  if (buffer.size() < size) {
    buffer = {};
    buffer.resize(size);
  }
  return MutableBytes(buffer).first(size);
}

}  // namespace

Patcher::Patcher(Context& context, PatchChain& chain, Stage& stage, LocalSupply& supply)
    : context_(context),
      chain_(chain),
      stage_(stage),
      supply_(supply),
      status_(chain.segments().size(), Status::usable),
      positions_(chain.pool().size() - chain.first_new_chunk(), kNowhere) {
  for (uint32_t position = 0; position < chain.target_chunks().size(); ++position) {
    const uint32_t chunk = chain.target_chunks()[position];
    if (chunk >= chain.first_new_chunk() && position_of(chunk) == kNowhere && stage.holds(position))
      position_of(chunk) = position;
  }
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    const ChunkRun output = chain.segments()[segment].output;
    ChunkPlace scratch{supply.files().add(scratch_path(segment)), 0};
    for (uint32_t chunk = output.first; chunk < output.end(); ++chunk) {
      const bool is_staged = position_of(chunk) != kNowhere;
      places_.push_back(is_staged ? supply.staged_place(position_of(chunk)) : scratch);
      if (!is_staged) scratch.offset += chain.pool()[chunk].size;
    }
  }
}

size_t Patcher::maker_of(uint32_t chunk) const {
  const auto segments = chain_.segments();
  return static_cast<size_t>(
      std::ranges::partition_point(
          segments, [&](const PatchChain::Segment& segment) { return segment.output.end() <= chunk; }) -
      segments.begin());
}

std::span<const Chunk> Patcher::outputs(size_t segment) const {
  const ChunkRun output = chain_.segments()[segment].output;
  return chain_.pool().subspan(output.first, output.count);
}

Path Patcher::scratch_path(size_t segment) const {
  return stage_.folder() / fmt::format("{}.patched", segment);
}

void Patcher::accept_output(size_t segment, ByteView output) {
  const PatchChain::Segment& described = chain_.segments()[segment];
  std::vector<Chunk> made;
  for (const Chunk& chunk : outputs(segment)) {
    made.push_back({sha256(output.first(chunk.size)), chunk.size});
    output = output.subspan(chunk.size);
  }
  check_hash(as_bytes(made), described.output_id);
  for (uint32_t i = 0; i < made.size(); ++i) {
    if (chain_.is_known(described.output.first + i) && outputs(segment)[i] != made[i]) {
      fail(ErrorCode::damaged, "the patch contradicts its release");
    }
  }
  for (uint32_t i = 0; i < made.size(); ++i) chain_.learn(described.output.first + i, made[i].id);
}

void Patcher::recover() {
  std::vector<Bytes> buffers(kSegmentsAtOnce);
  const auto check = [&](size_t segment, unsigned worker) {
    if (!chain_.segments()[segment].has_data()) return;
    const ChunkRun run = chain_.segments()[segment].output;
    PlacedStream stream(supply_.files());
    uint64_t size = 0;
    for (uint32_t chunk = run.first; chunk < run.end(); size += chain_.pool()[chunk++].size) {
      stream.add({size, chain_.pool()[chunk].size}, places_[chunk - chain_.first_new_chunk()]);
    }
    const MutableBytes output = sized(buffers[worker], size);
    if (catch_error(ErrorCode::damaged, [&] {
          stream.read(0, output);
          accept_output(segment, output);
        })) {
      return;
    }
    status_[segment] = Status::applied;
    for (uint32_t chunk = run.first; chunk < run.end(); ++chunk) {
      if (position_of(chunk) != kNowhere) stage_.mark_present(position_of(chunk));
    }
  };
  parallel_for(context_, status_.size(), check, kSegmentsAtOnce);
}

void Patcher::choose() {
  const auto segments = chain_.segments();
  const auto is_here = [&](uint32_t chunk) {
    return chain_.is_known(chunk) && supply_.find(chain_.pool()[chunk].id);
  };
  for (size_t segment = 0; segment < segments.size(); ++segment) {
    if (status_[segment] == Status::applied) continue;
    const bool usable =
        segments[segment].has_data() &&
        std::ranges::all_of(segments[segment].sources, [&](const PatchChain::SourceChunk& source) {
          return is_here(source.chunk) || (source.chunk >= chain_.first_new_chunk() &&
                                           status_[maker_of(source.chunk)] != Status::unusable);
        });
    status_[segment] = usable ? Status::usable : Status::unusable;
  }

  std::vector<bool> needed(positions_.size());
  for (uint32_t i = 0; i < needed.size(); ++i) {
    needed[i] = positions_[i] != kNowhere && stage_.missing_copies(positions_[i]) > 0 &&
                !is_here(chain_.first_new_chunk() + i);
  }
  for (size_t segment = segments.size(); segment-- > 0;) {
    const auto first = needed.begin() + (segments[segment].output.first - chain_.first_new_chunk());
    if (status_[segment] != Status::usable ||
        std::count(first, first + segments[segment].output.count, true) == 0)
      continue;
    status_[segment] = Status::chosen;
    for (const PatchChain::SourceChunk& source : segments[segment].sources) {
      if (source.chunk >= chain_.first_new_chunk() && !is_here(source.chunk))
        needed[source.chunk - chain_.first_new_chunk()] = true;
    }
  }
}

uint64_t Patcher::download_size() const {
  uint64_t size = 0;
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    if (status_[segment] == Status::chosen) size += chain_.segments()[segment].data.extent.size;
  }
  return size;
}

uint64_t Patcher::scratch_size() const {
  uint64_t size = 0;
  for (uint32_t chunk = chain_.first_new_chunk(); chunk < chain_.pool().size(); ++chunk) {
    if (position_of(chunk) == kNowhere && status_[maker_of(chunk)] == Status::chosen)
      size += chain_.pool()[chunk].size;
  }
  return size;
}

std::vector<size_t> Patcher::chosen_hops() const {
  std::vector<size_t> hops;
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    const size_t hop = chain_.segments()[segment].hop;
    if (status_[segment] == Status::chosen && (hops.empty() || hops.back() != hop)) hops.push_back(hop);
  }
  return hops;
}

std::unordered_set<Hash> Patcher::promised() const {
  std::unordered_set<Hash> ids;
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    if (status_[segment] != Status::chosen) continue;
    for (const Chunk& chunk : outputs(segment)) ids.insert(chunk.id);
  }
  return ids;
}

bool Patcher::completes_ids() const {
  return std::ranges::all_of(chain_.target_chunks(), [&](uint32_t chunk) {
    return chain_.is_known(chunk) || status_[maker_of(chunk)] == Status::chosen;
  });
}

std::optional<PlacedStream> Patcher::old_bytes(size_t segment) {
  PlacedStream stream(supply_.files());
  for (const auto& [offset, chunk] : chain_.segments()[segment].sources) {
    const bool was_made = chunk >= chain_.first_new_chunk() && status_[maker_of(chunk)] == Status::applied;
    const auto place =
        was_made ? places_[chunk - chain_.first_new_chunk()] : supply_.find(chain_.pool()[chunk].id);
    if (!place) return std::nullopt;
    stream.add({offset, chain_.pool()[chunk].size}, *place);
  }
  return stream;
}

void Patcher::store(size_t segment, ByteView output) {
  const ChunkRun run = chain_.segments()[segment].output;
  std::vector<StagePiece> pieces;
  std::unique_ptr<File> scratch;
  for (uint32_t chunk = run.first; chunk < run.end(); ++chunk) {
    const ByteView bytes = output.first(chain_.pool()[chunk].size);
    output = output.subspan(bytes.size());
    if (position_of(chunk) != kNowhere) {
      pieces.push_back({position_of(chunk), bytes});
      continue;
    }
    if (!scratch) scratch = context_.fs.open(scratch_path(segment), OpenMode::create, Permissions::plain);
    scratch->write(places_[chunk - chain_.first_new_chunk()].offset, bytes);
  }
  stage_.write(pieces, [&] { context_.check_cancelled(); });
}

void Patcher::apply_hop(const ReadSegments& read, size_t hop, std::span<const size_t> segments) {
  const auto leave_out = [&](size_t segment, std::string_view reason) {
    context_.log(LogLevel::step, "patch segment left out object={} reason={}",
                 chain_.segments()[segment].data.object.id.hex(), reason);
  };
  std::vector<size_t> tried;
  std::vector<PlacedStream> streams;
  std::vector<Part> parts;
  for (const size_t segment : segments) {
    auto stream = old_bytes(segment);
    if (!stream) {
      leave_out(segment, "a segment before it failed");
      continue;
    }
    tried.push_back(segment);
    streams.push_back(std::move(*stream));
    parts.push_back(chain_.segments()[segment].data);
  }

  // Any of the source's threads may take a segment, so working memory is lent rather than kept for each.
  struct Workspace {
    std::optional<patch::Decoder> decoder;
    Bytes output;
  };
  std::vector<Workspace> idle;
  std::mutex mutex;
  const auto accept = [&](size_t index, ByteView data, unsigned) {
    const size_t segment = tried[index];
    Bytes opened;
    data = chain_.keys().open(data, opened);
    check_hash(data, chain_.segments()[segment].data_id);
    Workspace space;
    if (const std::lock_guard lock(mutex); !idle.empty()) {
      space = std::move(idle.back());
      idle.pop_back();
    }
    const MutableBytes output = sized(space.output, total_size(outputs(segment)));
    // The data is as signed, so a failure from here on is no fault of the mirror's.
    const auto error = catch_error(ErrorCode::damaged, [&] {
      patch::Decoder& decoder =
          space.decoder ? *space.decoder
                        : space.decoder.emplace(chain_.hops()[hop].codec_data, chain_.hops()[hop].old_size);
      decoder.decode(data, streams[index], output);
      accept_output(segment, output);
    });
    if (error) {
      leave_out(segment, error->what());
    } else {
      store(segment, output);
      status_[segment] = Status::applied;
    }
    const std::lock_guard lock(mutex);
    idle.push_back(std::move(space));
  };
  read(hop, parts, accept,
       {.max_workers = kSegmentsAtOnce,
        .on_unusable = [&](size_t index) { leave_out(tried[index], "no source has it"); },
        .counts_as_progress = true});
}

void Patcher::apply(const ReadSegments& read) {
  context_.progress.begin(Phase::patching, download_size());
  for (const size_t hop : chosen_hops()) {
    std::vector<size_t> segments;
    for (size_t segment = 0; segment < status_.size(); ++segment) {
      if (status_[segment] == Status::chosen && chain_.segments()[segment].hop == hop)
        segments.push_back(segment);
    }
    apply_hop(read, hop, segments);
  }
}

}  // namespace shoal
