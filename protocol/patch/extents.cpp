#include "protocol/patch/extents.h"

namespace shoal::patch {
namespace {

// `extents` ascend by their starts.
std::vector<Extent> joined(std::span<const Extent> extents) {
  std::vector<Extent> runs;
  for (const Extent& extent : extents) {
    if (runs.empty() || extent.offset > runs.back().end()) runs.push_back(extent);
    runs.back().size = std::max(runs.back().end(), extent.end()) - runs.back().offset;
  }
  return runs;
}

}  // namespace

std::vector<Extent> clip(std::span<const Extent> extents, Extent bounds) {
  std::vector<Extent> parts;
  for (const Extent& extent : from_offset(extents, bounds.offset)) {
    if (extent.offset >= bounds.end()) break;
    const uint64_t begin = std::max(extent.offset, bounds.offset);
    parts.push_back({begin, std::min(extent.end(), bounds.end()) - begin});
  }
  return parts;
}

OldParts split_old_release(const Job& job) {
  std::vector<Extent> copied;
  copied.reserve(job.unchanged.size());
  for (const Copy& copy : job.unchanged) copied.push_back({copy.old_offset, copy.size});
  std::sort(copied.begin(), copied.end(),
            [](const Extent& a, const Extent& b) { return a.offset < b.offset; });
  copied = joined(copied);
  std::vector<Extent> files;
  files.reserve(job.old_release.files.size());
  for (const FileSpan& file : job.old_release.files) files.push_back(file.extent);

  OldParts parts;
  for (const Extent& run : joined(files)) {
    uint64_t end = run.offset;
    for (const Extent& kept : clip(copied, run)) {
      if (kept.offset > end) parts.gone.push_back({end, kept.offset - end});
      parts.kept.push_back(kept);
      end = kept.end();
    }
    if (run.end() > end) parts.gone.push_back({end, run.end() - end});
  }
  return parts;
}

}  // namespace shoal::patch
