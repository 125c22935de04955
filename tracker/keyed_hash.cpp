#include "tracker/keyed_hash.h"

#include "protocol/hash.h"

namespace shoal::tracker {
namespace {

uint64_t secret_word() {
  return std::stoull(random_hex(sizeof(uint64_t)), nullptr, 16);
}

struct State {
  uint64_t a, b, c, d;

  void mix(int rounds) {
    for (; rounds > 0; --rounds) {
      a += b;
      c += d;
      b = std::rotl(b, 13) ^ a;
      d = std::rotl(d, 16) ^ c;
      a = std::rotl(a, 32) + d;
      c += b;
      b = std::rotl(b, 17) ^ c;
      d = std::rotl(d, 21) ^ a;
      c = std::rotl(c, 32);
    }
  }

  void absorb(uint64_t word) {
    d ^= word;
    mix(2);
    a ^= word;
  }
};

}  // namespace

KeyedHash::KeyedHash() : KeyedHash(secret_word(), secret_word()) {}

uint64_t KeyedHash::operator()(ByteView bytes) const {
  State state{key_low_ ^ 0x736f6d6570736575, key_high_ ^ 0x646f72616e646f6d, key_low_ ^ 0x6c7967656e657261,
              key_high_ ^ 0x7465646279746573};
  uint64_t last = uint64_t{bytes.size()} << 56;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) state.absorb(load_le<uint64_t>(bytes.data()));
  for (size_t index = 0; index < bytes.size(); ++index) last |= uint64_t{bytes[index]} << (8 * index);
  state.absorb(last);
  state.c ^= 0xff;
  state.mix(4);
  return state.a ^ state.b ^ state.c ^ state.d;
}

}  // namespace shoal::tracker
