#include "engine/node/follow/release_policy.h"
#include "engine/node/follow/title_trust.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using caching::ReleasePolicy;
using caching::SignedFiles;
using caching::TitleTrust;

ObjectRef object(std::string_view name) {
  return {sha256(as_bytes(name)), 1};
}

Channel channel_of(const std::string& version, ChannelPosition position = {1, 1}) {
  return {position, {{version, object(version).id, object(version), "stable"}}, {}, object("history")};
}

// A title whose every key set has a key of its own.
struct Rotation {
  Rotation() {
    for (uint32_t number = 1; number <= 3; ++number) {
      keys.push_back(PrivateKey::generate());
      const PublicKey key = keys.back().public_key();
      const std::span<const PrivateKey> signers = std::span(keys).last(std::min(number, 2U));
      key_sets[key_set_path(number)] = sign_key_set({"game", number, {key}, 1, {key}}, signers);
    }
  }

  KeySet title_file(uint32_t number) const { return {"game", number - 1, {keys[number - 1].public_key()}}; }
  SignedFiles channel(const std::string& version, ChannelPosition position) const {
    return {{channel_path("stable"),
             sign_channel(channel_of(version, position), "stable", "game", keys[position.key_set - 1])}};
  }

  std::vector<PrivateKey> keys;
  SignedFiles key_sets;
};

TEST_CASE_METHOD(Rotation, "a node follows new keys, and a retired one signs nothing more", "[node]") {
  TitleTrust trust(title_file(1), {*key_sets.begin()});
  CHECK(trust.take(channel("1", {1, 5})));
  CHECK_FALSE(trust.take(channel("0", {1, 4})));
  CHECK_FALSE(trust.take(channel("other", {1, 5})));
  CHECK(trust.take(key_sets));
  CHECK_FALSE(trust.take(channel("stolen", {1, 6})));

  TitleTrust restarted(title_file(1), trust.files());
  CHECK(restarted.files() == trust.files());
  CHECK(restarted.take(channel("2", {3, 1})));
  CHECK(TitleTrust(Rotation().title_file(1), restarted.files()).files().empty());
}

TEST_CASE_METHOD(Rotation, "a node keeps the key sets that older title files need, if they lead to its own",
                 "[node]") {
  SignedFiles forged = key_sets;
  forged[key_set_path(1)] = Rotation().key_sets.at(key_set_path(1));
  TitleTrust trust(title_file(3), forged);
  CHECK(trust.earlier_key_sets_lacking() == 2);
  trust.take(key_sets);
  CHECK(trust.files() == key_sets);
}

struct Releases {
  void offer(const std::string& version, bool is_listed = true) {
    const Channel channel = channel_of(version);
    policy.note_channel("stable", channel);
    if (is_listed) policy.note_objects(channel.offers.front(), {object(version), object("shared")});
  }
  bool pins(std::string_view name) const { return std::ranges::count(pinned(), object(name).id) > 0; }

  std::vector<Hash> pinned() const {
    return policy.pinned_objects([&](const KnownRelease& release) {
      return !release.objects.empty() && release.offer.version != partial;
    });
  }

  ReleasePolicy policy{{}, {}, {}};
  std::string partial;
};

TEST_CASE_METHOD(Releases, "a title's pin moves with its channel, and a version's stays", "[node]") {
  offer("1");
  policy.wish({.version = "1", .pinned = true});
  policy.wish({.pinned = true});
  offer("2");
  offer("3", false);
  CHECK((pins("1") && pins("2") && pins("history")));
  offer("3");
  CHECK((pins("1") && !pins("2") && pins("3")));
  policy.unpin({"stable", "1"});
  CHECK((!pins("1") && pins("3")));
  policy.unpin({});
  CHECK(pinned().empty());
}

TEST_CASE_METHOD(Releases, "a purge holds until a wish or the next release", "[node]") {
  offer("1");
  offer("2");
  CHECK(error_of([&] { policy.purge({.version = "9"}); }) == ErrorCode::usage);
  CHECK((policy.purge({.version = "2"}) == std::vector{object("2").id}));
  offer("2");
  CHECK_FALSE(policy.is_wanted(policy.releases().front()));
  policy.wish({});
  CHECK(policy.is_wanted(policy.releases().front()));
  CHECK(policy.purge({}).size() == 3);
  offer("3");
  CHECK(policy.is_wanted(policy.releases().front()));
}

TEST_CASE_METHOD(Releases, "a pin holds what is whole until its successor is", "[node]") {
  offer("1");
  policy.wish({.pinned = true});
  partial = "2";
  offer("2");
  CHECK((pins("1") && pins("2")));
  partial.clear();
  CHECK_FALSE(pins("1"));

  Channel promoted = channel_of("2");
  promoted.offers.front().layout = object("new layout");
  policy.note_channel("stable", promoted);
  CHECK((pins("2") && !policy.releases().front().is_listed()));
}

TEST_CASE_METHOD(Releases, "a purge ends with a rollback, a removal or settings that pin", "[node]") {
  offer("1");
  offer("2");
  policy.purge({});
  offer("1");
  CHECK(policy.is_wanted(policy.releases().back()));
  CHECK_FALSE(ReleasePolicy({.pinned = true}, {}, policy.releases()).releases().front().purged);
  policy.wish({.pinned = true});
  policy.forget_decisions();
  CHECK((pinned().empty() && !policy.releases().front().purged));
}

TEST_CASE_METHOD(Releases, "an unpin that a wider pin would undo is refused", "[node]") {
  offer("1");
  policy.wish({.pinned = true});
  CHECK(error_of([&] { policy.unpin({.channel = "stable"}); }) == ErrorCode::usage);
  CHECK(error_of([&] { policy.unpin({.version = "1"}); }) == ErrorCode::usage);
}

}  // namespace
}  // namespace shoal::testing
