#include "protocol/key_change.h"

#include "protocol/edition.h"
#include "protocol/key_request.h"
#include "protocol/time_text.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

std::string id_of(const PrivateKey& key) {
  return short_id(key.public_key().id());
}

// Two of the roots a, b and c must agree.
struct Ceremony {
  KeyRequest request_for(const KeyChange& change) const { return {first, next_key_set(first, change)}; }

  PrivateKey a = PrivateKey::generate();
  PrivateKey b = PrivateKey::generate();
  PrivateKey c = PrivateKey::generate();
  PrivateKey signer = PrivateKey::generate();
  PrivateKey fresh = PrivateKey::generate();
  KeySet first = next_key_set(
      {.title = "game"},
      {.add_roots = {a.public_key(), b.public_key(), c.public_key()}, .add_signers = {signer.public_key()}});
};

TEST_CASE_METHOD(Ceremony, "keys: a change that would lock the studio out is refused") {
  const std::vector<KeyChange> changes{{},
                                       {.add_signers = {signer.public_key()}},
                                       {.remove_roots = {id_of(a), id_of(b)}},
                                       {.remove_roots = {id_of(signer)}},
                                       {.remove_roots = {id_of(a).substr(0, 4)}},
                                       {.remove_signers = {id_of(signer)}},
                                       {.revoke = {id_of(signer)}},
                                       {.revoke = {id_of(fresh)}},
                                       {.threshold = 4}};
  CHECK(first.root_threshold == 2);
  for (size_t i = 0; i < changes.size(); ++i) {
    CAPTURE(i);
    CHECK(error_of([&] { next_key_set(first, changes[i]); }) == ErrorCode::usage);
  }
}

TEST_CASE_METHOD(Ceremony, "keys: a revoked key never gets a role again, and a removed one may") {
  const KeySet revoked =
      next_key_set(first, {.add_signers = {fresh.public_key()}, .revoke = {id_of(signer)}});
  CHECK(revoked.former_signing_keys == std::vector{signer.public_key()});
  CHECK(error_of([&] { next_key_set(revoked, {.add_signers = {signer.public_key()}}); }) == ErrorCode::usage);
  CHECK(error_of([&] { next_key_set(revoked, {.add_roots = {signer.public_key()}}); }) == ErrorCode::usage);

  const KeySet removed =
      next_key_set(first, {.add_signers = {fresh.public_key()}, .remove_signers = {id_of(signer)}});
  CHECK(next_key_set(removed, {.add_signers = {signer.public_key()}}).former_signing_keys.empty());
}

TEST_CASE_METHOD(Ceremony, "keys: a request needs the threshold of the present roots and of the new") {
  KeyRequest request = request_for({.add_roots = {fresh.public_key()}, .remove_roots = {id_of(a), id_of(b)}});
  CHECK(error_of([&] { request.sign(signer); }) == ErrorCode::usage);
  for (const PrivateKey* key : {&a, &a, &b, &c}) {
    request.sign(*key);
    request = KeyRequest::parse(request.encode());
    CHECK(error_of([&] { request.signed_key_set(); }) == ErrorCode::untrusted);
  }
  request.sign(fresh);
  CHECK(open_next_key_set(first, request.signed_key_set()) == request.proposed());
}

TEST_CASE_METHOD(Ceremony, "keys: only copies of one request are merged") {
  KeyRequest request = request_for({.add_signers = {fresh.public_key()}});
  KeyRequest copy = request;
  KeyRequest other = request_for({.threshold = 3});
  request.sign(a);
  copy.sign(b);
  other.sign(b);
  CHECK(error_of([&] { request.merge(other); }) == ErrorCode::usage);
  CHECK(request.signatures_lacking(first) == 1);
  request.merge(copy);
  CHECK(open_next_key_set(first, request.signed_key_set()) == request.proposed());
}

TEST_CASE_METHOD(Ceremony, "keys: no damage to a request makes its signatures count for another key set") {
  KeyRequest request = request_for({.add_signers = {fresh.public_key()}});
  request.sign(a);
  const Bytes file = request.encode();
  for (size_t at = 0; at < file.size(); at += 3) {
    CAPTURE(at);
    Bytes changed = file;
    changed[at] ^= 1;
    const auto error = error_of([&] {
      const KeyRequest read = KeyRequest::parse(changed);
      CHECK((read.proposed() == request.proposed() || read.signers().empty()));
    });
    CHECK(error.value_or(ErrorCode::usage) != ErrorCode::bug);
    CHECK(error_of([&] { KeyRequest::parse(ByteView(file).first(at)); }) == ErrorCode::usage);
  }
}

TEST_CASE("keys: a new key set has sequences beyond all of the last one's") {
  const ChannelPosition spent{1, last_sequence(1)};
  CHECK(error_of([&] { next_position(spent, 1); }) == ErrorCode::usage);
  CHECK(next_position(spent, 2) == next_position({1, 7}, 2));
  CHECK(next_position(spent, 2).sequence > spent.sequence);
}

TEST_CASE("keys: an edition lasts for the channel's lifetime, and is due again halfway") {
  const Channel channel = next_edition({.lifetime = 100}, 1, 1000);
  CHECK(!has_expired(channel, 1099));
  CHECK(has_expired(channel, 1100));
  CHECK(!needs_edition(channel, 1, 1049));
  CHECK(needs_edition(channel, 1, 1050));
  CHECK(needs_edition(channel, 2, 1000));
  CHECK(!has_expired(next_edition({}, 1, 1000), INT64_MAX));
}

TEST_CASE("keys: durations and times are as people write them") {
  CHECK(parse_duration("90s") == 90);
  CHECK(parse_duration(" 7 Days ") == 7 * 24 * 3600);
  for (const char* typed : {"", "7", "d", "-1d", "1.5h", "3 months", "600w", "99999999999s"}) {
    CAPTURE(typed);
    CHECK(error_of([&] { parse_duration(typed); }) == ErrorCode::usage);
  }
  CHECK(format_time(1'709'251'199) == "2024-02-29T23:59:59Z");
}

}  // namespace
}  // namespace shoal::testing
