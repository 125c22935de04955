// Adaptive binary arithmetic coding. The encoder and the decoder have the same calls, so one model
// drives both: `code` takes the value to write, which a decoder ignores, and returns the value.
#pragma once

#include <algorithm>
#include <array>

#include "protocol/bytes.h"

namespace shoal::patch {

// The chance of a one, learnt quickly at first and then more slowly.
class BitModel {
 public:
  // Out of 65536, and never zero.
  uint32_t chance() const { return (state_ >> 16U) | 1U; }

  void learn(bool bit) {
    const uint32_t seen = state_ & kSeenMask;
    const uint64_t rate = kRates[seen];
    const auto step = static_cast<uint32_t>((bit ? ~state_ : state_) * rate >> 16U) & ~kSeenMask;
    state_ = (bit ? state_ + step : state_ - step) + (seen < kSeenMask ? 1 : 0);
  }

 private:
  static constexpr uint32_t kSeenMask = 255;
  static constexpr auto kRates = [] {
    std::array<uint16_t, kSeenMask + 1> rates{};
    for (uint32_t seen = 0; seen <= kSeenMask; ++seen)
      rates[seen] = static_cast<uint16_t>(655360 / (10 * seen + 13));
    return rates;
  }();
  uint32_t state_ = 1U << 31U;  // the chance above, the count of bits seen in the low byte
};

// The interval that both ends narrow in step.
class Interval {
 protected:
  uint32_t split(uint32_t chance) const {
    return low_ + static_cast<uint32_t>(uint64_t{high_ - low_} * chance >> 16U);
  }
  void narrow(bool bit, uint32_t middle) {
    high_ = bit ? middle : high_;
    low_ = bit ? low_ : middle + 1;
  }
  bool top_byte_settled() const { return (low_ ^ high_) >> 24U == 0; }
  uint8_t shift_out() {
    const auto top = static_cast<uint8_t>(high_ >> 24U);
    low_ <<= 8U;
    high_ = high_ << 8U | 0xffU;
    return top;
  }

 private:
  uint32_t low_ = 0;
  uint32_t high_ = UINT32_MAX;
};

class RangeEncoder : Interval {
 public:
  bool code(uint32_t chance, bool bit) {
    narrow(bit, split(chance));
    while (top_byte_settled()) bytes_.push_back(shift_out());
    used_ = true;
    return bit;
  }

  Bytes finish() && {
    // Followed by the zeros that a decoder supplies, this byte lies within the interval.
    if (used_) bytes_.push_back(shift_out());
    return std::move(bytes_);
  }

 private:
  Bytes bytes_;
  bool used_ = false;
};

// Borrows its bytes, and reads zeros past their end.
class RangeDecoder : Interval {
 public:
  explicit RangeDecoder(ByteView bytes) : bytes_(bytes) {
    for (int i = 0; i < 4; ++i) shift_in();
  }

  bool code(uint32_t chance, bool /*unknown*/) {
    const uint32_t middle = split(chance);
    const bool bit = value_ <= middle;
    narrow(bit, middle);
    for (; top_byte_settled(); shift_in()) shift_out();
    return bit;
  }

 private:
  void shift_in() { value_ = value_ << 8U | (next_ < bytes_.size() ? bytes_[next_++] : 0U); }

  ByteView bytes_;
  size_t next_ = 0;
  uint32_t value_ = 0;
};

template <typename Coder>
bool code_bit(Coder& coder, BitModel& model, bool bit) {
  bit = coder.code(model.chance(), bit);
  model.learn(bit);
  return bit;
}

// Codes the low `bits` bits of `value`, highest first, each in the context of those before it.
// `tree` has 2^bits models.
template <typename Coder>
uint32_t code_tree(Coder& coder, BitModel* tree, unsigned bits, uint32_t value) {
  uint32_t node = 1;
  for (unsigned i = bits; i-- > 0;)
    node = node * 2 + (code_bit(coder, tree[node], (value >> i & 1U) != 0) ? 1 : 0);
  return node - (1U << bits);
}

}  // namespace shoal::patch
