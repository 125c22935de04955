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

TEST_CASE_METHOD(Rotating, "keys: a host's newer title file defeats a source that withholds its key set") {
  const KeyRequest request = request_for({.add_signers = {next.public_key()}});
  player.options.trust = parse_title_file(format_title_file(request.proposed(), {}));
  player.options.channel = "beta";
  CHECK(error_of([&] { player.update(); }) == ErrorCode::unavailable);
  apply_key_request(studio.context, kRepository, request, {next});
  CHECK(player.update().version == "2");
}

TEST_CASE_METHOD(Rotating,
                 "keys: a host's title file leads an update to a repository that was started anew") {
  studio.request.channel = "stable";
  studio.publish("3", {{"a", file("3")}});
  player.update();
  remove_tree(disk, kRepository);
  studio.write_build({{"a", file("anew")}});
  publish(studio.context, {.repository = kRepository, .key = next, .version = "4"}, studio.build);
  player.options.trust =
      parse_title_file(format_title_file(read_repository_keys(studio.context, kRepository), {}));
  CHECK(player.update().version == "4");
}

TEST_CASE_METHOD(Rotating,
                 "keys: a title file with all new roots does not make an install forget what it saw") {
  const Tree stale = read_tree(disk, Path(kRepository) / "channels");
  studio.request.channel = "stable";
  studio.publish("3", {{"a", file("3")}});
  player.update();
  KeyRequest request =
      request_for({.add_roots = {next.public_key()}, .remove_roots = {studio_key().public_key().id().hex()}});
  request.sign(next);
  apply_key_request(studio.context, kRepository, request, {studio_key()});
  write_tree(disk, Path(kRepository) / "channels", stale);
  player.title = parse_title_file(format_title_file(request.proposed(), {}));
  CHECK(error_of([&] { player.install(); }) == ErrorCode::untrusted);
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
