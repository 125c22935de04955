#include "protocol/container/encoder.h"

#include <algorithm>
#include <mutex>

#include "protocol/container/rebuild.h"
#include "protocol/container/rebuild_plan.h"
#include "protocol/patch/columns.h"
#include "protocol/patch/extents.h"

namespace shoal::container {
namespace {

constexpr uint64_t kSliceSize = 64 * kKiB;
// The index of more old bytes takes so much memory that the workers share one.
constexpr uint64_t kLargestForOneWorker = 64 * kMiB;

void run_in_turn(size_t count, const std::function<void(size_t, unsigned)>& task) {
  for (size_t i = 0; i < count; ++i) task(i, 0);
}

uint64_t output_size(const patch::Job& job, const RebuildPlan& plan) {
  uint64_t size = 0;
  for (const size_t chunk : plan.chunks) size += job.wanted[chunk].size;
  return size;
}

// The share of its output that a rebuild must save, since a plain delta costs a player no compressing. It is
// what would save 2% of the whole patch, within bounds.
double least_saving(const patch::Job& job, std::span<const RebuildPlan> plans) {
  uint64_t planned = 1;
  for (const RebuildPlan& plan : plans) planned += output_size(job, plan);
  return std::clamp(0.02 * static_cast<double>(patch::total_size(job.wanted)) / static_cast<double>(planned),
                    0.125, 0.5);
}

// Makes one rebuild. Its scratch holds the inflated old bytes, then the new ones, then the deltas.
class RebuildMaker {
 public:
  RebuildMaker(const patch::Job& job, const Opening& opening, RebuildPlan& plan, Scratch& scratch)
      : job_(job), opening_(opening), plan_(plan), scratch_(scratch) {
    scratch.clear();
    rebuild_.chunks = plan.chunks;
    rebuild_.chunk_costs.resize(plan.chunks.size());
  }

  void make(double least_saving, unsigned workers, const patch::ParallelFor& parallel_for,
            const EmitRebuild& emit) {
    inflate_old();
    inflate_new();
    make_deltas(workers, parallel_for);
    const std::optional<Bytes> recipe = encode_recipe(recipe_);
    if (!recipe) return;
    data_.insert(data_.begin(), {scratch_.size(), recipe->size()});
    scratch_.append(*recipe);
    const auto output = static_cast<double>(output_size(job_, plan_));
    if (static_cast<double>(patch::total_size(data_)) > output * (1 - least_saving)) return;
    prove();
    rebuild_.demands = reckon_demands(recipe_);
    Input data = read_data();
    emit(std::move(rebuild_), data);
  }

 private:
  void inflate_old() {
    const DonorIndex& index = opening_.index;
    for (const PlannedStep& planned : plan_.steps) {
      if (planned.stream != nullptr) continue;
      const Extent between = planned.place.stored;
      for (const uint32_t donor :
           index.choose(index.sample(job_.new_release.bytes, between), between.size, {}).donors)
        plan_.donors.insert(donor);
    }
    for (const uint32_t number : plan_.donors) {
      const Donor& donor = index.donors()[number];
      const ChangedStream* origin = opening_.origins[number];
      old_names_.push_back(origin == nullptr ? "" : name_of(origin->path, origin->stream.name));
      old_extents_.push_back({scratch_.size(), donor.plain_size});
      donor.unpack(job_.old_release.bytes, scratch_.appender());
      add_to_recipe(donor);
    }
    old_size_ = scratch_.size();
    for (const Donor& donor : recipe_.donors) rebuild_.sources.push_back(donor.stored);
  }

  void add_to_recipe(const Donor& donor) {
    Donor* last = recipe_.donors.empty() ? nullptr : &recipe_.donors.back();
    if (last != nullptr && last->codec == CodecId::stored && donor.codec == CodecId::stored &&
        last->stored.end() == donor.stored.offset) {
      last->plain_size = last->stored.size += donor.stored.size;
    } else {
      recipe_.donors.push_back(donor);
    }
  }

  void inflate_new() {
    Hasher patched;
    std::array<Hasher, kCodecCount> outputs;
    uint64_t size = 0;
    for (const auto& [step, place, stream, chunk] : plan_.steps) {
      uint64_t left = step.plain_size;
      place.unpack(job_.new_release.bytes, [&](ByteView bytes) {
        bytes = bytes.first(std::min<uint64_t>(left, bytes.size()));
        left -= bytes.size();
        scratch_.append(bytes);
        patched.add(bytes);
      });
      Hasher& output = outputs[static_cast<size_t>(step.codec)];
      for (const Extent& kept : step.kept.empty() ? std::vector<Extent>{{0, place.stored.size}} : step.kept) {
        input_from(job_.new_release.bytes, {place.stored.offset + kept.offset, kept.size})
            .drain([&](ByteView bytes) { output.add(bytes); });
      }
      if (stream != nullptr) {
        new_names_.push_back(name_of(stream->path, stream->name));
        new_extents_.push_back({size, step.plain_size});
      }
      for (const uint64_t end = size + step.plain_size; size < end; size = slices_.back().end()) {
        slices_.push_back({size, std::min(kSliceSize, end - size)});
        slice_chunks_.push_back(chunk);
      }
      recipe_.steps.push_back(step);
    }
    recipe_.patched_check = check_of(patched);
    for (size_t codec = 1; codec < kCodecCount; ++codec)
      recipe_.output_checks[codec] = check_of(outputs[codec]);
  }

  static std::string name_of(std::string_view path, std::string_view name) {
    return fmt::format("{}/{}", path, name);
  }

  static std::vector<patch::FileSpan> as_files(std::span<const std::string> names,
                                               std::span<const Extent> extents) {
    std::vector<patch::FileSpan> files;
    files.reserve(names.size());
    for (size_t i = 0; i < names.size(); ++i) files.push_back({names[i], extents[i]});
    return files;
  }

  void make_deltas(unsigned workers, const patch::ParallelFor& parallel_for) {
    const Slice new_bytes(scratch_, old_size_);
    const std::vector<patch::FileSpan> old_files = as_files(old_names_, old_extents_);
    const std::vector<patch::FileSpan> new_files = as_files(new_names_, new_extents_);
    std::map<size_t, std::pair<Delta, Extent>> made;
    std::mutex mutex;
    const patch::Job job{.old_release = {scratch_, old_size_, old_files},
                         .new_release = {new_bytes, plan_.patched_size, new_files},
                         .wanted = slices_,
                         .effort = job_.effort,
                         .workers = workers,
                         .parallel_for = parallel_for,
                         .whole_patch_size = job_.whole_patch_size};
    recipe_.shared = patch::encode(job, [&](const patch::Segment& segment) {
      const uint64_t output_size =
          patch::total_size(job.wanted.subspan(segment.first_chunk, segment.chunk_count));
      const std::lock_guard lock(mutex);
      made[segment.first_chunk] = {
          {static_cast<uint32_t>(segment.data.size()), static_cast<uint32_t>(output_size)},
          {scratch_.size(), segment.data.size()}};
      scratch_.append(segment.data);
      for (size_t i = 0; i < segment.chunk_count; ++i)
        rebuild_.chunk_costs[slice_chunks_[segment.first_chunk + i]] += segment.chunk_costs[i];
    });
    for (const auto& [first, delta] : made) {
      recipe_.deltas.push_back(delta.first);
      data_.push_back(delta.second);
    }
  }

  Input read_data() const {
    return {patch::total_size(data_),
            [this, rest = std::span(data_), used = uint64_t{0}](MutableBytes to) mutable {
              while (!to.empty()) {
                const size_t count = std::min<uint64_t>(to.size(), rest[0].size - used);
                scratch_.read(rest[0].offset + used, to.first(count));
                to = to.subspan(count);
                used += count;
                if (used < rest[0].size) continue;
                rest = rest.subspan(1);
                used = 0;
              }
            }};
  }

  // The streams were proved when they were opened.
  void prove() const {
    Input data = read_data();
    const Recipe recipe = decode_recipe(data);
    Input expected = input_from(scratch_, {old_size_, plan_.patched_size});
    Bytes buffer;
    patched_bytes(recipe, data, scratch_).drain([&](ByteView made) {
      buffer.resize(made.size());
      if (!std::ranges::equal(expected.read(buffer), made))
        patch::reject("does not give the bytes it was made from");
    });
  }

  const patch::Job& job_;
  const Opening& opening_;
  RebuildPlan& plan_;
  Scratch& scratch_;
  Recipe recipe_;
  Rebuild rebuild_;
  uint64_t old_size_ = 0;  // inflated
  // The streams as files, so that the patch codec pairs them by name and finds executables among them.
  std::vector<std::string> old_names_, new_names_;
  std::vector<Extent> old_extents_, new_extents_;
  std::vector<Extent> slices_;  // of the patched bytes
  std::vector<size_t> slice_chunks_;
  std::vector<Extent> data_;  // in the scratch
};

}  // namespace

Troubles encode(const patch::Job& job, const ScratchFor& scratch_for, const EmitRebuild& emit) {
  Troubles troubles;
  const std::vector<Extent> gone = patch::split_old_release(job).gone;
  const ChangedStreams changed = find_changed_streams(job, gone, troubles);
  if (changed.new_streams.empty() || gone.empty()) return troubles;
  const Opening opening = open_streams(job, changed, gone, scratch_for, troubles);
  std::vector<RebuildPlan> plans = plan_rebuilds(job.wanted, opening);
  const double least = least_saving(job, plans);

  const auto is_large = [](const RebuildPlan& plan) { return plan.inflated_size > kLargestForOneWorker; };
  job.parallel_for(plans.size(), [&](size_t i, unsigned worker) {
    if (!is_large(plans[i]))
      RebuildMaker(job, opening, plans[i], scratch_for(worker)).make(least, 1, run_in_turn, emit);
  });
  for (RebuildPlan& plan : plans) {
    if (is_large(plan))
      RebuildMaker(job, opening, plan, scratch_for(0)).make(least, job.workers, job.parallel_for, emit);
  }
  return troubles;
}

}  // namespace shoal::container
