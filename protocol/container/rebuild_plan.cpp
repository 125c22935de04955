#include "protocol/container/rebuild_plan.h"

#include <algorithm>
#include <utility>

namespace shoal::container {
namespace {

// A rebuild ends at the first chance after any of these. Larger ones share more and run on fewer cores.
constexpr uint64_t kUsualPatchedSize = 32 * kMiB;
constexpr uint64_t kUsualInflatedSize = 48 * kMiB;
constexpr double kUsualSeconds = 2;
constexpr size_t kUsualItems = kMaxRecipeItems / 4;
// Two rebuilds may both patch and compress this much of a stream that begins in the chunk before their cut.
constexpr uint64_t kLargestSharedHead = 2 * kMiB;

class Planner {
 public:
  explicit Planner(const Opening& opening) : opening_(opening) {}

  // `streams` are those that touch the chunk.
  void add(size_t index, Extent chunk, std::span<const OpenStream> streams) {
    if (is_full() && can_cut_before(streams.front())) close();
    plan_.chunks.push_back(index);
    uint64_t at = chunk.offset;
    for (const OpenStream& stream : streams) {
      const uint64_t begin = std::max(at, stream.place.stored.offset);
      add_between({at, begin - at});
      at = std::min(chunk.end(), stream.place.stored.end());
      add_part(stream, {begin - stream.place.stored.offset, at - begin});
    }
    add_between({at, chunk.end() - at});
  }

  std::vector<RebuildPlan> finish() {
    if (!plan_.chunks.empty()) close();
    return std::move(plans_);
  }

 private:
  bool is_full() const {
    return plan_.patched_size >= kUsualPatchedSize || plan_.inflated_size >= kUsualInflatedSize ||
           seconds_ >= kUsualSeconds || std::max(plan_.steps.size(), plan_.donors.size()) >= kUsualItems;
  }

  bool can_cut_before(const OpenStream& next) const {
    const PlannedStep& last = plan_.steps.back();
    if (last.stream != &next) return true;
    // A rebuild for the head alone would gain nothing.
    return last.step.plain_size <= kLargestSharedHead && plan_.patched_size > 2 * last.step.plain_size;
  }

  void add_between(Extent extent) {
    if (extent.size == 0) return;
    plan_.steps.push_back({{CodecId::stored, 0, extent.size},
                           {CodecId::stored, extent, extent.size},
                           nullptr,
                           plan_.chunks.size() - 1});
    plan_.patched_size += extent.size;
  }

  void add_part(const OpenStream& stream, Extent part) {
    if (plan_.steps.empty() || plan_.steps.back().stream != &stream) {
      plan_.steps.push_back(
          {{stream.place.codec, stream.setting}, stream.place, &stream, plan_.chunks.size() - 1});
      for (const uint32_t donor : stream.donors) add_donor(donor);
    }
    Step& step = plan_.steps.back().step;
    if (step.kept.empty() || step.kept.back().end() != part.offset) step.kept.push_back({part.offset, 0});
    step.kept.back().size += part.size;
    plan_.patched_size -= step.plain_size;
    seconds_ -= seconds_for(step);
    step.plain_size = part.end() <= stream.head_size ? stream.head_plain_size : stream.place.plain_size;
    plan_.patched_size += step.plain_size;
    seconds_ += seconds_for(step);
  }

  void add_donor(size_t donor) {
    if (plan_.donors.insert(static_cast<uint32_t>(donor)).second)
      plan_.inflated_size += opening_.index.donors()[donor].plain_size;
  }

  // The headers around a stream are too short to be found by samples.
  void add_neighbours(uint32_t stream) {
    const std::span<const Donor> donors = opening_.index.donors();
    const Extent stored = donors[stream].stored;
    const auto after = static_cast<size_t>(
        std::partition_point(donors.begin(), donors.end(),
                             [&](const Donor& donor) { return donor.stored.offset < stored.end(); }) -
        donors.begin());
    if (stream > 0 && donors[stream - 1].stored.end() == stored.offset && is_between_streams(stream - 1))
      add_donor(stream - 1);
    if (after < donors.size() && donors[after].stored.offset == stored.end() &&
        opening_.origins[after] == nullptr)
      add_donor(after);
  }

  bool is_between_streams(size_t donor) const {
    const std::span<const Donor> donors = opening_.index.donors();
    size_t before = donor;
    while (before > 0 && opening_.origins[before] == nullptr) --before;
    return opening_.origins[before] == nullptr || donors[before].stored.end() <= donors[donor].stored.offset;
  }

  void close() {
    for (const uint32_t donor : std::set(plan_.donors)) {
      if (opening_.origins[donor] != nullptr) add_neighbours(donor);
    }
    for (PlannedStep& planned : plan_.steps) {
      if (planned.step.kept == std::vector<Extent>{{0, planned.place.stored.size}}) planned.step.kept.clear();
    }
    plans_.push_back(std::exchange(plan_, {}));
    seconds_ = 0;
  }

  const Opening& opening_;
  std::vector<RebuildPlan> plans_;
  RebuildPlan plan_;
  double seconds_ = 0;
};

}  // namespace

std::vector<RebuildPlan> plan_rebuilds(std::span<const Extent> wanted, const Opening& opening) {
  Planner planner(opening);
  std::span<const OpenStream> rest = opening.streams;
  for (size_t i = 0; i < wanted.size(); ++i) {
    while (!rest.empty() && rest[0].place.stored.end() <= wanted[i].offset) rest = rest.subspan(1);
    size_t count = 0;
    while (count < rest.size() && rest[count].place.stored.offset < wanted[i].end()) ++count;
    if (count > 0) planner.add(i, wanted[i], rest.first(count));
  }
  return planner.finish();
}

}  // namespace shoal::container
