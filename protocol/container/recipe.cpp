#include "protocol/container/recipe.h"

#include <algorithm>
#include <cmath>

#include "protocol/limits.h"
#include "protocol/patch/columns.h"
#include "protocol/patch/script.h"

namespace shoal::container {
namespace {

using patch::put_number;
using patch::Reader;
using patch::reject;

constexpr int kZstdLevel = 18;

// The fields of a list stand one after another, since like numbers compress best together.
template <typename Item, typename... Fields>
void put_list(Bytes& out, const std::vector<Item>& items, Fields... fields) {
  put_number(out, items.size());
  const auto put_field = [&](auto field) {
    for (const Item& item : items) put_number(out, static_cast<uint64_t>(field(item)));
  };
  (put_field(fields), ...);
}

template <typename Item, typename... Fields>
void take_list(Reader& in, std::vector<Item>& items, Fields... fields) {
  items.resize(in.number(kMaxRecipeItems));
  const auto take_field = [&](auto field) {
    for (Item& item : items) field(item);
  };
  (take_field(fields), ...);
}

// Returns how far an extent lies after the one before it, which it may overlap.
uint64_t gap_before(Extent extent, uint64_t& end) {
  const uint64_t gap = patch::zigzag(extent.offset - end);
  end = extent.end();
  return gap;
}

void place_after_gap(Extent& extent, uint64_t gap, uint64_t& end) {
  extent.offset = end + patch::unzigzag(gap);
  if (extent.offset > UINT64_MAX / 2) reject("holds a number out of range");
  end = extent.end();
}

bool is_within_limits(const Recipe& recipe) {
  uint64_t old_size = 0;
  uint64_t patched_size = 0;
  uint64_t packed_size = 0;
  size_t kept = 0;
  for (const Donor& donor : recipe.donors) old_size += donor.plain_size;
  for (const Delta& delta : recipe.deltas) patched_size += delta.output_size;
  for (const Step& step : recipe.steps) {
    packed_size += step.plain_size;
    kept += step.kept.size();
  }
  return std::max({recipe.donors.size(), recipe.deltas.size(), recipe.steps.size(), kept}) <=
             kMaxRecipeItems &&
         std::max(old_size, patched_size) <= kMaxInflatedSize && patched_size == packed_size;
}

Recipe parse(Reader in) {
  Recipe recipe;
  const auto codec = [&](auto& item) { item.codec = static_cast<CodecId>(in.number(kCodecCount - 1)); };
  const auto plain_size = [&](auto& item) { item.plain_size = in.number(kMaxInflatedSize); };
  uint64_t end = 0;
  take_list(
      in, recipe.donors, codec, [&](Donor& donor) { donor.stored.size = in.number(kMaxInflatedSize); },
      [&](Donor& donor) { place_after_gap(donor.stored, in.number(), end); }, plain_size);
  take_list(
      in, recipe.deltas, [&](Delta& delta) { delta.data_size = in.number32(limits::kObjectSize); },
      [&](Delta& delta) { delta.output_size = in.number32(patch::kMaxSegmentOutput); });
  recipe.shared = to_bytes(in.take(in.number()));
  size_t kept_left = kMaxRecipeItems;
  take_list(
      in, recipe.steps, codec, [&](Step& step) { step.setting = in.number(); }, plain_size,
      [&](Step& step) {
        step.kept.resize(in.number(kept_left));
        kept_left -= step.kept.size();
      });
  for (Step& step : recipe.steps) {
    end = 0;
    for (Extent& kept : step.kept) {
      kept.offset = end + in.number(kMaxInflatedSize);
      kept.size = in.number(kMaxInflatedSize);
      end = kept.end();
    }
  }
  recipe.patched_check = in.number32();
  for (uint32_t& check : std::span(recipe.output_checks).first(in.number(kCodecCount))) check = in.number32();
  if (!in.empty() || !is_within_limits(recipe)) reject("has a recipe that does not add up");
  return recipe;
}

}  // namespace

double seconds_for(const Step& step) {
  return static_cast<double>(step.plain_size) /
         require_codec(step.codec).expense(step.setting).bytes_per_second;
}

Demands reckon_demands(const Recipe& recipe) {
  constexpr double kInflatedPerSecond = 100e6;
  Demands demands;
  double seconds = 0;
  uint64_t codec_memory = 0;
  for (const Donor& donor : recipe.donors) {
    demands.codecs.set(static_cast<size_t>(donor.codec));
    demands.inflated_size += donor.plain_size;
    seconds += static_cast<double>(std::max(donor.plain_size, donor.stored.size)) / kInflatedPerSecond;
  }
  for (const Step& step : recipe.steps) {
    demands.codecs.set(static_cast<size_t>(step.codec));
    seconds += seconds_for(step);
    codec_memory = std::max(codec_memory, require_codec(step.codec).expense(step.setting).memory);
  }
  for (const Delta& delta : recipe.deltas) {
    // Its columns unpack to several times their size, and each match then takes more again.
    const uint64_t working = std::min<uint64_t>(uint64_t{16} * delta.data_size, 2 * patch::kMaxColumnsSize);
    demands.memory = std::max(demands.memory, working + delta.data_size + delta.output_size);
  }
  demands.memory += codec_memory + 16 * recipe.shared.size();
  demands.milliseconds = static_cast<uint32_t>(std::min<double>(std::ceil(seconds * 1000), UINT32_MAX));
  return demands;
}

std::optional<Bytes> encode_recipe(const Recipe& recipe) {
  Bytes plain;
  const auto codec = [](const auto& item) { return item.codec; };
  const auto plain_size = [](const auto& item) { return item.plain_size; };
  uint64_t end = 0;
  put_list(
      plain, recipe.donors, codec, [](const Donor& donor) { return donor.stored.size; },
      [&](const Donor& donor) { return gap_before(donor.stored, end); }, plain_size);
  put_list(
      plain, recipe.deltas, [](const Delta& delta) { return delta.data_size; },
      [](const Delta& delta) { return delta.output_size; });
  put_number(plain, recipe.shared.size());
  append(plain, recipe.shared);
  put_list(
      plain, recipe.steps, codec, [](const Step& step) { return step.setting; }, plain_size,
      [](const Step& step) { return step.kept.size(); });
  size_t codecs = 0;
  for (const Step& step : recipe.steps) {
    codecs = std::max(codecs, static_cast<size_t>(step.codec) + 1);
    end = 0;
    for (const Extent& kept : step.kept) {
      put_number(plain, kept.offset - end);
      put_number(plain, kept.size);
      end = kept.end();
    }
  }
  put_number(plain, recipe.patched_check);
  put_number(plain, codecs);
  for (size_t i = 0; i < codecs; ++i) put_number(plain, recipe.output_checks[i]);

  Bytes packed(sizeof(uint32_t));
  patch::ColumnWriter(kZstdLevel).write(plain, packed);
  if (!is_within_limits(recipe) || std::max(plain.size(), packed.size()) > kMaxRecipeSize)
    return std::nullopt;
  store_le(packed.data(), static_cast<uint32_t>(packed.size() - sizeof(uint32_t)));
  return packed;
}

Recipe decode_recipe(Input& data) {
  std::array<uint8_t, sizeof(uint32_t)> size{};
  data.read(size);
  if (load_le<uint32_t>(size.data()) > std::min<uint64_t>(kMaxRecipeSize, data.left()))
    reject("is cut short");
  Bytes packed(load_le<uint32_t>(size.data()));
  Reader reader(data.read(packed));
  const auto column = patch::PackedColumn::read(reader, kMaxRecipeSize);
  Bytes plain(column.size);
  Decompressor decompressor;
  column.unpack(decompressor, plain);
  return parse(Reader(plain));
}

}  // namespace shoal::container
