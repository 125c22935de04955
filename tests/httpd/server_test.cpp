#include "httpd/server.h"

#include <list>

#include "tests/httpd/running_server.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;

httpd::Response answer(const httpd::Request& request) {
  if (request.path == "/throw") fail(ErrorCode::bug, "scripted");
  if (request.path == "/echo") {
    httpd::Response echo =
        httpd::text_response(200, request.client + " " + request.query + " " + request.body);
    echo.headers.push_back({"X-Echo", request.body});
    return echo;
  }
  return httpd::content_response(request, request.path == "/huge" ? kGiB : 10,
                                 [](uint64_t offset, MutableBytes to) {
                                   for (uint8_t& byte : to) byte = static_cast<uint8_t>('0' + offset++ % 10);
                                 });
}

struct DigitServer : RunningServer {
  explicit DigitServer(httpd::ServerLimits limits = {}) : RunningServer(answer, limits) {}

  std::string send(std::string_view request) const {
    const Socket socket(url);
    socket.send(request);
    return socket.read_to_end();
  }
};

TEST_CASE_METHOD(DigitServer, "a single range is served, and any other is ignored or refused", "[httpd]") {
  const auto get = [&](const std::string& range) {
    return http_get(url, "/", "RANGE: bytes=" + range + "\r\n");
  };
  CHECK_THAT(get("2-4"), StartsWith("HTTP/1.1 206") && Contains("Content-Range: bytes 2-4/10\r\n"));
  CHECK(body_of(get("2-4")) == "234");
  for (const char* tail : {"7-", "-3", "7-99999999999999999999999"}) CHECK(body_of(get(tail)) == "789");
  for (const char* odd : {"4-2", "0-1,3-4", "x-", "-", ""}) CHECK(body_of(get(odd)) == "0123456789");
  for (const char* outside : {"10-", "-0"}) CHECK_THAT(get(outside), StartsWith("HTTP/1.1 416"));
}

TEST_CASE_METHOD(DigitServer, "a connection carries several requests, and HEAD has no body", "[httpd]") {
  const Socket socket(url);
  socket.send("HEAD / HTTP/1.1\r\n\r\nGET /?query HTTP/1.0\r\n\r\n");
  CHECK_THAT(socket.read_head(), Contains("Content-Length: 10\r\n"));
  CHECK_THAT(socket.read_head(), StartsWith("HTTP/1.1 200"));
  CHECK(socket.read_to_end() == "0123456789");
}

TEST_CASE_METHOD(DigitServer, "bad requests and failing handlers get their status", "[httpd]") {
  CHECK_THAT(send("nonsense\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  CHECK_THAT(send("GET / HTTP/1.1\r\nContent-Length: 1\r\n\r\nx"), StartsWith("HTTP/1.1 400"));
  CHECK_THAT(send("DELETE / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  CHECK_THAT(http_get(url, "/", "Big: " + std::string(20'000, 'x') + "\r\n"), StartsWith("HTTP/1.1 431"));
  CHECK_THAT(send("POST / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  CHECK_THAT(http_get(url, "/throw"), StartsWith("HTTP/1.1 500"));
}

TEST_CASE("a POST has a bounded body, which may come in pieces and never reaches a header line", "[httpd]") {
  const DigitServer running({.body_size = 8});
  const Socket socket(running.url);
  for (const char letter : std::string("POST /echo?a=%20 HTTP/1.1\r\nContent-Length: 8\r\n\r\nx\r\nEvil:")) {
    socket.send({&letter, 1});
  }
  socket.send("GET /echo HTTP/1.0\r\n\r\n");
  CHECK_THAT(socket.read_head(), Contains("X-Echo: x\\x0d\\x0aEvil:\r\n"));
  CHECK_THAT(socket.read_to_end(),
             StartsWith("127.0.0.1 a=%20 x\r\nEvil:HTTP/1.1 200") && Catch::EndsWith("1  "));

  const auto post = [&](const std::string& rest) { return running.send("POST /echo HTTP/1.1\r\n" + rest); };
  CHECK_THAT(post("Content-Length: 9\r\n\r\n123456789"), StartsWith("HTTP/1.1 413"));
  CHECK_THAT(post("Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"), StartsWith("HTTP/1.1 411"));
  CHECK_THAT(post("Content-Length: 1\r\nContent-Length: 2\r\n\r\n12"), StartsWith("HTTP/1.1 400"));
}

TEST_CASE_METHOD(DigitServer, "a long pipeline is answered in order", "[httpd]") {
  std::string requests;
  for (int index = 0; index < 200; ++index) requests += fmt::format("GET /echo?{} HTTP/1.1\r\n\r\n", index);
  const std::string replies = send(requests + "GET / HTTP/1.0\r\n\r\n");
  size_t at = 0;
  for (int index = 0; index < 200; ++index) at = replies.find(fmt::format("127.0.0.1 {} ", index), at);
  CHECK(at != std::string::npos);
}

// Under Wine, opening so many can outlast the usual limit.
struct PatientServer : DigitServer {
  PatientServer() : DigitServer({.request_timeout = std::chrono::minutes(10)}) {}
};

TEST_CASE_METHOD(PatientServer, "over a thousand connections are served at once", "[httpd]") {
  std::list<Socket> clients;
  for (int count = 0; count < 1200; ++count) clients.emplace_back(url).send("HEAD / HTTP/1.1\r\n\r\n");
  const auto is_answered = [](const Socket& client) {
    return client.read_head().starts_with("HTTP/1.1 200");
  };
  CHECK(std::ranges::all_of(clients, is_answered));
  CHECK(server.stats().open_connections == clients.size());
  for (const Socket& client : clients) client.send("HEAD / HTTP/1.1\r\n\r\n");
  CHECK(std::ranges::all_of(clients, is_answered));
  clients.clear();
  CHECK(eventually([&] { return server.stats().open_connections == 0; }));
}

TEST_CASE("connections are limited in total and by address", "[httpd]") {
  const DigitServer running(
      GENERATE(httpd::ServerLimits{.connections = 1}, httpd::ServerLimits{.connections_per_address = 1}));
  const Socket first(running.url);
  first.send("HEAD / HTTP/1.1\r\n\r\n");
  REQUIRE_THAT(first.read_head(), StartsWith("HTTP/1.1 200"));
  CHECK(http_get(running.url, "/").empty());
  CHECK(running.server.stats().refused_connections == 1);
  first.shut_down();
  CHECK(eventually([&] { return http_get(running.url, "/").starts_with("HTTP/1.1 200"); }));
}

TEST_CASE("a client that stalls or trickles loses its connection", "[httpd]") {
  const DigitServer running({.request_timeout = 300ms, .send_timeout = 300ms, .slowest_rate = 100 * kGiB});
  const Socket slow(running.url);
  const auto is_dropped = [&] { return running.server.stats().timeouts == 1; };
  SECTION("in its request") {
    slow.send("GET /");
    CHECK(eventually([&] { return !slow.send("a") || is_dropped(); }));
  }
  SECTION("by taking nothing") {
    slow.send("GET /huge HTTP/1.1\r\n\r\n");
    CHECK(eventually(is_dropped));
  }
  SECTION("by taking a byte at a time") {
    slow.send("GET /huge HTTP/1.1\r\n\r\n");
    slow.read_head();
    CHECK(slow.read_head().size() < kGiB);
  }
  CHECK(eventually([&] { return running.server.stats().open_connections == 0; }));
  CHECK(is_dropped());
}

TEST_CASE_METHOD(DigitServer, "an address that is malformed or taken is a usage error", "[httpd]") {
  for (const std::string& address :
       std::vector<std::string>{"", "80", ":80", "::1:0", "127.0.0.1:", "127.0.0.1:65536", url.substr(7)}) {
    CHECK(error_of([&] { const httpd::Server second(address, answer); }) == ErrorCode::usage);
  }
}

}  // namespace
}  // namespace shoal::testing
