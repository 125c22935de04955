#include "engine/keys/rotation.h"

#include "engine/keys/refresh.h"
#include "protocol/time_text.h"
#include "tests/support/faults.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

struct Rotating : Game {
  Rotating() {
    studio.publish("1", {{"a", file("1")}});
    player.install();
    studio.request.channel = "beta";
    studio.publish("2", {{"a", file("2")}});
  }

  KeyRequest request_for(const KeyChange& change) {
    KeyRequest request = request_next_keys(studio.context, kRepository, player.title.trust, change);
    request.sign(studio_key());
    return request;
  }

  KeyChange replacement() const {
    return {.add_signers = {next.public_key()}, .remove_signers = {studio_key().public_key().id().hex()}};
  }

  PrivateKey next = PrivateKey::generate();
};

TEST_CASE_METHOD(Rotating, "keys: a rotation that is cut short is finished by applying it again", "[crash]") {
  const KeyRequest request = request_for(replacement());
  const auto apply = [&](MemoryFileSystem& fs) {
    Studio there(fs);
    return apply_key_request(there.context, kRepository, request, {next});
  };
  for (const Fault fault : kCrashes) {
    const size_t points = for_each_fault(fault, disk, apply, [&](const Aftermath& aftermath) {
      CAPTURE(aftermath.point);
      MemoryFileSystem left({}, aftermath.image);
      const KeyReport report = apply(left);
      CHECK(report.keys == request.proposed());
      REQUIRE(report.channels.size() == 2);
      for (const ChannelStanding& standing : report.channels)
        CHECK(standing.channel.value_or(Channel()).position.key_set == 2);
      Player updating(left);
      updating.options.channel = "beta";
      CHECK(updating.update().version == "2");
    });
    CHECK(points > 3);
  }
}

TEST_CASE_METHOD(Rotating, "keys: a rotation that cannot sign the channels changes nothing") {
  const KeyRequest request = request_for(replacement());
  const Tree before = everything();
  const auto error_with = [&](const Resigning& resigning) {
    return error_of([&] { apply_key_request(studio.context, kRepository, request, resigning); });
  };
  CHECK(error_with({}) == ErrorCode::usage);
  CHECK(error_with({studio_key()}) == ErrorCode::untrusted);
  CHECK(error_with({next, {"nightly"}}) == ErrorCode::no_release);
  CHECK(difference(everything(), before) == kNothing);
}

TEST_CASE_METHOD(Rotating, "keys: a request is void once another has been applied") {
  const KeyRequest slower = request_for({.add_signers = {PrivateKey::generate().public_key()}});
  apply_key_request(studio.context, kRepository, request_for(replacement()), {next});
  CHECK(error_of([&] { apply_key_request(studio.context, kRepository, slower, {next}); }) ==
        ErrorCode::usage);
}

TEST_CASE_METHOD(Rotating, "keys: an expiry lasts through publishing and rotation") {
  refresh_channels(studio.context, kRepository, {"beta", parse_duration("7d")}, studio_key());
  studio.publish("3", {{"a", file("3")}});
  const KeyReport report = apply_key_request(studio.context, kRepository, request_for(replacement()), {next});
  for (const auto& [name, signer, channel] : report.channels)
    CHECK((channel.value_or(Channel()).expires_at != 0) == (name == "beta"));
}

}  // namespace
}  // namespace shoal::testing
