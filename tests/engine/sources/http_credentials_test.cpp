// Tokens, headers and redirects.
#include "tests/engine/sources/source_fixture.h"

namespace shoal::testing {
namespace {

TEST_CASE_METHOD(SourceFixture, "credentials reach their own server and no other, nor the log", "[sources]") {
  const FaultServer other(files);
  const FaultServer origin(files, [&](const Call& call) {
    if (call.mentions("/keys/")) return call.reply(404);
    if (call.mentions("/old/")) return call.redirect("/new/" + std::string(kChannel));
    call.redirect(other.url() + call.target() + "&signature=1");
  });
  network.headers = {"X-Key: secret1"};
  network.authorize = [](const std::string&) { return Credentials{{"X-Token: secret2"}, "b=secret3"}; };
  open({"http://me:secret4@" + origin.url().substr(7) + "/old?a=secret5"})
      .add_mirrors(std::vector{other.url()});
  CHECK(read_file());
  CHECK_FALSE(read_file("keys/2.bin"));

  for (const char* secret : {"secret1", "secret2", ".bin?a=secret5&b=secret3 ", "Authorization: Basic"}) {
    CHECK(origin.count(secret) == 3);
  }
  CHECK(other.count(".bin?signature=1 ") == 1);
  CHECK(other.count("secret") + other.count("Authorization") == 0);
  CHECK_THAT(log, Contains("keys/2.bin") && !Contains("secret"));
}

TEST_CASE_METHOD(SourceFixture, "expired credentials are renewed with progress kept", "[sources]") {
  const int status = GENERATE(401, 403);
  std::atomic<int> served{0};
  const FaultServer server(files, [&](const Call& call) {
    // Each token lasts for two replies.
    if (!call.mentions(fmt::format("?token={} ", served / 2))) return call.reply(status);
    ++served;
    call.cut_after(50'000);
  });
  std::vector<std::string> asked;
  network.authorize = [&](const std::string& url) {
    asked.push_back(url);
    return Credentials{.query = fmt::format("token={}", served / 2)};
  };
  open({server.url() + "/game/"});
  CHECK(reads_all());
  CHECK(source->bytes_received() == kTotalSize);
  REQUIRE(asked.size() > 1);
  CHECK(asked.back() == server.url() + "/game");
}

TEST_CASE_METHOD(SourceFixture, "credentials that never work are not renewed for ever", "[sources]") {
  const FaultServer server(files, [](const Call& call) { call.reply(401); });
  network.authorize = [](const std::string&) { return Credentials{}; };
  open({server.url()});
  CHECK_THAT(message_of([&] { read_file(); }), Contains("401"));
  CHECK(server.count() == 3);
  CHECK(error_of([&] { read_parts(); }) == ErrorCode::unavailable);
}

TEST_CASE_METHOD(SourceFixture, "a failure to authorize ends the call", "[sources]") {
  const FaultServer server(files);
  network.authorize = [](const std::string&) { return Credentials{{"A: b\nC: d"}}; };
  open({server.url()});
  CHECK(error_of([&] { read_parts(); }) == ErrorCode::usage);
  CHECK(server.count() == 0);
}

TEST_CASE_METHOD(SourceFixture, "an expired signed URL is replaced by asking the origin again", "[sources]") {
  const FaultServer edge(files,
                         [](const Call& call) { call.mentions("=old") ? call.reply(403) : call.serve(); });
  const FaultServer origin(files, [&](const Call& call) {
    call.redirect(edge.url() + call.target() + (call.number == 1 ? "?signature=old" : "?signature=new"));
  });
  open({origin.url()});
  CHECK(reads_all());
  CHECK(source->bytes_received() == kTotalSize);
  CHECK_THAT(log, Contains("403") && !Contains("signature"));
}

TEST_CASE_METHOD(SourceFixture, "redirects are limited in number and to the web", "[sources]") {
  const std::string to = GENERATE("/again", "file:///shoal-test/absent.bin");
  const FaultServer server(files, [&](const Call& call) { call.redirect(to); });
  open({server.url()});
  CHECK_THAT(message_of([&] { read_file(); }), Contains("redirects"));
  CHECK(server.count() <= 9);
}

}  // namespace
}  // namespace shoal::testing
