#include "protocol/seal.h"

#include "protocol/seal_text.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

ReleaseKey key_named(std::string_view name) {
  return {sha256(as_bytes(name))};
}

Bytes sealed_by(const KeyRing& keys, ByteView plain) {
  Bytes buffer;
  return to_bytes(keys.seal(plain, buffer));
}

Bytes opened_by(const KeyRing& keys, ByteView stored) {
  Bytes buffer;
  return to_bytes(keys.open(stored, buffer));
}

TEST_CASE("sealing is AES-256-GCM as the format describes it") {
  // From Python's hmac and cryptography modules.
  CHECK(to_hex(sealed_by(KeyRing(key_named("key")), as_bytes(std::string_view("plain bytes")))) ==
        "1ae92b1e3b1221ecd6801e1fc204501d6847d83860d54e4988fac7aefcf80e071f5ae6885c5d643d29bfb7113787b6");
}

TEST_CASE("sealed bytes open only as they were") {
  const KeyRing keys(key_named("key"));
  const Bytes plain = random_bytes(GENERATE(size_t{0}, size_t{1}, size_t{100}), 1);
  const Bytes stored = sealed_by(keys, plain);
  CHECK(stored.size() == plain.size() + kSealOverhead);
  CHECK(opened_by(keys, stored) == plain);
  for (size_t at = sizeof(uint64_t); at < stored.size(); ++at) {
    Bytes changed = stored;
    changed[at] ^= 1;
    CHECK(error_of([&] { opened_by(keys, changed); }) == ErrorCode::damaged);
  }
}

TEST_CASE("sealed rings open earlier releases and no later one") {
  const KeyRing first(key_named("1"));
  KeyRing second(key_named("2"));
  second.add(first);
  const Bytes plain = random_bytes(100, 1);
  const KeyRing from_second_key(key_named("2"), second.wrap());
  const KeyRing from_first_key(key_named("1"), first.wrap());
  CHECK(opened_by(from_second_key, sealed_by(first, plain)) == plain);
  CHECK(opened_by(from_first_key, sealed_by(second, plain)) == sealed_by(second, plain));
  CHECK(error_of([&] { return KeyRing(key_named("1"), second.wrap()); }) == ErrorCode::damaged);
}

TEST_CASE("sealed titles' secrets and keys are never taken for each other") {
  const StudioSecret secret = StudioSecret::generate();
  const ReleaseKey key = secret.key_for(sha256(random_bytes(1, 1)));
  CHECK(parse_secret(to_text(secret) + "\r\n").value == secret.value);
  CHECK(parse_release_key("\xEF\xBB\xBF " + to_text(key)) == key);
  CHECK(error_of([&] { parse_secret(to_text(key)); }) == ErrorCode::usage);
  CHECK(error_of([&] { parse_release_key(to_text(secret)); }) == ErrorCode::usage);
  CHECK(error_of([&] { parse_release_key(to_text(key) + "0"); }) == ErrorCode::usage);
}

}  // namespace
}  // namespace shoal::testing
