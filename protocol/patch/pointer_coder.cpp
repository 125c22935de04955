#include "protocol/patch/pointer_coder.h"

#include <utility>

#include "protocol/patch/copied_pointers.h"
#include "protocol/patch/range_coder.h"

namespace shoal::patch {
namespace {

// What a copied pointer's field became. The first few are guesses that both ends can make.
enum Outcome : uint8_t {
  kMapped,         // points at the old target's new address
  kKept,           // has its old value
  kSameError,      // is as far from kMapped as the last miss of its kind
  kSameChange,     // changed by as much as that miss
  kEarlierChange,  // or by the last other amount
  kLearnt,         // points where the last miss with this old target did
  kNear,           // is a small distance from kMapped, which follows
  kFar,            // points at the next address in the column of targets
  kOutcomeCount,
};
constexpr unsigned kNearBits = 14;
using Guesses = std::array<uint32_t, kNear>;

class Writing {
 public:
  Writing(ByteView truth, Bytes& targets) : truth_(truth), targets_(targets) {}
  uint32_t truth(size_t at) const { return load_le<uint32_t>(&truth_[at]); }
  uint32_t code_target(uint32_t target) {
    targets_.resize(targets_.size() + kPointerSize);
    store_le(&targets_[targets_.size() - kPointerSize], target);
    return target;
  }

  RangeEncoder coder;

 private:
  ByteView truth_;
  Bytes& targets_;
};

class Reading {
 public:
  explicit Reading(ColumnReaders& columns)
      : coder(columns[kOutcomes].take_rest()), targets_(columns[kTargets]) {}
  static uint32_t truth(size_t /*at*/) { return 0; }
  uint32_t code_target(uint32_t /*unknown*/) { return load_le<uint32_t>(targets_.take(kPointerSize).data()); }

  RangeDecoder coder;

 private:
  Reader& targets_;
};

// One model for both directions. While reading, all that derives from `truth` is ignored.
template <typename Direction>
class PointerModel {
 public:
  PointerModel(Direction& direction, MutableBytes output) : direction_(direction), output_(output) {}

  void code_piece(const Piece& piece, const Relink& relink) {
    const size_t size_class = std::min<size_t>(std::bit_width(piece.size / 64) / 2, kSizeClasses - 1);
    for_each_copied_pointer(piece, relink, output_,
                            [&](const CopiedPointer& pointer) { code_pointer(pointer, relink, size_class); });
  }

 private:
  static constexpr size_t kSizeClasses = 4;
  static constexpr size_t kHistories = 27;  // the classes of the last three outcomes
  static constexpr size_t kTargetStates = 4;
  static constexpr unsigned kContextBits = 6;
  static constexpr unsigned kTargetBits = 15;

  struct KindState {
    std::array<BitModel, 2 * kHistories * kSizeClasses * kTargetStates> is_mapped;
    std::array<std::array<BitModel, kOutcomeCount>, kOutcomeCount * kOutcomeCount * kTargetStates> is_outcome;
    std::array<BitModel, 16> error_width;
    std::array<std::array<BitModel, (1U << kContextBits) + kNearBits>, kNearBits + 1> error_bits;
    uint32_t error = 0, change = 0, earlier_change = 0;
    Outcome last = kMapped, before_last = kMapped;
  };

  // What happened to the last pointer with a target of this hash.
  struct TargetState {
    uint16_t check = 0;
    uint8_t state = 0;  // unseen, mapped, kept, or other
  };

  static uint8_t class_of(Outcome outcome) { return std::min<uint8_t>(outcome, 2); }

  void code_pointer(const CopiedPointer& pointer, const Relink& relink, size_t size_class) {
    KindState& kind = kinds_[static_cast<size_t>(pointer.kind)];
    const auto kept = load_le<uint32_t>(&output_[pointer.at]);
    const uint32_t mapped = relink.map.translate(pointer.old_target) - pointer.new_origin;
    const uint32_t hash = pointer.old_target * 0x9e3779b1U;
    const size_t slot = hash >> (32 - kTargetBits);
    const auto check = static_cast<uint16_t>(hash >> 1U);
    const size_t target_state = targets_[slot].check == check ? targets_[slot].state : 0;
    const size_t context = ((history_ * kSizeClasses + size_class) * kTargetStates + target_state) * 2 +
                           (mapped == kept ? 1 : 0);
    const uint32_t truth = direction_.truth(pointer.at);

    Outcome outcome = kMapped;
    uint32_t value = mapped;
    if (!code_bit(direction_.coder, kind.is_mapped[context], truth == mapped)) {
      const Guesses guesses{mapped,
                            kept,
                            mapped + kind.error,
                            kept + kind.change,
                            kept + kind.earlier_change,
                            learnt_[slot] - pointer.new_origin};
      const bool is_pointer = truth + pointer.new_origin < relink.new_space.size;
      outcome = code_miss(kind, target_state, guesses, choose(guesses, truth, is_pointer));
      if (outcome == kFar)
        value = direction_.code_target(truth + pointer.new_origin) - pointer.new_origin;
      else
        value = outcome == kNear ? mapped + code_error(kind, truth - mapped) : guesses[outcome];
      if (outcome != kKept) {
        kind.error = value - mapped;
        if (value - kept != kind.change) kind.earlier_change = std::exchange(kind.change, value - kept);
        learnt_[slot] = value + pointer.new_origin;
      }
    }
    store_le(&output_[pointer.at], value);
    targets_[slot] = {check, static_cast<uint8_t>(1 + class_of(outcome))};
    history_ = (history_ * 3 + class_of(outcome)) % kHistories;
    kind.before_last = std::exchange(kind.last, outcome);
  }

  static Outcome choose(const Guesses& guesses, uint32_t truth, bool is_pointer) {
    const auto guess = std::find(guesses.begin(), guesses.end(), truth);
    if (guess != guesses.end()) return static_cast<Outcome>(guess - guesses.begin());
    if (zigzag(sign_extend(truth - guesses[kMapped])) < 1U << kNearBits) return kNear;
    return is_pointer ? kFar : kKept;
  }

  Outcome code_miss(KindState& kind, size_t target_state, const Guesses& guesses, Outcome outcome) {
    auto& models =
        kind.is_outcome[(kind.last * kOutcomeCount + kind.before_last) * kTargetStates + target_state];
    for (uint8_t next = kKept; next < kFar; ++next) {
      // A guess that repeats an earlier one is never chosen; kKept also stands for "no pointer now".
      if (next > kKept && next < kNear &&
          std::count(guesses.begin(), guesses.begin() + next, guesses[next]) != 0)
        continue;
      const size_t model = next == kKept && guesses[kKept] == guesses[kMapped] ? 0 : next;
      if (code_bit(direction_.coder, models[model], outcome == next)) return static_cast<Outcome>(next);
    }
    return kFar;
  }

  uint32_t code_error(KindState& kind, uint32_t error) {
    const auto number = static_cast<uint32_t>(zigzag(sign_extend(error)));
    const unsigned low_width = std::min(code_tree(direction_.coder, kind.error_width.data(), 4,
                                                  static_cast<uint32_t>(std::bit_width(number / 2))),
                                        kNearBits);
    // Lowest bit first, since alignment shows there.
    uint32_t low = 0;
    for (unsigned i = 0; i < low_width; ++i) {
      const size_t context = i < kContextBits ? (1U << i) + low : (1U << kContextBits) + i;
      if (code_bit(direction_.coder, kind.error_bits[low_width][context], (number >> i & 1U) != 0))
        low |= 1U << i;
    }
    return static_cast<uint32_t>(unzigzag((1U << low_width) + low));
  }

  Direction& direction_;
  MutableBytes output_;
  std::vector<KindState> kinds_ = std::vector<KindState>(kPointerKinds);
  std::vector<TargetState> targets_ = std::vector<TargetState>(1U << kTargetBits);
  std::vector<uint32_t> learnt_ = std::vector<uint32_t>(1U << kTargetBits);
  size_t history_ = 0;
};

template <typename Direction>
void code_pointers(const Script& script, std::span<const Relink> relinks, Direction& direction,
                   MutableBytes output) {
  if (script.zones.empty()) return;
  PointerModel<Direction> model(direction, output);
  for_each_piece(script, relinks,
                 [&](const Piece& piece) { model.code_piece(piece, relinks[piece.relink]); });
}

// Swaps the offsets that point into the image with their targets, which permutes the 32-bit values.
void convert_code(MutableBytes code, uint32_t address, uint32_t image_size, Addressing to) {
  for (size_t at = 1; at + kPointerSize <= code.size(); ++at) {
    if (code[at - 1] != kCallOpcode && !is_relative_operand(code[at - 1])) continue;
    const auto origin = static_cast<uint32_t>(address + at + kPointerSize);
    const uint32_t rank = load_le<uint32_t>(&code[at]) + origin;
    const uint64_t count = uint64_t{image_size} + origin;
    if (rank < count) {
      const uint64_t turned = (uint64_t{rank} + (to == Addressing::absolute ? origin : image_size)) % count;
      store_le(&code[at], static_cast<uint32_t>(turned - origin));
    }
    at += kPointerSize;
  }
}

}  // namespace

void encode_pointers(const Script& script, std::span<const Relink> relinks, ByteView truth,
                     MutableBytes output, Columns& columns) {
  Writing writing(truth, columns[kTargets]);
  code_pointers(script, relinks, writing, output);
  columns[kOutcomes] = std::move(writing.coder).finish();
}

void decode_pointers(const Script& script, std::span<const Relink> relinks, ColumnReaders& columns,
                     MutableBytes output) {
  Reading reading(columns);
  code_pointers(script, relinks, reading, output);
}

void convert_literal_code(const Script& script, std::span<const Relink> relinks, Addressing to,
                          MutableBytes output) {
  auto first = script.zones.begin();
  for_each_literal_run(script.matches, output.size(), [&](size_t at, size_t size) {
    while (first != script.zones.end() && first->end() <= at) ++first;
    for (auto zone = first; zone != script.zones.end() && zone->at < at + size; ++zone) {
      if (!zone->is_code) continue;
      const size_t begin = std::max<size_t>(at, zone->at);
      const size_t end = std::min<size_t>(at + size, zone->end());
      convert_code(output.subspan(begin, end - begin),
                   static_cast<uint32_t>(zone->address + (begin - zone->at)),
                   relinks[zone->relink].new_space.size, to);
    }
  });
}

}  // namespace shoal::patch
