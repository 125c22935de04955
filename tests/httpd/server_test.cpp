#include "httpd/server.h"

#include <thread>

#include "tests/support/loopback.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;

httpd::Response answer(const httpd::Request& request) {
  if (request.path == "/throw") fail(ErrorCode::bug, "scripted");
  return httpd::content_response(request, request.path == "/huge" ? kGiB : 10,
                                 [](uint64_t offset, MutableBytes to) {
                                   for (uint8_t& byte : to) byte = static_cast<uint8_t>('0' + offset++ % 10);
                                 });
}

struct RunningServer {
  explicit RunningServer(httpd::ServerLimits limits = {}) : server("127.0.0.1:0", answer, limits) {}
  ~RunningServer() { stop = true; }

  httpd::Server server;
  const std::string url = server.url();
  std::atomic<bool> stop{false};
  std::jthread thread{[this] { server.run(stop); }};
};

TEST_CASE_METHOD(RunningServer, "a single range is served, and any other is ignored or refused", "[httpd]") {
  const auto get = [&](const std::string& range) {
    return http_get(url, "/", "RANGE: bytes=" + range + "\r\n");
  };
  CHECK_THAT(get("2-4"), StartsWith("HTTP/1.1 206") && Contains("Content-Range: bytes 2-4/10\r\n"));
  CHECK(body_of(get("2-4")) == "234");
  for (const char* tail : {"7-", "-3", "7-99999999999999999999999"}) CHECK(body_of(get(tail)) == "789");
  for (const char* odd : {"4-2", "0-1,3-4", "x-", "-", ""}) CHECK(body_of(get(odd)) == "0123456789");
  for (const char* outside : {"10-", "-0"}) CHECK_THAT(get(outside), StartsWith("HTTP/1.1 416"));
}

TEST_CASE_METHOD(RunningServer, "a connection carries several requests, and HEAD has no body", "[httpd]") {
  const Socket socket(url);
  socket.send("HEAD / HTTP/1.1\r\n\r\nGET /?query HTTP/1.0\r\n\r\n");
  CHECK_THAT(socket.read_head(), Contains("Content-Length: 10\r\n"));
  CHECK_THAT(socket.read_head(), StartsWith("HTTP/1.1 200"));
  CHECK(socket.read_to_end() == "0123456789");
}

TEST_CASE_METHOD(RunningServer, "bad requests and failing handlers get their status", "[httpd]") {
  const auto send = [&](std::string_view request) {
    const Socket socket(url);
    socket.send(request);
    return socket.read_to_end();
  };
  CHECK_THAT(send("nonsense\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  CHECK_THAT(send("GET / HTTP/1.1\r\nContent-Length: 1\r\n\r\nx"), StartsWith("HTTP/1.1 400"));
  CHECK_THAT(send("DELETE / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  CHECK_THAT(http_get(url, "/", "Big: " + std::string(20'000, 'x') + "\r\n"), StartsWith("HTTP/1.1 431"));
  CHECK_THAT(http_get(url, "/throw"), StartsWith("HTTP/1.1 500"));
}

TEST_CASE("connections are limited, and slow clients lose theirs", "[httpd]") {
  const RunningServer running({.connections = 1, .request_timeout = 500ms, .send_timeout = 500ms});
  const Socket slow(running.url);
  slow.send(GENERATE(as<std::string>(), "GET / HT", "GET /huge HTTP/1.1\r\n\r\n"));
  CHECK(http_get(running.url, "/").empty());
  std::string reply;
  for (int tries = 0; tries < 200 && reply.empty(); ++tries) {
    std::this_thread::sleep_for(50ms);
    reply = http_get(running.url, "/");
  }
  CHECK_THAT(reply, StartsWith("HTTP/1.1 200"));
}

TEST_CASE_METHOD(RunningServer, "an address that is malformed or taken is a usage error", "[httpd]") {
  for (const std::string& address :
       std::vector<std::string>{"", "80", ":80", "::1:0", "127.0.0.1:", "127.0.0.1:65536", url.substr(7)}) {
    CHECK(error_of([&] { const httpd::Server second(address, answer); }) == ErrorCode::usage);
  }
}

}  // namespace
}  // namespace shoal::testing
