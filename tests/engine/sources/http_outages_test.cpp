// Failover, retries and pace.
#include "engine/sources/http/pacing.h"
#include "tests/engine/sources/source_fixture.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;

TEST_CASE_METHOD(SourceFixture, "a bad mirror is asked once and then demoted", "[sources]") {
  const int status = GENERATE(401, 403, 404, 500, 503);
  const FaultServer bad(files, [&](const Call& call) { call.reply(status); });
  const FaultServer sound(files);
  open({bad.url(), sound.url()});
  CHECK(read_file());
  CHECK(reads_all());
  CHECK(bad.count() == 1);
}

TEST_CASE_METHOD(SourceFixture, "each mirror is asked once for a missing file, or only the best",
                 "[sources]") {
  const FaultServer bucket(files, [](const Call& call) { call.reply(403); });
  const FaultServer sound(files);
  open({bucket.url(), sound.url()});
  CHECK_FALSE(read_file("keys/2.bin", Presence::likely_absent));
  CHECK(source->requests_made() == 1);
  CHECK_FALSE(read_file("keys/2.bin"));
  CHECK(source->requests_made() == 3);
}

TEST_CASE_METHOD(SourceFixture, "a refused connection fails over, or fails naming the URL", "[sources]") {
  const Socket closed;
  const FaultServer sound(files);
  open({closed.url(), sound.url()});
  CHECK(reads_all());

  options.on_unusable = [](size_t) {};
  open({closed.url() + "/game?token=secret"});
  CHECK_THAT(message_of([&] { read_parts(); }),
             Contains(closed.url() + "/game/objects/") && !Contains("secret"));
  CHECK(source->requests_made() < 15);
}

TEST_CASE_METHOD(SourceFixture, "cut transfers resume with no byte fetched twice", "[sources]") {
  const FaultServer server(files, [](const Call& call) { call.cut_after(33'333); });
  open({server.url()});
  CHECK(reads_all());
  CHECK(source->bytes_received() == kTotalSize);
  CHECK(read_file(path_of(0)));
  CHECK(source->bytes_received() == kTotalSize + kPartsInPack * kPartSize);
}

TEST_CASE_METHOD(SourceFixture, "an outage after progress is ridden out", "[sources]") {
  const FaultServer server(
      files, [](const Call& call) { call.number >= 1 && call.number <= 5 ? call.reply(502) : call.serve(); });
  open({server.url()});
  CHECK(read_file());
  CHECK(reads_all());
}

TEST_CASE_METHOD(SourceFixture, "a mirror is left alone for as long as Retry-After says", "[sources]") {
  const FaultServer busy(files, [](const Call& call) { call.reply(503, "Retry-After: 20\r\n"); });
  const FaultServer flaky(files, [](const Call& call) { call.number < 3 ? call.reply(500) : call.serve(); });
  open({busy.url(), flaky.url()});
  CHECK(read_file());
  CHECK(busy.count() == 1);
}

TEST_CASE_METHOD(SourceFixture, "silence is a stall, and a trickle is not", "[sources]") {
  network.stall_timeout = 400ms;
  const FaultServer server(files, [](const Call& call) {
    if (call.number == 0) return call.stall();
    const std::string reply = call.proper_reply();
    const size_t head_size = reply.size() - call.file->size();
    call.socket.send(reply.substr(0, head_size));
    for (const char letter : *call.file) {
      std::this_thread::sleep_for(60ms);
      call.socket.send({&letter, 1});
    }
  });
  open({server.url()});
  CHECK(read_file());
  CHECK(server.count() == 2);
  CHECK_THAT(log, Contains("stalled"));
}

TEST_CASE_METHOD(SourceFixture, "a slow caller holds the download back and is no stall", "[sources]") {
  parts.clear();
  for (int pack = 0; pack < 2; ++pack) add_pack(12, kMiB);
  network.stall_timeout = 1500ms;
  const FaultServer server(files);
  std::optional<uint64_t> read_ahead;
  const auto dawdle = [&](auto...) {
    if (read_ahead) return;
    std::this_thread::sleep_for(2s);
    read_ahead = source->bytes_received();
  };
  open({server.url()}).read_parts(parts, dawdle, {.max_workers = 1});
  CHECK(read_ahead < 16 * kMiB);
  CHECK_THAT(log, !Contains("stalled"));
}

TEST_CASE_METHOD(SourceFixture, "a cancel ends a silence, a backoff and a wait for the cap", "[sources]") {
  const std::string wait = GENERATE("silence", "backoff", "cap");
  network.stall_timeout = 1h;
  network.bytes_per_second = wait == "cap" ? 1 : 0;
  const FaultServer server(files, [&](const Call& call) {
    if (wait == "backoff") call.reply(503, "Retry-After: 30\r\n");
    if (wait == "cap") call.serve();
    std::this_thread::sleep_for(30ms);
    context.cancel_requested = true;
  });
  open({server.url()});
  CHECK(error_of([&] { read_parts(); }) == ErrorCode::cancelled);
  CHECK(context.progress.done == 0);
}

TEST_CASE("the rate limit spaces bytes out, and idle time earns little", "[sources]") {
  const SteadyClock::time_point start(1h);
  RateLimit limit(1000);
  limit.restart(start);
  CHECK(limit.admit(500, start) == start + 500ms);
  CHECK(limit.admit(500, start + 600ms) == start + 1s);
  CHECK(limit.admit(1000, start + 60s) == start + 60s + 750ms);
}

TEST_CASE("the window fits the link", "[sources]") {
  // How many large requests are in flight after five seconds.
  const auto settle = [](uint64_t link_rate, uint64_t connection_rate, SteadyClock::duration held_each_step) {
    RequestWindow window;
    SteadyClock::time_point now;
    uint64_t bytes = 0;
    size_t requests = 0;
    for (int step = 1; step <= 50; ++step) {
      for (requests = 0; window.has_room(requests, requests * RequestWindow::kFullWeight);) ++requests;
      bytes += std::min(link_rate, requests * connection_rate) / 10;
      window.update(now += 100ms, bytes, step * held_each_step);
    }
    return requests;
  };
  CHECK(settle(kGiB, 500 * kKiB, {}) == RequestWindow::kMaxRequests);
  CHECK(settle(100 * kKiB, kGiB, {}) == 2);
  CHECK(settle(kGiB, kGiB, 50ms) == 4);
}

}  // namespace
}  // namespace shoal::testing
