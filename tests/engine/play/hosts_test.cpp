// What a host may start: its versions, its trust, and the channel's minimum.
#include "engine/play/play.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

struct Hosts : Game {
  void publish(const std::string& version, const std::string& requirements) {
    studio.build.requirements = requirements;
    studio.build.meta = {{"notes", "about " + version}};
    studio.publish(version, {{"code", file(version)}});
  }

  void run_app(const std::string& version) { player.options.host = {{"app", version}}; }
  Status check() { return shoal::check(player.context, player.paths.root, player.options); }
  std::optional<ErrorCode> refusal_to_start() {
    return error_of([&] { const Play play(player.context, player.paths.root, {player.options}); });
  }
};

TEST_CASE_METHOD(Hosts, "each host gets the newest release that fits it") {
  publish("1a", "app>=1,app<2");
  publish("2a", "app>=2,app<3");
  publish("1b", "app>=1,app<2");
  publish("3a", "app>=3,app<4");
  const auto [app, version] =
      GENERATE(table<std::string, std::string>({{"1.5", "1b"}, {"2", "2a"}, {"3.0.1", "3a"}}));
  run_app(app);
  CHECK(player.install().version == version);
  const std::string unfit = app == "2" ? "3a" : "2a";
  CHECK(error_of([&] { player.install(unfit); }) == ErrorCode::no_release);
}

TEST_CASE_METHOD(Hosts, "a host that nothing fits is told why, and gets nothing") {
  publish("1", "app>=2");
  CHECK_THAT(message_of([&] { player.install(); }), Catch::Contains("--host app="));
  run_app("1");
  CHECK_THAT(message_of([&] { player.install(); }), Catch::Contains("update the app"));
  CHECK(player.tree().empty());
}

TEST_CASE_METHOD(Hosts, "after the app is updated, content for the old app is not handed out") {
  publish("1", "app<2");
  run_app("1");
  player.install();
  run_app("2");
  CHECK(refusal_to_start() == ErrorCode::no_release);
  publish("2", "app>=2");
  CHECK(check().verdict == Verdict::update_required);
  player.update();
  CHECK(!refusal_to_start());
  CHECK(error_of([&] { player.rollback(); }) == ErrorCode::no_release);
}

TEST_CASE_METHOD(Hosts, "an available update, a required one and an app that is too old are told apart") {
  publish("1", "");
  run_app("1");
  player.install();
  CHECK(check().verdict == Verdict::current);

  const bool is_forced = GENERATE(false, true);
  const bool needs_new_app = GENERATE(false, true);
  if (is_forced) studio.request.min_version = "2";
  publish("2", needs_new_app ? "app>=2" : "");
  // A device cannot obey a channel that it has not seen.
  CHECK(!refusal_to_start());

  const Status seen = check();
  CHECK(seen.verdict == (needs_new_app ? Verdict::app_too_old
                         : is_forced   ? Verdict::update_required
                                       : Verdict::update_available));
  CHECK(seen.meta.at("notes") == "about 1");
  CHECK(seen.offered_meta.at("notes") == (needs_new_app ? "about 1" : "about 2"));
  player.go_offline();
  CHECK(seen.startable == !is_forced);
  CHECK(refusal_to_start().has_value() == is_forced);
}

TEST_CASE_METHOD(Hosts, "opening an install goes by the host's trust, not the disk's") {
  publish("1", "");
  player.install();
  player.options.trust = player.title;
  CHECK(!refusal_to_start());
  player.options.trust->trust.root_keys = {PrivateKey::generate().public_key()};
  CHECK(refusal_to_start() == ErrorCode::untrusted);
  CHECK(error_of([&] { player.update(); }) == ErrorCode::untrusted);
}

}  // namespace
}  // namespace shoal::testing
