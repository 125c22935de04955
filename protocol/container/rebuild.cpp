#include "protocol/container/rebuild.h"

#include <algorithm>
#include <memory>

#include "protocol/container/demands.h"
#include "protocol/patch/columns.h"

namespace shoal::container {
namespace {

// Decodes one delta at a time, as its bytes are asked for.
class DeltaReader {
 public:
  DeltaReader(const Recipe& recipe, uint64_t inflated_size, Input& data, const patch::Stream& inflated)
      : deltas_(recipe.deltas), data_(data), inflated_(inflated), decoder_(recipe.shared, inflated_size) {}

  void read(MutableBytes to) {
    while (!to.empty()) {
      if (rest_.empty()) decode_next();
      const size_t count = std::min(to.size(), rest_.size());
      std::copy_n(rest_.begin(), count, to.begin());
      rest_ = rest_.subspan(count);
      to = to.subspan(count);
    }
  }

 private:
  void decode_next() {
    const Delta delta = deltas_.front();
    deltas_ = deltas_.subspan(1);
    if (delta.data_size > data_.left()) patch::reject("is cut short");
    output_ = Bytes();  // so that the old and the new buffer never exist together
    output_.resize(delta.output_size);
    Bytes data(delta.data_size);
    decoder_.decode(data_.read(data), inflated_, output_);
    rest_ = output_;
  }

  std::span<const Delta> deltas_;
  Input& data_;
  const patch::Stream& inflated_;
  patch::Decoder decoder_;
  Bytes output_;
  ByteView rest_;
};

uint64_t inflated_size(const Recipe& recipe) {
  uint64_t size = 0;
  for (const Donor& donor : recipe.donors) size += donor.plain_size;
  return size;
}

// Time has some slack, since processors may round otherwise.
bool is_within(const Demands& taken, const Demands& declared) {
  return (taken.codecs & ~declared.codecs).none() && taken.inflated_size <= declared.inflated_size &&
         taken.memory <= declared.memory && taken.milliseconds / 2 <= declared.milliseconds;
}

void run_step(const Step& step, Input& plain, const Push& push) {
  const Codec& codec = require_codec(step.codec);
  if (step.kept.empty()) return codec.pack(step.setting, plain, push);
  std::span<const Extent> kept = step.kept;
  uint64_t at = 0;
  codec.pack(step.setting, plain, [&](ByteView bytes) {
    const uint64_t end = at + bytes.size();
    for (; !kept.empty() && kept[0].offset < end; kept = kept.subspan(1)) {
      const uint64_t begin = std::max(at, kept[0].offset);
      push(bytes.subspan(begin - at, std::min(end, kept[0].end()) - begin));
      if (kept[0].end() > end) break;
    }
    at = end;
  });
}

}  // namespace

Input patched_bytes(const Recipe& recipe, Input& data, const patch::Stream& inflated) {
  uint64_t size = 0;
  for (const Delta& delta : recipe.deltas) size += delta.output_size;
  return {size, [reader = std::make_shared<DeltaReader>(recipe, inflated_size(recipe), data, inflated)](
                    MutableBytes to) { reader->read(to); }};
}

void rebuild(Input& data, const patch::Stream& old_bytes, const Demands& declared, Scratch& scratch,
             const Push& push) {
  const Recipe recipe = decode_recipe(data);
  if (!is_within(reckon_demands(recipe), declared)) patch::reject("takes more than it declares");
  const Slice inflated(scratch, scratch.size());
  for (const Donor& donor : recipe.donors) donor.unpack(old_bytes, scratch.appender());

  Input patched = patched_bytes(recipe, data, inflated);
  Hasher patched_hasher;
  std::array<Hasher, kCodecCount> output_hashers;
  for (const Step& step : recipe.steps) {
    Input plain(step.plain_size, [&](MutableBytes to) {
      patched_hasher.add(patched.read(to));
      push({});
    });
    run_step(step, plain, [&](ByteView bytes) {
      output_hashers[static_cast<size_t>(step.codec)].add(bytes);
      push(bytes);
    });
  }
  if (check_of(patched_hasher) != recipe.patched_check) patch::reject("was made from other old bytes");
  CodecSet checked;
  for (const Step& step : recipe.steps) {
    const auto codec = static_cast<size_t>(step.codec);
    if (step.codec == CodecId::stored || checked[codec]) continue;
    if (check_of(output_hashers[codec]) != recipe.output_checks[codec]) throw CodecMismatch(step.codec);
    checked.set(codec);
  }
}

}  // namespace shoal::container
