#include "protocol/limits.h"
#include "protocol/patch/blame.h"
#include "protocol/patch/changes.h"
#include "protocol/patch/codec.h"
#include "protocol/patch/pointer_coder.h"
#include "protocol/patch/relinker.h"

namespace shoal::patch {
namespace {

// Leaves no more matched bytes than the columns could hold if every one of them changed.
Script cut_short(Script script) {
  auto left = static_cast<uint32_t>(kMaxColumnsSize / 2);
  for (Match& match : script.matches) {
    match.size = std::min(match.size, left);
    left -= match.size;
  }
  std::erase_if(script.matches, [](const Match& match) { return match.size == 0; });
  return script;
}

// Turns scripts into segments. It keeps its buffers, so each thread owns one.
class SegmentWriter {
 public:
  SegmentWriter(const Job& job, std::span<const Relink> relinks, int level)
      : old_bytes_(job.old_release.bytes), wanted_(job.wanted), relinks_(relinks), writer_(level) {}

  Segment write(const Draft& draft, ByteView output) {
    Segment segment{draft.first_chunk, draft.chunk_count};
    if (!try_write(draft.script, output, segment) && !try_write(cut_short(draft.script), output, segment))
      try_write({}, output, segment);
    return segment;
  }

 private:
  // Fails if the segment would pass a limit. An empty script never does.
  bool try_write(const Script& script, ByteView output, Segment& segment) {
    scratch_.resize(output.size());
    segment.sources.clear();
    copy_matches(script.matches, old_bytes_, scratch_, &segment.sources);
    Columns columns;
    write_script(script, columns);
    encode_pointers(script, relinks_, output, scratch_, columns);
    encode_changes(script.matches, scratch_, output, columns);
    size_t columns_size = 0;
    for (const Bytes& column : columns) columns_size += column.size();
    if (columns_size > kMaxColumnsSize) return false;

    const Blame blame(wanted_.subspan(segment.first_chunk, segment.chunk_count), script.matches, scratch_,
                      output);
    std::copy(output.begin(), output.end(), scratch_.begin());
    convert_literal_code(script, relinks_, Addressing::absolute, scratch_);
    size_t literals = 0;
    for_each_literal_run(script.matches, output.size(), [&](size_t at, size_t size) {
      std::memmove(&scratch_[literals], &scratch_[at], size);
      literals += size;
    });
    segment.data.clear();
    writer_.write(ByteView(scratch_).first(literals), segment.data);
    const size_t literal_bytes = segment.data.size();
    for (const Bytes& column : columns) writer_.write(column, segment.data);
    segment.chunk_costs = blame.share(literal_bytes, segment.data.size() - literal_bytes);
    return segment.data.size() <= limits::kObjectSize;
  }

  const Stream& old_bytes_;
  std::span<const Extent> wanted_;
  std::span<const Relink> relinks_;
  ColumnWriter writer_;
  Bytes scratch_;
};

}  // namespace

Bytes encode(const Job& job, const std::function<void(Segment)>& emit) {
  if (job.wanted.empty()) return {};
  const Tuning tuning = tuning_for(job.effort, std::max(total_size(job.wanted), job.whole_patch_size));
  std::vector<Draft> drafts = plan_drafts(job, tuning);
  const OldParts old_parts = split_old_release(job);
  Relinker relinker(job, tuning, drafts, old_parts.gone);
  const PointerView old_view = relinker.old_view();
  const PointerView new_view = relinker.new_view();
  DraftMatcher matcher(job, tuning, old_view, new_view, old_parts.gone, old_parts.kept);
  const std::vector<Relink> relinks = relinker.finish(matcher);

  std::vector<std::optional<SegmentWriter>> writers(job.workers);
  job.parallel_for(drafts.size(), [&](size_t index, unsigned worker) {
    Draft draft = std::move(drafts[index]);
    if (!writers.at(worker)) writers[worker].emplace(job, relinks, tuning.zstd_level);
    const ByteView output = matcher.match(draft, worker);
    emit(writers[worker]->write(draft, output));
  });
  ColumnWriter writer(tuning.zstd_level);
  return write_relinks(relinks, writer);
}

}  // namespace shoal::patch
