#include "engine/sync/patcher.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "engine/local/scratch_file.h"
#include "engine/runtime/parallel.h"
#include "protocol/container/rebuild.h"
#include "store/files.h"

namespace shoal {
namespace {

// A segment's files in the stage.
constexpr std::string_view kUnplaced = "patched";
constexpr std::string_view kSpool = "rebuild";
constexpr std::string_view kInflated = "inflated";
constexpr std::string_view kRebuilt = "rebuilt";

// Grows without clearing what it has, since every use fills it.
MutableBytes sized(Bytes& buffer, uint64_t size) {
  if (buffer.size() < size) {
    buffer = {};
    buffer.resize(size);
  }
  return MutableBytes(buffer).first(size);
}

container::Demands demands_of(const PatchChain& chain, size_t segment) {
  return chain.segments()[segment].rebuild.value_or(container::Demands());
}

}  // namespace

Patcher::Patcher(Context& context, PatchChain& chain, Stage& stage, LocalSupply& supply,
                 RebuildPolicy& policy)
    : context_(context),
      chain_(chain),
      stage_(stage),
      supply_(supply),
      policy_(policy),
      status_(chain.segments().size(), Status::usable),
      positions_(chain.pool().size() - chain.first_new_chunk(), kNowhere) {
  for (uint32_t position = 0; position < chain.target_chunks().size(); ++position) {
    const uint32_t chunk = chain.target_chunks()[position];
    if (chunk >= chain.first_new_chunk() && position_of(chunk) == kNowhere && stage.holds(position))
      position_of(chunk) = position;
  }
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    const ChunkRun output = chain.segments()[segment].output;
    spooled_.emplace_back(chain.segments()[segment].data.size());
    ChunkPlace scratch{supply.files().add(scratch_path(segment, kUnplaced)), 0};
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

Path Patcher::scratch_path(size_t segment, std::string_view kind) const {
  return stage_.folder() / fmt::format("{}.{}", segment, kind);
}

void Patcher::read_output(size_t segment, const patch::Stream& output, const UseChunks& use) const {
  constexpr uint64_t kBatchSize = 2 * kMiB;
  const ChunkRun whole = chain_.segments()[segment].output;
  Bytes buffer;
  uint64_t offset = 0;
  for (ChunkRun run{whole.first, 0}; run.first < whole.end(); run = {run.end(), 0}) {
    uint64_t size = 0;
    for (; run.end() < whole.end() && size < kBatchSize; ++run.count) size += chain_.pool()[run.end()].size;
    context_.check_cancelled();
    const MutableBytes bytes = sized(buffer, size);
    output.read(offset, bytes);
    use(run, bytes);
    offset += size;
  }
}

void Patcher::hash_chunks(ChunkRun run, ByteView bytes, std::vector<Chunk>& made) const {
  for (const Chunk& chunk : chunks_of(run)) {
    made.push_back({sha256(bytes.first(chunk.size)), chunk.size});
    bytes = bytes.subspan(chunk.size);
  }
}

void Patcher::accept_output(size_t segment, const patch::Stream& output) {
  std::vector<Chunk> made;
  read_output(segment, output, [&](ChunkRun run, ByteView bytes) { hash_chunks(run, bytes, made); });
  accept_chunks(segment, made);
}

void Patcher::accept_chunks(size_t segment, std::span<const Chunk> made) {
  const PatchChain::Segment& described = chain_.segments()[segment];
  check_hash(as_bytes(made), described.output_id);
  for (uint32_t i = 0; i < made.size(); ++i) {
    if (chain_.is_known(described.output.first + i) && outputs(segment)[i] != made[i]) {
      fail(ErrorCode::damaged, "the patch contradicts its release");
    }
  }
  for (uint32_t i = 0; i < made.size(); ++i) chain_.learn(described.output.first + i, made[i].id);
}

void Patcher::recover_spool(size_t segment) {
  const Path path = scratch_path(segment, kSpool);
  if (context_.fs.info(path).type != FileType::file) return;
  const auto spool = open_for_reading(context_.fs, path);
  const std::span<const PatchPiece> pieces = chain_.segments()[segment].data;
  Bytes buffer;
  uint64_t place = 0;
  for (size_t i = 0; i < pieces.size(); place += pieces[i++].part.extent.size) {
    context_.check_cancelled();
    const uint64_t stored = pieces[i].part.extent.size;
    const MutableBytes bytes = sized(buffer, stored);
    const size_t count = spool->read(place, bytes);
    // The spool holds it without its seal, if it had one.
    for (const uint64_t size : {stored, stored - std::min<uint64_t>(stored, kSealOverhead)}) {
      if (size > count || sha256(bytes.first(size)) != pieces[i].id) continue;
      spooled_[segment][i] = {place, size};
      break;
    }
  }
}

void Patcher::recover() {
  const auto check = [&](size_t segment, unsigned) {
    if (!chain_.segments()[segment].has_data()) return;
    const ChunkRun run = chain_.segments()[segment].output;
    PlacedStream stream(supply_.files());
    uint64_t size = 0;
    for (uint32_t chunk = run.first; chunk < run.end(); size += chain_.pool()[chunk++].size) {
      stream.add({size, chain_.pool()[chunk].size}, places_[chunk - chain_.first_new_chunk()]);
    }
    if (catch_error(ErrorCode::damaged, [&] { accept_output(segment, stream); }))
      return recover_spool(segment);
    status_[segment] = Status::applied;
    for (uint32_t chunk = run.first; chunk < run.end(); ++chunk) {
      if (position_of(chunk) != kNowhere) stage_.mark_present(position_of(chunk));
    }
  };
  parallel_for(context_, status_.size(), check, std::max(context_.patch_workers(), 1U));

  for (const std::string& name : context_.fs.list(stage_.folder())) {
    if (!name.ends_with(kInflated) && !name.ends_with(kRebuilt)) continue;
    leftover_size_ += context_.fs.info(leftovers_.emplace_back(stage_.folder() / to_path(name))).size;
  }
}

std::vector<size_t> Patcher::chosen_rebuilds() const {
  std::vector<size_t> rebuilds;
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    if (status_[segment] == Status::chosen && chain_.segments()[segment].rebuild) rebuilds.push_back(segment);
  }
  return rebuilds;
}

unsigned Patcher::workers_for(std::span<const size_t> rebuilds) const {
  uint64_t memory = 0;
  for (const size_t segment : rebuilds) memory = std::max(memory, demands_of(chain_, segment).memory);
  return std::max(policy_.workers_for(memory), 1U);
}

// Hops follow each other, and one rebuild uses one core.
double Patcher::rebuild_seconds() const {
  std::map<size_t, std::vector<size_t>> by_hop;
  for (const size_t segment : chosen_rebuilds()) by_hop[chain_.segments()[segment].hop].push_back(segment);
  double seconds = 0;
  for (const auto& [hop, rebuilds] : by_hop) {
    double total = 0;
    double longest = 0;
    for (const size_t segment : rebuilds) {
      const double own = demands_of(chain_, segment).milliseconds / 1000.0;
      total += own;
      longest = std::max(longest, own);
    }
    seconds += std::max(longest, total / workers_for(rebuilds));
  }
  return seconds;
}

// The chosen segments, and the wanted new chunks that they do not make.
uint64_t Patcher::patched_or_downloaded() const {
  uint64_t size = download_size();
  for (uint32_t chunk = chain_.first_new_chunk(); chunk < chain_.pool().size(); ++chunk) {
    if (position_of(chunk) != kNowhere && status_[maker_of(chunk)] != Status::chosen &&
        stage_.missing_copies(position_of(chunk)) > 0)
      size += chain_.pool()[chunk].size;
  }
  return size;
}

void Patcher::choose() {
  choose_segments(may_rebuild_);
  if (chosen_rebuilds().empty()) return;
  const double seconds = rebuild_seconds();
  const uint64_t least = patched_or_downloaded();
  choose_segments(false);
  const uint64_t extra = std::max(patched_or_downloaded(), least) - least;
  may_rebuild_ = !policy_.prefers_download(seconds, least, extra);
  context_.log(LogLevel::step, "rebuilds {} seconds={:.1f} saving={}", may_rebuild_ ? "chosen" : "left out",
               seconds, extra);
  if (may_rebuild_) choose_segments(true);
}

bool Patcher::forgo_rebuilds() {
  may_rebuild_ = false;
  return !chosen_rebuilds().empty();
}

void Patcher::choose_segments(bool with_rebuilds) {
  const auto segments = chain_.segments();
  const auto is_here = [&](uint32_t chunk) {
    return chain_.is_known(chunk) && supply_.find(chain_.pool()[chunk].id);
  };
  for (size_t segment = 0; segment < segments.size(); ++segment) {
    if (status_[segment] == Status::applied) continue;
    const std::optional<container::Demands>& demands = segments[segment].rebuild;
    const bool usable =
        segments[segment].has_data() && (!demands || (with_rebuilds && policy_.can_meet(*demands))) &&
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

uint64_t Patcher::lacking_data(size_t segment) const {
  uint64_t size = 0;
  for (size_t i = 0; i < spooled_[segment].size(); ++i) {
    if (spooled_[segment][i].size == 0) size += chain_.segments()[segment].data[i].part.extent.size;
  }
  return size;
}

uint64_t Patcher::download_size() const {
  uint64_t size = 0;
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    if (status_[segment] == Status::chosen) size += lacking_data(segment);
  }
  return size;
}

uint64_t Patcher::scratch_size() const {
  uint64_t size = 0;
  for (uint32_t chunk = chain_.first_new_chunk(); chunk < chain_.pool().size(); ++chunk) {
    if (position_of(chunk) == kNowhere && status_[maker_of(chunk)] == Status::chosen)
      size += chain_.pool()[chunk].size;
  }
  const std::vector<size_t> rebuilds = chosen_rebuilds();
  std::vector<uint64_t> working;
  working.reserve(rebuilds.size());
  for (const size_t segment : rebuilds) {
    size += lacking_data(segment);
    working.push_back(demands_of(chain_, segment).inflated_size + total_size(outputs(segment)));
  }
  std::ranges::sort(working, std::greater());
  working.resize(std::min<size_t>(working.size(), workers_for(rebuilds)));
  for (const uint64_t bytes : working) size += bytes;
  return size - std::min(size, leftover_size_);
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

void Patcher::store(size_t segment, ChunkRun run, ByteView output) {
  std::vector<StagePiece> pieces;
  std::unique_ptr<File> scratch;
  for (uint32_t chunk = run.first; chunk < run.end(); ++chunk) {
    const ByteView bytes = output.first(chain_.pool()[chunk].size);
    output = output.subspan(bytes.size());
    if (position_of(chunk) != kNowhere) {
      pieces.push_back({position_of(chunk), bytes});
      continue;
    }
    if (!scratch)
      scratch = context_.fs.open(scratch_path(segment, kUnplaced), OpenMode::create, Permissions::plain);
    scratch->write(places_[chunk - chain_.first_new_chunk()].offset, bytes);
  }
  stage_.write(pieces, [&] { context_.check_cancelled(); });
}

void Patcher::leave_out(size_t segment, std::string_view reason) const {
  context_.log(LogLevel::step, "patch segment left out object={} reason={}",
               chain_.segments()[segment].data.front().part.object.id.hex(), reason);
}

// Applies the deltas as they arrive. A rebuild would hold up the network, so its data goes to a spool.
void Patcher::download(const ReadSegments& read, size_t hop, std::span<Job> jobs) {
  struct Awaited {
    size_t job;
    size_t piece;
    uint64_t place;  // in a spool
  };
  std::vector<Part> parts;
  std::vector<Awaited> awaited;
  for (size_t job = 0; job < jobs.size(); ++job) {
    uint64_t place = 0;
    const std::span<const PatchPiece> pieces = chain_.segments()[jobs[job].segment].data;
    for (size_t piece = 0; piece < pieces.size(); place += pieces[piece++].part.extent.size) {
      if (spooled_[jobs[job].segment][piece].size > 0) continue;
      parts.push_back(pieces[piece].part);
      awaited.push_back({job, piece, place});
    }
  }
  if (parts.empty()) return;

  // Any of the source's threads may take a segment, so working memory is lent rather than kept for each.
  struct Workspace {
    std::optional<patch::Decoder> decoder;
    uint32_t codec_data = 0;
    Bytes output;
  };
  std::vector<Workspace> idle;
  std::mutex mutex;
  const auto decode = [&](const Job& job, ByteView data) {
    const PatchChain::Segment& segment = chain_.segments()[job.segment];
    Workspace space;
    if (const std::lock_guard lock(mutex); !idle.empty()) {
      space = std::move(idle.back());
      idle.pop_back();
    }
    if (std::exchange(space.codec_data, segment.codec_data) != segment.codec_data) space.decoder.reset();
    const MutableBytes output = sized(space.output, total_size(outputs(job.segment)));
    // The data is as signed, so a failure from here on is no fault of the mirror's.
    const auto error = catch_error(ErrorCode::damaged, [&] {
      const PatchChain::Hop& patch = chain_.hops()[hop];
      (space.decoder ? *space.decoder
                     : space.decoder.emplace(patch.codec_data[segment.codec_data], patch.old_size))
          .decode(data, job.old_bytes, output);
      std::vector<Chunk> made;
      hash_chunks(segment.output, output, made);
      accept_chunks(job.segment, made);
    });
    if (error) {
      leave_out(job.segment, error->what());
    } else {
      store(job.segment, segment.output, output);
      status_[job.segment] = Status::applied;
    }
    const std::lock_guard lock(mutex);
    idle.push_back(std::move(space));
  };
  const auto accept = [&](size_t index, ByteView data, unsigned) {
    const Job& job = jobs[awaited[index].job];
    Bytes opened;
    data = chain_.keys().open(data, opened);
    check_hash(data, chain_.segments()[job.segment].data[awaited[index].piece].id);
    if (!chain_.segments()[job.segment].rebuild) return decode(job, data);
    const Extent extent{awaited[index].place, data.size()};
    const std::lock_guard lock(mutex);
    context_.fs.open(scratch_path(job.segment, kSpool), OpenMode::create, Permissions::plain)
        ->write(extent.offset, data);
    spooled_[job.segment][awaited[index].piece] = extent;
  };
  read(hop, parts, accept,
       {.max_workers = std::max(context_.patch_workers(), 1U),
        .on_unusable = [&](size_t index) { leave_out(jobs[awaited[index].job].segment, "no source has it"); },
        .counts_as_progress = true});
}

void Patcher::rebuild(const Job& job) {
  const size_t segment = job.segment;
  // A seal makes a piece larger than its bytes, so there may be gaps between them.
  FileTable files(context_.fs);
  const uint32_t spool = files.add(scratch_path(segment, kSpool));
  PlacedStream pieces(files);
  uint64_t size = 0;
  for (const Extent& piece : spooled_[segment]) {
    pieces.add({size, piece.size}, {spool, piece.offset});
    size += piece.size;
  }

  ScratchFile inflated(context_, scratch_path(segment, kInflated));
  ScratchFile output(context_, scratch_path(segment, kRebuilt));
  const uint64_t output_size = total_size(outputs(segment));
  const auto error = catch_error(ErrorCode::damaged, [&] {
    const container::Demands demands = demands_of(chain_, segment);
    if (!policy_.can_meet(demands)) fail(ErrorCode::damaged, "its codec has failed before");
    container::Input data = container::input_from(pieces, {0, size});
    try {
      container::rebuild(data, job.old_bytes, demands, inflated, [&](ByteView bytes) {
        // The surplus is dropped rather than refused, so that the rebuild gets to name a wrong codec.
        bytes = bytes.first(std::min<uint64_t>(bytes.size(), output_size - output.size()));
        output.append(bytes);
        context_.progress.done += bytes.size();
      });
    } catch (const container::CodecMismatch& mismatch) {
      context_.log(LogLevel::warning, "{}, so files that need it are downloaded instead", mismatch.what());
      policy_.note_mismatch(mismatch.codec);
      throw;
    }
    if (output.size() < output_size) fail(ErrorCode::damaged, "it makes too few bytes");
    accept_output(segment, output);
  });
  inflated.discard();
  if (error) {
    leave_out(segment, error->what());
  } else {
    read_output(segment, output, [&](ChunkRun run, ByteView bytes) { store(segment, run, bytes); });
    status_[segment] = Status::applied;
  }
  output.discard();
}

void Patcher::apply_hop(const ReadSegments& read, size_t hop) {
  std::vector<Job> jobs;
  for (size_t segment = 0; segment < status_.size(); ++segment) {
    if (status_[segment] != Status::chosen || chain_.segments()[segment].hop != hop) continue;
    if (auto stream = old_bytes(segment)) {
      jobs.push_back({segment, std::move(*stream)});
    } else {
      leave_out(segment, "a segment before it failed");
    }
  }
  download(read, hop, jobs);

  std::vector<Job*> whole;
  for (Job& job : jobs) {
    if (lacking_data(job.segment) == 0) whole.push_back(&job);
  }
  std::ranges::stable_sort(whole, std::greater(),
                           [&](const Job* job) { return demands_of(chain_, job->segment).milliseconds; });
  parallel_for(
      context_, whole.size(), [&](size_t index, unsigned) { rebuild(*whole[index]); },
      workers_for(chosen_rebuilds()));
  for (const Job& job : jobs) {
    if (chain_.segments()[job.segment].rebuild) context_.fs.remove(scratch_path(job.segment, kSpool));
  }
}

void Patcher::apply(const ReadSegments& read) {
  for (const Path& path : leftovers_) context_.fs.remove(path);
  uint64_t work = download_size();
  for (const size_t segment : chosen_rebuilds()) work += total_size(outputs(segment));
  context_.progress.begin(Phase::patching, work);
  for (const size_t hop : chosen_hops()) apply_hop(read, hop);
}

}  // namespace shoal
