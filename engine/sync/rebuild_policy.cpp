#include "engine/sync/rebuild_policy.h"

#include <charconv>
#include <utility>

#include "engine/sources/shared_rate.h"
#include "engine/sync/client.h"

namespace shoal {
namespace {

constexpr uint64_t kUsualMemory = 192 * kMiB;  // for all rebuilds together
constexpr uint64_t kSmallestTimedDownload = 2 * kMiB;
// For a link that was never timed. What is clearly sooner must be so on a slow one.
constexpr double kUsualRate = 12.5e6;
constexpr double kSlowRate = 1.25e6;
// A download is clearly sooner if it beats the rebuilds by this factor and then by these seconds, or by
// their share if the rebuilds save only a share of the update.
constexpr double kClearFactor = 2;
constexpr double kClearSeconds = 3;

}  // namespace

RebuildPolicy::RebuildPolicy(const Context& context, const InstallPaths& paths, const SyncOptions& options,
                             bool keeps_patches)
    : context_(context), path_(paths.machine), options_(options), keeps_patches_(keeps_patches) {}

// The rate, and then a codec on each line.
void RebuildPolicy::load() {
  if (std::exchange(is_loaded_, true)) return;
  std::optional<Bytes> bytes;
  catch_error(ErrorCode::disk, [&] {
    catch_error(ErrorCode::damaged, [&] { bytes = read_file(context_.fs, path_, 4 * kKiB); });
  });
  if (!bytes) return;
  const std::string_view text = as_text(*bytes);
  const char* end = text.data() + text.size();
  for (const std::string_view line :
       split({std::from_chars(text.data(), end, bytes_per_second_).ptr, end}, '\n')) {
    if (!line.empty()) failed_codecs_.emplace(line);
  }
}

void RebuildPolicy::save() {
  std::string text = fmt::format("{}\n", bytes_per_second_);
  for (const std::string& name : failed_codecs_) text += name + "\n";
  catch_error(ErrorCode::disk, [&] { write_file(context_.fs, path_, as_bytes(text)); });
}

bool RebuildPolicy::can_meet(const container::Demands& demands) {
  const std::lock_guard lock(mutex_);
  load();
  for (size_t id = 0; id < demands.codecs.size(); ++id) {
    if (!demands.codecs[id]) continue;
    const container::Codec* codec = container::find_codec(static_cast<container::CodecId>(id));
    if (codec == nullptr || failed_codecs_.contains(codec->name())) return false;
  }
  return workers_for(demands.memory) > 0;
}

unsigned RebuildPolicy::workers_for(uint64_t memory) const {
  const uint64_t budget = std::min(kUsualMemory, context_.memory / 4 * 3);
  return static_cast<unsigned>(std::min<uint64_t>(context_.threads, budget / std::max<uint64_t>(memory, 1)));
}

bool RebuildPolicy::prefers_download(double seconds, uint64_t least_bytes, uint64_t extra_bytes) {
  if (keeps_patches_) return false;
  const bool prefers_time = options_.preference == Preference::time;
  if (!prefers_time && (options_.preference == Preference::bytes || options_.metered)) return false;
  const std::lock_guard lock(mutex_);
  load();
  const double assumed = prefers_time ? kUsualRate : kSlowRate;
  double rate = bytes_per_second_ > 0 ? static_cast<double>(bytes_per_second_) : assumed;
  const NetworkOptions& network = options_.network;
  const uint64_t cap = network.shared_rate != nullptr ? network.shared_rate->get() : network.bytes_per_second;
  if (cap > 0) rate = std::min(rate, static_cast<double>(cap));
  const double download = static_cast<double>(extra_bytes) / rate;
  const double saved_share = static_cast<double>(extra_bytes) /
                             static_cast<double>(std::max<uint64_t>(least_bytes + extra_bytes, 1));
  return (prefers_time ? download : kClearFactor * download + kClearSeconds * saved_share) < seconds;
}

void RebuildPolicy::note_mismatch(container::CodecId codec) {
  const std::lock_guard lock(mutex_);
  load();
  if (failed_codecs_.insert(container::require_codec(codec).name()).second) save();
}

void RebuildPolicy::note_download(uint64_t bytes, double seconds) {
  if (bytes < kSmallestTimedDownload) return;
  const std::lock_guard lock(mutex_);
  load();
  bytes_per_second_ = static_cast<uint64_t>(static_cast<double>(bytes) / std::max(seconds, 0.001));
  save();
}

}  // namespace shoal
