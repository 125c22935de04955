// What a client refuses, though a key that it trusts has signed it.
#include "store/state.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Game, "a signed release that leads outside the folder is refused, and nothing is touched") {
  const Entry link{.path = "link", .type = EntryType::link, .link_target = "data"};
  const Entry data{.path = "data", .type = EntryType::directory};
  const auto entries = GENERATE_COPY(values<std::vector<Entry>>({
      {{.path = "..", .type = EntryType::directory}, {"../outside"}},
      {{"/outside"}},
      {data, {"data/../../outside"}},
      {{.path = ".shoal", .type = EntryType::directory}, {".shoal/state"}},
      {{".SHOAL"}},
      {data, link, {"link/below"}},
      {{.path = "link", .type = EntryType::link, .link_target = "../outside"}},
  }));
  CAPTURE(entries.back().path);
  studio.publish("1", {{"a", file("1")}});
  const bool is_update = GENERATE(false, true);
  if (is_update) player.install();
  studio.offer_unchecked("2", entries);
  const Tree before = everything();
  CHECK(error_of([&] { is_update ? player.update() : player.install(); }) == ErrorCode::untrusted);
  CHECK(difference(everything(), before) == kNothing);

  studio.offer_unchecked("3", {data, link});
  CHECK(player.install().version == "3");
}

struct Trusting : Game {
  Trusting() {
    studio.publish("1", {{"a", file("1")}});
    player.install();
  }

  Tree repository_file(const std::string& path) { return {{path, read_tree(disk, kRepository).at(path)}}; }

  void require_refusal() {
    const Tree before = everything();
    CHECK(error_of([&] { player.update(); }) == ErrorCode::untrusted);
    CHECK(difference(everything(), before) == kNothing);
  }

  // Signs the channel that the player knows again, with any position and key.
  void forge_channel(ChannelPosition position, const PrivateKey& key) {
    Channel channel =
        read_state(disk, player.paths.state).value_or(State()).last_channel().value_or(Channel());
    channel.position = position;
    write_file(disk, Path(kRepository) / stable, sign_channel(channel, "stable", kTitle, key));
  }

  // Makes `roots` the root keys and `signer` the only signing key.
  void rotate(uint32_t number, const std::vector<PrivateKey>& roots, uint32_t threshold,
              const PrivateKey& signer, const std::vector<PrivateKey>& signed_by) {
    KeySet keys{kTitle, number, {}, threshold, {signer.public_key()}};
    for (const PrivateKey& root : roots) keys.root_keys.push_back(root.public_key());
    studio.add_key_set(keys, signed_by);
  }

  std::string stable = channel_path("stable");
  PrivateKey a = PrivateKey::generate();
  PrivateKey b = PrivateKey::generate();
  PrivateKey signer = PrivateKey::generate();
};

TEST_CASE_METHOD(Trusting, "an install follows new key sets, and then refuses the old key") {
  rotate(2, {a, b}, 2, studio_key(), {studio_key(), a, b});
  rotate(3, {b}, 1, signer, {a, b});
  forge_channel({3, 2}, signer);
  studio.request.key = signer;
  studio.publish("2", {{"a", file("2")}});
  CHECK(player.update().version == "2");
  CHECK(player.rollback().version == "1");
  player.unpin();

  disk.remove(Path(kRepository) / key_set_path(3));
  forge_channel({2, 900}, studio_key());
  require_refusal();
}

TEST_CASE_METHOD(Trusting, "a new key set overrides any sequence that a stolen signing key claimed") {
  forge_channel({1, last_sequence(1)}, studio_key());
  player.update();
  rotate(2, {studio_key()}, 1, signer, {studio_key()});
  forge_channel({2, 1}, signer);
  studio.request.key = signer;
  studio.publish("2", {{"a", file("2")}});
  CHECK(player.update().version == "2");
}

TEST_CASE_METHOD(Trusting, "a key set without enough root signatures is not followed") {
  SECTION("none of the old roots") {
    rotate(2, {a}, 1, signer, {a});
  }
  SECTION("one of two") {
    rotate(2, {a, b}, 2, studio_key(), {studio_key(), a, b});
    rotate(3, {a}, 1, signer, {a, a});
  }
  forge_channel({2, 9}, signer);
  require_refusal();
}

TEST_CASE_METHOD(Trusting,
                 "a document that the same key signed for another purpose is refused as the channel") {
  std::string path = stable;
  if (GENERATE(false, true)) {
    studio.request.repository = "/other";
    studio.build.config.title = "another game";
  } else {
    studio.request.channel = "beta";
    path = GENERATE(channel_path("beta"), key_set_path(1));
  }
  for (const char* version : {"8", "9"}) studio.publish(version, {{"a", file(version)}});
  write_tree(disk, kRepository, {{stable, read_tree(disk, studio.request.repository.location).at(path)}});
  require_refusal();
}

TEST_CASE_METHOD(Trusting, "a stale channel is never a step back") {
  const Tree stale = repository_file(stable);
  studio.publish("2", {{"a", file("2")}});
  player.update();
  write_tree(disk, kRepository, stale);
  require_refusal();
  CHECK_THAT(message_of([&] { player.update(); }), Contains("older channel"));
  CHECK(error_of([&] { player.install(); }) == ErrorCode::untrusted);
  CHECK(player.leased_version() == "2");
}

}  // namespace
}  // namespace shoal::testing
