// What is asked of a web server, and what is made of odd replies.
#include "tests/engine/sources/source_fixture.h"

namespace shoal::testing {
namespace {

Extent range_of(const Call& call) {
  return call.range().value_or(Extent{0, call.file->size()});
}

std::string asked_bytes(const Call& call) {
  return call.file->substr(range_of(call).offset, range_of(call).size);
}

TEST_CASE_METHOD(SourceFixture, "touching parts share one closed range", "[sources]") {
  parts.erase(parts.begin() + 2);
  std::ranges::reverse(parts);
  const FaultServer server(files);
  open({server.url()});
  CHECK(reads_all());
  CHECK(server.count() == kPacks + 1);
  CHECK(source->requests_made() == kPacks + 1);
  CHECK(server.count("Range: bytes=0-39999\r\n") == 1);
  CHECK(server.count("Range: bytes=60000-159999\r\n") == 1);
}

TEST_CASE_METHOD(SourceFixture, "a large pack is split into ranges of at least 4 MB", "[sources]") {
  parts.clear();
  add_pack(15, kMiB);
  const FaultServer server(files);
  open({server.url()});
  CHECK(reads_all());
  CHECK(server.count() == 3);
  CHECK(source->bytes_received() == 15 * kMiB);
}

TEST_CASE_METHOD(SourceFixture, "only files that can change are asked for with no-cache", "[sources]") {
  const FaultServer server(files);
  open({server.url()});
  CHECK(reads_all());
  CHECK(server.count("no-cache") == 0);
  CHECK(read_file());
  CHECK_FALSE(read_file("keys/2.bin", Presence::likely_absent));
  CHECK(server.count("Cache-Control: no-cache") == 2);
}

TEST_CASE_METHOD(SourceFixture, "a URL's path is escaped once", "[sources]") {
  const FaultServer server(files);
  open({server.url() + "/my game/é%23/100%/#top"});
  CHECK(read_file());
  CHECK(server.count("GET /my%20game/%C3%A9%23/100%25/channels/stable.bin ") == 1);
}

TEST_CASE_METHOD(SourceFixture, "when Range is ignored each pack is fetched once", "[sources]") {
  want_every_other_part();
  const bool zipped = GENERATE(false, true);
  const FaultServer server(files, [&](const Call& call) {
    call.reply(200, zipped ? "Content-Encoding: gzip\r\n" : "", zipped ? gzip(*call.file) : *call.file);
  });
  open({server.url()});
  CHECK(reads_all());
  CHECK(server.count() == kPacks);
  CHECK(read_file());
}

TEST_CASE_METHOD(SourceFixture, "ranges cut from gzipped bytes lead to whole files", "[sources]") {
  want_every_other_part();
  const FaultServer server(files, [](const Call& call) {
    const std::string zipped = gzip(*call.file);
    if (!call.range()) return call.reply(200, "Content-Encoding: gzip\r\n", zipped);
    const Extent range = range_of(call);
    call.reply_range(range.offset, zipped.substr(range.offset, range.size), "Content-Encoding: gzip\r\n");
  });
  open({server.url()});
  CHECK(reads_all());
}

TEST_CASE_METHOD(SourceFixture, "an endless body is cut off", "[sources]") {
  const int status = GENERATE(200, 404);
  const FaultServer server(files, [&](const Call& call) {
    call.socket.send(fmt::format("HTTP/1.1 {} Endless\r\n\r\n", status));
    for (const std::string more(65536, 'x'); call.socket.send(more);) continue;
  });
  open({server.url()});
  CHECK(error_of([&] { read_parts(); }) == ErrorCode::unavailable);
  if (status == 200) CHECK_THAT(message_of([&] { read_file(); }), Contains("larger than"));
  if (status == 404) CHECK_FALSE(read_file());
}

TEST_CASE_METHOD(SourceFixture, "a bad reply is fetched again", "[sources]") {
  const std::map<std::string, FaultServer::Script> faults{
      {"304 with a body", [](const Call& call) { call.reply(304, "", "stale"); }},
      {"short",
       [](const Call& call) { call.reply_range(range_of(call).offset, asked_bytes(call).substr(0, 9)); }},
      {"late",
       [](const Call& call) { call.reply_range(range_of(call).offset + 1, asked_bytes(call).substr(1)); }},
      {"early", [](const Call& call) { call.reply_range(0, *call.file); }},
      {"shifted", [](const Call& call) { call.reply_range(range_of(call).offset, call.file->substr(1)); }},
      {"padded",
       [](const Call& call) { call.reply_range(range_of(call).offset, asked_bytes(call) + "pad"); }},
      {"spliced", [&](const Call& call) { call.reply_range(range_of(call).offset, files.at(path_of(5))); }},
      {"unlabelled", [](const Call& call) { call.reply(206, "", asked_bytes(call)); }},
      {"empty", [](const Call& call) { call.reply(200); }},
      {"not HTTP", [](const Call& call) { call.socket.send("SSH-2.0\r\n"); }},
  };
  want_every_other_part();
  for (const auto& named : faults) {
    CAPTURE(named.first);
    const FaultServer once(files,
                           [&](const Call& call) { call.number == 0 ? named.second(call) : call.serve(); });
    const FaultServer always(files, named.second);
    const FaultServer sound(files);
    for (const auto& locations : {std::vector{once.url()}, std::vector{always.url(), sound.url()}}) {
      context.progress.done = 0;
      open(locations);
      CHECK(reads_all());
      CHECK(context.progress.done == kTotalSize / 2);
    }
  }
}

TEST_CASE_METHOD(SourceFixture, "a captive portal is named, and its page is never offered", "[sources]") {
  const FaultServer portal(files, [](const Call& call) {
    call.reply(200, "Content-Type: text/html\r\n", "\n<!DOCTYPE html><title>Sign in</title>");
  });
  refusal = ErrorCode::untrusted;
  network.stall_timeout = std::chrono::milliseconds(200);
  options.on_unusable = [](size_t) {};
  open({portal.url()});
  CHECK(error_of([&] { read_file(); }) == ErrorCode::unavailable);
  CHECK_THAT(message_of([&] { read_parts(); }), Contains("captive portal"));
}

TEST_CASE_METHOD(SourceFixture, "a game's own web page is not taken for a portal", "[sources]") {
  files[path_of(0)].replace(0, 6, "<html>");
  const FaultServer server(
      files, [](const Call& call) { call.reply(200, "Content-Type: text/html\r\n", *call.file); });
  open({server.url()});
  CHECK(reads_all());
}

}  // namespace
}  // namespace shoal::testing
