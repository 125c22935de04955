// Files, late replies, and content that is still arriving.
#include <future>
#include <list>

#include "httpd/late_reply.h"
#include "protocol/hash.h"
#include "store/file_system.h"
#include "tests/httpd/running_server.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;
using Catch::StartsWith;

constexpr std::string_view kGet = "GET / HTTP/1.0\r\n\r\n";

// Serves one file, and keeps the account of its replies.
struct FileServer {
  FileServer() {
    file->write(0, content);
    native_file_system().remove(path);
  }

  httpd::Response answer(const httpd::Request& request) {
    httpd::Response response = httpd::file_response(request, content.size(), file, arrival);
    if (!sends_natively) response.native_file.reset();
    response.on_sent = [this](uint64_t bytes) { sent += bytes; };
    response.on_end = [this](uint64_t bytes, bool complete) {
      sent_by_ended += bytes;
      ++(complete ? completed : broken);
    };
    return response;
  }

  const Path path = std::filesystem::temp_directory_path() / ("shoal-served-" + random_hex(8));
  const Bytes content = random_bytes(12 * kMiB, 1);
  const std::shared_ptr<File> file =
      native_file_system().open(path, OpenMode::create_new, Permissions::plain);
  const std::shared_ptr<httpd::Arrival> arrival = std::make_shared<httpd::Arrival>();
  const bool sends_natively = GENERATE(true, false);
  std::atomic<uint64_t> sent{0}, sent_by_ended{0}, completed{0}, broken{0};
  RunningServer running{[this](const httpd::Request& request) { return answer(request); }};
};

TEST_CASE_METHOD(FileServer, "a file is sent whole or in part, and its bytes are counted", "[httpd]") {
  arrival->advance(content.size());
  CHECK((body_of(http_get(running.url, "/")) == as_text(content)));
  CHECK((body_of(http_get(running.url, "/", "Range: bytes=5-100004\r\n")) ==
         as_text(content).substr(5, 100'000)));
  CHECK(eventually([&] { return completed == 2; }));
  CHECK(sent == content.size() + 100'000);
  CHECK(sent_by_ended == sent);
}

TEST_CASE_METHOD(FileServer, "a client that leaves, or a file that shrinks, breaks only that reply",
                 "[httpd]") {
  arrival->advance(content.size());
  {
    const Socket leaver(running.url);
    leaver.send(kGet);
    leaver.read_head();
  }
  CHECK(eventually([&] { return broken == 1; }));
  CHECK(sent < content.size());
  file->resize(kMiB);
  CHECK(body_of(http_get(running.url, "/")).size() <= kMiB);
  CHECK(eventually([&] { return broken == 2; }));
}

TEST_CASE_METHOD(FileServer, "many clients get content as it arrives, and no byte early", "[httpd]") {
  std::list<Socket> clients;
  for (int count = 0; count < 8; ++count) {
    clients.emplace_back(running.url).send(kGet);
    CHECK_THAT(clients.back().read_head(), StartsWith("HTTP/1.1 200"));
  }
  arrival->advance(10'000);
  CHECK(eventually([&] { return sent >= 80'000; }));
  CHECK(body_of(http_get(running.url, "/", "Range: bytes=0-99\r\n")).size() == 100);
  CHECK(eventually([&] { return completed == 1; }));
  CHECK(sent == 80'100);

  SECTION("until it is whole") {
    for (uint64_t size = 0; size <= content.size(); size += 64 * kKiB) arrival->advance(size);
    for (const Socket& client : clients) CHECK((client.read_to_end() == as_text(content)));
  }
  SECTION("until the producer gives up") {
    arrival->abort();
    for (const Socket& client : clients) CHECK(client.read_to_end().size() == 10'000);
  }
  SECTION("until they leave") {
    clients.clear();
    CHECK(eventually([&] { return broken == 8; }));
  }
}

struct LateServer {
  explicit LateServer(httpd::ServerLimits limits = {})
      : running(
            std::in_place, [this](const httpd::Request& request) { return answer(request); }, limits) {
    client.send(kGet);
    reply = asked.get_future().get();
  }

  httpd::Response answer(const httpd::Request& request) {
    if (request.path == "/now") return httpd::text_response(200, "now");
    const httpd::LateReply late;
    asked.set_value(late);
    return late.placeholder();
  }

  std::promise<httpd::LateReply> asked;
  std::optional<RunningServer> running;
  const Socket client{running->url};
  std::optional<httpd::LateReply> reply;
};

TEST_CASE_METHOD(LateServer, "a reply can come later from another thread", "[httpd]") {
  CHECK(body_of(http_get(running->url, "/now")) == "now");
  CHECK(reply->is_wanted());
  reply->send(httpd::text_response(404, "first"));
  reply->send(httpd::text_response(200, "second"));
  CHECK_THAT(client.read_to_end(), StartsWith("HTTP/1.1 404") && Catch::EndsWith("first"));
}

TEST_CASE_METHOD(LateServer, "a late reply may outlive its client or its server", "[httpd]") {
  GENERATE(true, false) ? client.shut_down() : running.reset();
  CHECK(eventually([&] { return !reply->is_wanted(); }));
  std::optional<bool> completed;
  reply->send({.on_end = [&](uint64_t, bool complete) { completed = complete; }});
  CHECK(completed == false);
}

TEST_CASE("a late reply that is dropped or overdue becomes an error", "[httpd]") {
  const LateServer overdue({.wait_timeout = 100ms});
  CHECK_THAT(overdue.client.read_to_end(), StartsWith("HTTP/1.1 504"));

  const RunningServer forgetful([](const httpd::Request&) { return httpd::LateReply().placeholder(); });
  CHECK_THAT(http_get(forgetful.url, "/"), StartsWith("HTTP/1.1 500"));
}

}  // namespace
}  // namespace shoal::testing
