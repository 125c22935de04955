#include "protocol/patch/draft.h"

#include <unordered_map>

#include "protocol/patch/cuts.h"

namespace shoal::patch {
namespace {

// Guesses where new bytes come from: the old file of the same path, or next to an unchanged neighbour.
class Hinter {
 public:
  explicit Hinter(const Job& job) : job_(job) {
    for (const FileSpan& file : job.old_release.files) old_files_.emplace(file.path, file.extent.offset);
  }

  // Of the hints for one place, the last counts most.
  void add_hints(const Run& run, std::vector<Hint>& hints) const {
    const uint64_t start = run.extent.offset;
    const auto files = job_.new_release.files;
    auto file = std::partition_point(files.begin(), files.end(),
                                     [&](const FileSpan& span) { return span.extent.end() <= start; });
    if (file != files.end() && file->extent.offset < start) add_file_hint(run, *file++, hints);

    const auto copies = job_.unchanged;
    const auto next = std::partition_point(copies.begin(), copies.end(),
                                           [&](const Copy& copy) { return copy.new_offset < start; });
    const auto add = [&](const Copy& copy) {
      hints.push_back({run.at, copy.old_offset + (start - copy.new_offset)});
    };
    if (next != copies.end()) add(*next);
    if (next != copies.begin()) add(*std::prev(next));

    for (; file != files.end() && file->extent.offset < run.extent.end(); ++file)
      add_file_hint(run, *file, hints);
  }

 private:
  void add_file_hint(const Run& run, const FileSpan& file, std::vector<Hint>& hints) const {
    const auto old_file = old_files_.find(file.path);
    if (old_file == old_files_.end()) return;
    const uint64_t begin = std::max(file.extent.offset, run.extent.offset);
    hints.push_back({run.at + (begin - run.extent.offset), old_file->second + (begin - file.extent.offset)});
  }

  const Job& job_;
  std::unordered_map<std::string_view, uint64_t> old_files_;
};

}  // namespace

ByteView Draft::read(const Stream& new_bytes, Bytes& buffer) const {
  buffer.resize(size + Target::kPadding);
  std::fill_n(&buffer[size], Target::kPadding, 0);
  for (const Run& run : runs) new_bytes.read(run.extent.offset, {&buffer[run.at], run.extent.size});
  return {buffer.data(), size};
}

std::vector<Draft> plan_drafts(const Job& job, const Tuning& tuning) {
  const Hinter hinter(job);
  std::vector<Draft> drafts;
  size_t first = 0;
  for (const size_t count : cut_into_segments(job, tuning)) {
    Draft draft{.first_chunk = first, .chunk_count = count};
    for (const Extent& chunk : job.wanted.subspan(first, count)) {
      if (draft.runs.empty() || draft.runs.back().extent.end() != chunk.offset)
        draft.runs.push_back({{chunk.offset, 0}, static_cast<uint32_t>(draft.size)});
      draft.runs.back().extent.size += chunk.size;
      draft.size += chunk.size;
    }
    for (const Run& run : draft.runs) hinter.add_hints(run, draft.hints);
    drafts.push_back(std::move(draft));
    first += count;
  }
  return drafts;
}

DraftMatcher::DraftMatcher(const Job& job, const Tuning& tuning, const PointerView& old_view,
                           const PointerView& new_view, std::span<const Extent> likely,
                           std::span<const Extent> unlikely)
    : old_view_(old_view),
      new_view_(new_view),
      old_size_(job.old_release.size),
      breadth_(tuning.breadth),
      index_(old_view, likely, unlikely, tuning, job.parallel_for),
      workers_(job.workers) {}

ByteView DraftMatcher::match(Draft& draft, unsigned worker) {
  Worker& own = workers_.at(worker);
  const ByteView output = draft.read(new_view_.plain(), own.plain);
  if (draft.is_matched) return output;
  if (!own.matcher) own.matcher.emplace(old_view_, old_size_, index_, breadth_);
  const bool is_viewed = std::any_of(draft.runs.begin(), draft.runs.end(),
                                     [&](const Run& run) { return new_view_.rewrites(run.extent); });
  const ByteView viewed = is_viewed ? draft.read(new_view_, own.viewed) : output;
  draft.script.matches = own.matcher->find_matches({draft.size, output.data(), viewed.data(), draft.hints});
  draft.is_matched = true;
  return output;
}

}  // namespace shoal::patch
