// What a launcher does to one game, and how the library takes bad arguments.
#include <array>
#include <cstddef>

#include "protocol/seal_text.h"
#include "tests/c/embedding.h"

namespace shoal::testing {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Embedding, "C: install, check, update, repair, roll back, pin and uninstall") {
  CHECK(text(status().version).empty());
  const shoal_job_options dry{.size = sizeof dry, .dry_run = 1};
  CHECK(shoal_job_report(run(shoal_update, game, &dry))->download_planned > 4 * kFileSize);
  CHECK(tree().empty());
  CHECK(text(update().version) == "1");
  const Tree first = part({"levels"});
  CHECK(difference(tree(), first) == kNothing);
  CHECK(events(SHOAL_EVENT_PLAYABLE).size() == 1);

  build["code"].content = flipped(build["code"].content, {9});
  studio.build.meta = {{"notes", "Größer"}};
  studio.publish("2", build);
  const shoal_status& checked = *shoal_job_status(run(shoal_check, game));
  CHECK(checked.verdict == SHOAL_VERDICT_UPDATE_AVAILABLE);
  REQUIRE(checked.offered_meta_count == 1);
  CHECK(text(checked.offered_meta[0].value) == "Größer");
  const shoal_report& updated = update();
  CHECK(text(updated.from_version) == "1");
  CHECK(updated.bytes_from_origin < kMetadata);

  write({{"menu", file("changed")}});
  shoal_job* verifying = start(shoal_verify, game, nullptr);
  CHECK(finish(verifying) == SHOAL_ERROR_DAMAGED);
  CHECK(text(shoal_job_damage(verifying)->changed[0]) == "menu");
  CHECK(shoal_job_report(run(shoal_repair, game, nullptr))->displaced_count == 1);
  CHECK(difference(tree(), part({"levels"})) == kNothing);

  const size_t requests = server.count();
  run(shoal_rollback, game, nullptr);
  CHECK(server.count() == requests);
  CHECK(difference(tree(), first) == kNothing);
  CHECK(text(update().version) == "1");
  CHECK(shoal_job_report(run(shoal_unpin, game, nullptr))->changed);
  CHECK(text(update().version) == "2");
  run(shoal_pin, game, "1", nullptr);
  CHECK(status().pinned);

  write({{"save", file("mine")}});
  run(shoal_uninstall, game, nullptr);
  CHECK(difference(tree(), {{"save", file("mine")}}) == kNothing);
}

TEST_CASE_METHOD(Embedding, "C: groups are chosen at first, and changed later, in a folder named in UTF-8") {
  game = open("jeu à 游戏", {.groups = "lang=fr", .prefer = SHOAL_PREFER_TIME});
  update();
  CHECK(difference(tree("jeu à 游戏"), part({"fr"})) == kNothing);
  run(shoal_change_groups, game, "hd", "lang=fr", nullptr);
  update();
  CHECK(difference(tree("jeu à 游戏"), part({"hd", "levels"})) == kNothing);
  CHECK(status().group_count == 5);
  CHECK(finish(start(shoal_change_groups, game, "absent", nullptr, nullptr)) == SHOAL_ERROR_USAGE);
}

TEST_CASE_METHOD(Embedding, "C: a host tells an app that is too old from an update that is required") {
  game = open("game", {.host = "app=1.4, unity=2021.3.15f1"});
  update();
  studio.build.requirements = to_requirements(std::array{std::string("app>=2")});
  studio.publish("2", build);
  CHECK(shoal_job_status(run(shoal_check, game))->verdict == SHOAL_VERDICT_APP_TOO_OLD);
  studio.build.requirements.clear();
  studio.request.min_version = "3";
  studio.publish("3", build);
  CHECK(shoal_job_status(run(shoal_check, game))->verdict == SHOAL_VERDICT_UPDATE_REQUIRED);
  CHECK(finish(start(shoal_play, game, nullptr)) == SHOAL_ERROR_NO_RELEASE);
}

TEST_CASE_METHOD(Embedding, "C: the trust that the host compiled in outranks what the folder remembers") {
  studio.build.meta = {{"launch", "code"}};
  studio.publish("2", build);
  update();
  CHECK(status().startable);
  const std::string other = PrivateKey::generate().public_key().pem();
  game = open("game", {.trust = other.c_str()});
  CHECK(finish(start(shoal_play, game, nullptr)) == SHOAL_ERROR_UNTRUSTED);
  CHECK(finish(start(shoal_update, game, nullptr)) == SHOAL_ERROR_UNTRUSTED);
  CHECK(!status().startable);
  CHECK(status().meta_count == 0);
}

TEST_CASE_METHOD(Embedding, "C: a sealed release is preloaded, and its key opens it with no more download") {
  update();
  make_directories(disk, std::filesystem::temp_directory_path());  // for the publisher's scratch files
  const StudioSecret secret = StudioSecret::generate();
  studio.context.held_keys = std::make_shared<HeldKeys>(HeldKeys{{secret}});
  build["code"] = file(noise(kFileSize, 77));
  const Offer sealed = studio.publish("2", build).offer;
  const shoal_report& report = update();
  CHECK(text(report.version) == "1");
  CHECK(text(report.locked_version) == "2");
  CHECK(status().preloaded);
  CHECK(finish(start(shoal_pin, open("other"), "2", nullptr)) == SHOAL_ERROR_WAITING);

  const size_t objects = server.count("/objects/");
  REQUIRE(shoal_add_release_key(game, to_text(secret.key_for(sealed.seal.value().salt)).c_str(), &error) ==
          SHOAL_OK);
  CHECK(text(update().version) == "2");
  CHECK(server.count("/objects/") == objects);
  CHECK(difference(tree(), part({"levels"})) == kNothing);
}

TEST_CASE_METHOD(Embedding, "C: a hook signs each request, and renews a token that was refused") {
  struct Signer {
    int waits = 3;
    std::string token = "Authorization: stale";
    shoal_code answer = SHOAL_OK;
  } signer;
  const auto sign = [](void* user, const shoal_request* request, int32_t rejected, shoal_signing* signing) {
    Signer& self = *static_cast<Signer*>(user);
    if (rejected != 0) self.token = "Authorization: fresh";
    if (self.waits-- > 0) return shoal_code{SHOAL_PENDING};
    shoal_signing_set_url(signing, (text(request->url) + "?sig=secret").c_str());
    shoal_signing_add_header(signing, self.token.c_str());
    return self.answer;
  };
  const std::array<const char*, 2> headers{"X-Shop: reef", nullptr};
  required_text = "Authorization: fresh";
  game = open("game", {.headers = headers.data(), .sign = sign, .sign_user = &signer});
  update();
  CHECK(server.count("stale") == 1);
  CHECK(server.count("?sig=secret") == server.count());
  CHECK(server.count("X-Shop: reef") == server.count());

  signer.token = "X-Token: a\r\nX-Injected: b";
  CHECK(finish(start(shoal_update, game, nullptr)) == SHOAL_ERROR_USAGE);
  CHECK(server.count("X-Injected") == 0);
  signer.answer = SHOAL_ERROR_CANCELLED;
  CHECK(finish(start(shoal_update, game, nullptr)) == SHOAL_ERROR_CANCELLED);
}

TEST_CASE_METHOD(Embedding, "C: the log sink and the wake hook hear of a job, and lost events are counted") {
  struct Heard {
    std::atomic<uint64_t> committed_game{0};
    std::atomic<int> wakes{0};
  } heard;
  start_engine({.event_capacity = 2,
                .user = &heard,
                .log =
                    [](void* user, int32_t, uint64_t id, const char* line) {
                      if (text(line).starts_with("commit done"))
                        static_cast<Heard*>(user)->committed_game = id;
                    },
                .wake = [](void* user) { ++static_cast<Heard*>(user)->wakes; }});
  update();
  update();
  const uint64_t id = shoal_game_id(game);
  const std::vector<Event> dropped = events(SHOAL_EVENT_DROPPED);
  start_engine();
  CHECK(heard.committed_game == id);
  CHECK(heard.wakes > 0);
  CHECK(dropped.at(0).count == 2);
}

TEST_CASE_METHOD(Embedding, "C: a bad argument gives a code and names itself") {
  const auto refusal = [&](shoal_game_options options) {
    shoal_game* opened = game;
    CHECK(shoal_game_open(engine, &options, &opened, &error) == SHOAL_ERROR_USAGE);
    CHECK(opened == nullptr);
    return text(error.message);
  };
  constexpr uint32_t kSize = sizeof(shoal_game_options);
  const char* key = trust.c_str();
  CHECK_THAT(refusal({0, "game", nullptr, key}), Contains("`size`"));
  CHECK_THAT(refusal({kSize, nullptr, nullptr, key}), Contains("`folder`"));
  CHECK_THAT(refusal({kSize, "\xff", nullptr, key}), Contains("UTF-8"));
  CHECK_THAT(refusal({kSize, "game"}), Contains("`trust`"));
  CHECK_THAT(refusal({.size = kSize, .folder = "game", .trust = key, .prefer = 7}), Contains("`prefer`"));
  CHECK(!refusal({kSize, "game", nullptr, "no key"}).empty());
  CHECK(!refusal({kSize, "game", "ftp://127.0.0.1/repo", key}).empty());
  CHECK(!refusal({kSize, "game", nullptr, key, "../up"}).empty());

  const shoal_limits few{sizeof few, 1};
  CHECK(shoal_set_limits(engine, &few, &error) == SHOAL_ERROR_USAGE);
  CHECK(shoal_update(nullptr, nullptr, nullptr, nullptr) == SHOAL_ERROR_USAGE);
  CHECK(shoal_confirm(game, &error) == SHOAL_ERROR_USAGE);
  CHECK(shoal_seed(game, 1, &error) == SHOAL_ERROR_USAGE);
  CHECK(shoal_add_release_key(game, "no key", &error) == SHOAL_ERROR_USAGE);
  CHECK(shoal_job_report(nullptr) == nullptr);
  CHECK(text(shoal_code_text(SHOAL_ERROR_BUSY)) != shoal_code_text(-5));
  CHECK(shoal_version() == SHOAL_VERSION_NUMBER);
}

TEST_CASE_METHOD(Embedding, "C: a struct of an older or newer header works, unless it asks for the unknown") {
  const shoal_job_options older{.size = offsetof(shoal_job_options, dry_run), .dry_run = 1};
  shoal_job* job = run(shoal_update, game, &older);
  CHECK(!tree().empty());
  shoal_progress brief{.size = offsetof(shoal_progress, phase), .phase = -7};
  shoal_job_progress(job, &brief);
  CHECK(brief.state == SHOAL_JOB_DONE);
  CHECK(brief.phase == -7);

  struct {
    shoal_job_options known{sizeof(shoal_job_options) + sizeof(int32_t)};
    int32_t unknown = 0;
  } newer;
  run(shoal_update, game, &newer.known);
  newer.unknown = 1;
  CHECK(shoal_update(game, &newer.known, nullptr, &error) == SHOAL_ERROR_USAGE);
}

TEST_CASE_METHOD(Embedding, "C: health is reported only once the host asks, and until it stops") {
  const FaultServer tracker(no_files, [](const Call& call) {
    call.reply(204, "Connection: close\r\n");
    call.socket.shut_down();
  });
  const std::string address = tracker.url();
  shoal_health_options health{sizeof health, address.c_str(), "Not A Tag!", "wifi"};
  CHECK(shoal_set_health_reports(engine, &health, &error) == SHOAL_ERROR_USAGE);
  update();
  health.platform = "linux";
  REQUIRE(shoal_set_health_reports(engine, &health, &error) == SHOAL_OK);
  CHECK(tracker.count() == 0);
  shoal_suspend(engine);
  shoal_resume(engine);
  run(shoal_verify, game, nullptr);
  CHECK(eventually([&] { return tracker.count("POST /report") == 1; }));
  REQUIRE(shoal_set_health_reports(engine, nullptr, &error) == SHOAL_OK);
  run(shoal_verify, game, nullptr);
  start_engine();
  CHECK(tracker.count() == 1);
}

}  // namespace
}  // namespace shoal::testing
