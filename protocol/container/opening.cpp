#include "protocol/container/opening.h"

#include <algorithm>
#include <map>

#include "protocol/error.h"
#include "protocol/patch/extents.h"

namespace shoal::container {
namespace {

constexpr uint64_t kStoredDonorSize = 32 * kKiB;
// The streams of one batch are tried in turn, so that each learns from those before it.
constexpr uint64_t kBatchSize = 2 * kMiB;
constexpr double kSlowSeconds = 30;

Donor place_of(const ChangedStream& changed) {
  return {changed.stream.codec.value_or(CodecId::stored), changed.stream.stored, changed.stream.plain_size};
}

// The old streams, and all the gone bytes as they are, cut where a stream begins or ends.
Opening list_donors(std::span<const ChangedStream> streams, std::span<const Extent> gone) {
  std::vector<Donor> donors;
  std::vector<const ChangedStream*> origins;
  const auto add_stored = [&](uint64_t begin, uint64_t end) {
    for (const Extent& part : patch::clip(gone, {begin, end - begin})) {
      for (uint64_t at = part.offset; at < part.end(); at += kStoredDonorSize) {
        const uint64_t size = std::min(kStoredDonorSize, part.end() - at);
        donors.push_back({CodecId::stored, {at, size}, size});
        origins.push_back(nullptr);
      }
    }
  };
  uint64_t at = 0;
  for (const ChangedStream& changed : streams) {
    const Extent stored = changed.stream.stored;
    add_stored(at, stored.offset);
    donors.push_back(place_of(changed));
    origins.push_back(&changed);
    add_stored(stored.offset, stored.end());
    at = stored.end();
  }
  add_stored(at, UINT64_MAX);
  return {DonorIndex(std::move(donors)), std::move(origins)};
}

bool inflate(const Donor& place, const patch::Stream& bytes, Scratch& scratch) {
  scratch.clear();
  return !catch_error(ErrorCode::damaged, [&] { place.unpack(bytes, scratch.appender()); });
}

void sample_donors(const patch::Job& job, const ScratchFor& scratch_for, DonorIndex& index) {
  job.parallel_for(index.donors().size(), [&](size_t i, unsigned worker) {
    const Donor& donor = index.donors()[i];
    const auto number = static_cast<uint32_t>(i);
    if (donor.codec == CodecId::stored)
      return index.add(number, index.sample(job.old_release.bytes, donor.stored));
    Scratch& scratch = scratch_for(worker);
    if (inflate(donor, job.old_release.bytes, scratch))
      index.add(number, index.sample(scratch, {0, donor.plain_size}));
  });
  index.finish();
}

// Compresses `plain` with the stream's setting, and stops at the first byte that differs from the stream.
bool reproduces(OpenStream& stream, const patch::Stream& new_bytes, const Scratch& plain) {
  Input input = input_from(plain, {0, plain.size()});
  Input expected = input_from(new_bytes, stream.place.stored);
  Bytes buffer;
  const auto compare = [&](ByteView made) {
    if (stream.place.stored.size - expected.left() < stream.head_size)
      stream.head_plain_size = plain.size() - input.left();
    buffer.resize(made.size());
    require_decodable(std::ranges::equal(expected.read(buffer), made));
  };
  return !catch_error(ErrorCode::damaged, [&] {
    require_codec(stream.place.codec).pack(stream.setting, input, compare);
  }) && expected.left() == 0;
}

// Finds settings. One file's streams mostly share theirs, or come from an encoder that has none.
class SettingSearch {
 public:
  bool find(OpenStream& stream, const patch::Stream& new_bytes, const Scratch& plain) {
    constexpr int kPatience = 4;
    if (stream.path != path_) failures_ = 0;
    path_ = stream.path;
    std::array<uint8_t, Codec::kHeadSize> head{};
    new_bytes.read(stream.place.stored.offset, head);
    std::vector<uint64_t> settings = require_codec(stream.place.codec).settings(head);
    std::stable_partition(settings.begin(), settings.end(),
                          [&](uint64_t setting) { return setting == last_; });
    if (failures_ >= kPatience) settings.resize(1);
    for (const uint64_t setting : settings) {
      stream.setting = setting;
      if (!reproduces(stream, new_bytes, plain)) continue;
      last_ = setting;
      return true;
    }
    ++failures_;
    return false;
  }

 private:
  std::string_view path_;
  std::optional<uint64_t> last_;
  int failures_ = 0;
};

Trouble foreign(CodecId codec) {
  return codec == CodecId::deflate ? Trouble::foreign_deflate
         : codec == CodecId::lz4   ? Trouble::foreign_lz4
                                   : Trouble::foreign_lzma;
}

class Opener {
 public:
  struct Outcome {
    std::optional<OpenStream> stream;
    std::optional<Trouble> trouble;
  };

  Opener(const patch::Job& job, const Opening& opening) : job_(job), index_(opening.index) {
    for (uint32_t donor = 0; donor < opening.origins.size(); ++donor) {
      if (const ChangedStream* old = opening.origins[donor])
        by_name_.try_emplace({old->path, old->stream.name}, donor);
    }
  }

  Outcome open(const ChangedStream& changed, Scratch& scratch, SettingSearch& search) const {
    const Donor place = place_of(changed);
    if (!inflate(place, job_.new_release.bytes, scratch)) return {.trouble = Trouble::malformed};
    const auto namesake = by_name_.find({changed.path, changed.stream.name});
    DonorIndex::Choice choice =
        index_.choose(index_.sample(scratch, {0, place.plain_size}), place.plain_size,
                      namesake == by_name_.end() ? std::nullopt : std::optional(namesake->second));
    if (!choice.is_alike) return {};
    const uint64_t head_end = patch::from_offset(job_.wanted, place.stored.offset).front().end();
    OpenStream stream{.path = changed.path,
                      .name = changed.stream.name,
                      .place = place,
                      .donors = std::move(choice.donors),
                      .head_size = std::min(head_end, place.stored.end()) - place.stored.offset};
    if (!search.find(stream, job_.new_release.bytes, scratch)) return {.trouble = foreign(place.codec)};
    const bool is_slow = static_cast<double>(place.plain_size) >
                         kSlowSeconds * require_codec(place.codec).expense(stream.setting).bytes_per_second;
    return {std::move(stream), is_slow ? std::optional(Trouble::slow_to_rebuild) : std::nullopt};
  }

 private:
  const patch::Job& job_;
  const DonorIndex& index_;
  std::map<std::pair<std::string_view, std::string_view>, uint32_t> by_name_;
};

}  // namespace

Opening open_streams(const patch::Job& job, const ChangedStreams& changed, std::span<const Extent> gone,
                     const ScratchFor& scratch_for, Troubles& troubles) {
  Opening opening = list_donors(changed.old_streams, gone);
  sample_donors(job, scratch_for, opening.index);

  const std::vector<ChangedStream>& streams = changed.new_streams;
  std::vector<size_t> starts;
  uint64_t size = 0;
  for (size_t i = 0; i < streams.size(); ++i) {
    size += streams[i].stream.plain_size;
    if (i > 0 && size <= kBatchSize) continue;
    starts.push_back(i);
    size = streams[i].stream.plain_size;
  }
  starts.push_back(streams.size());

  const Opener opener(job, opening);
  std::vector<Opener::Outcome> outcomes(streams.size());
  job.parallel_for(starts.size() - 1, [&](size_t batch, unsigned worker) {
    SettingSearch search;
    for (size_t i = starts[batch]; i < starts[batch + 1]; ++i)
      outcomes[i] = opener.open(streams[i], scratch_for(worker), search);
  });
  for (size_t i = 0; i < streams.size(); ++i) {
    if (outcomes[i].trouble) troubles.emplace(streams[i].path, *outcomes[i].trouble);
    if (outcomes[i].stream) opening.streams.push_back(std::move(*outcomes[i].stream));
  }
  return opening;
}

}  // namespace shoal::container
