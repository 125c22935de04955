#include "tests/tracker/tracker_fixture.h"
#include "tracker/http_protocol.h"
#include "tracker/udp_protocol.h"

namespace shoal::testing {
namespace {

using namespace tracker;
using namespace std::chrono_literals;
using namespace std::string_literals;
using Catch::Contains;

const std::string kHashA(20, 'a');
const std::string kHashB(20, 'b');

// With an interval too short to be varied.
struct ProtocolFixture : TrackerFixture {
  ProtocolFixture() : TrackerFixture({.interval = 9s}) {}

  std::string http_announce(const std::string& query) {
    return answer_http_announce(registry, query, client, now);
  }
  std::string http_scrape(const std::string& query) {
    return answer_http_scrape(registry, query, client, now);
  }

  std::string udp(const std::string& request) {
    std::array<uint8_t, kLargestReply> reply{};
    const size_t size = protocol.answer(as_bytes(request), client, now, reply);
    return std::string(as_text(reply).substr(0, size));
  }
  std::string connect() { return udp("\0\0\x04\x17\x27\x10\x19\x80\0\0\0\0tran"s).substr(8); }

  const UdpProtocol protocol{registry};
  Address client = endpoint("192.0.2.1:0").address;
};

std::string number(uint32_t value) {
  std::array<uint8_t, 4> bytes{};
  store_be(bytes.data(), value);
  return std::string(as_text(bytes));
}

// It claims another address, and has nothing left to download.
std::string udp_announce(const std::string& id, uint32_t event = 2, uint32_t wanted = ~0U) {
  return id + number(1) + "tran" + kHashA + std::string(20, 'p') + std::string(24, '\0') + number(event) +
         "\x0a\x0b\x0c\x0dkey." + number(wanted) + "\x1a\xe1";
}

TEST_CASE_METHOD(ProtocolFixture, "an HTTP announce names packed peers, and trusts only the source",
                 "[tracker]") {
  announce("[2001:db8::1]:258", {.info_hash = torrent('a')});
  http_announce("info_hash=" + kHashA + "&port=6881&left=0&ip=10.0.0.1&ipv6=2001:db8::9&compact=0");
  CHECK(http_announce("port=1&left=5&numwant=-1&event=paused&info_hash=%61" + kHashA.substr(1)) ==
        "d8:completei1e10:incompletei2e8:intervali9e12:min intervali9e5:peers6:\xc0\0\2\1\x1a\xe1"
        "6:peers618:\x20\x01\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\1\1\2e"s);
  CHECK_THAT(http_announce("port=1&event=stopped&info_hash=" + kHashA),
             Contains("incompletei1e") && Contains("peers0:e"));
}

TEST_CASE_METHOD(ProtocolFixture, "an HTTP scrape lists each torrent once, in order", "[tracker]") {
  http_announce("info_hash=" + kHashB + "&port=1&left=0&event=completed");
  CHECK(http_scrape("info_hash=" + kHashB + "&info_hash=" + kHashA + "&info_hash=" + kHashB) ==
        "d5:filesd20:" + kHashA + "d8:completei0e10:downloadedi0e10:incompletei0ee20:" + kHashB +
            "d8:completei1e10:downloadedi1e10:incompletei0eeee");
}

TEST_CASE_METHOD(ProtocolFixture, "a malformed HTTP request fails and records nothing", "[tracker]") {
  const std::string failure = "d14:failure reason24:the request is malformede";
  for (const std::string& query : {""s, "port=1"s, "info_hash=" + kHashA, "port=65536&info_hash=" + kHashA,
                                   "port=1x&info_hash=" + kHashA, "port=1&info_hash=a" + kHashA,
                                   "port=1&info_hash=a"s, "port=1&info_hash=" + kHashA.substr(1) + "%6"}) {
    CHECK(http_announce(query) == failure);
  }
  CHECK(http_scrape("") == failure);
  CHECK(http_scrape("info_hash=short") == failure);
  CHECK(metrics.peers == 0);
}

TEST_CASE_METHOD(ProtocolFixture, "a UDP client connects, announces, scrapes and stops", "[tracker]") {
  announce("198.51.100.1:258", {.info_hash = torrent('a')});
  announce("[2001:db8::1]:258", {.info_hash = torrent('a')});
  const std::string id = connect();
  CHECK(udp(udp_announce(id, 1) + "\2\x09/announce") ==
        number(1) + "tran" + number(9) + number(2) + number(1) + "\xc6\x33\x64\1\1\2");
  CHECK(udp(id + number(2) + "tran" + kHashA + kHashB) ==
        number(2) + "tran" + number(1) + number(1) + number(2) + std::string(12, '\0'));
  announce("198.51.100.1:258", {.info_hash = torrent('a')});
  CHECK(peers_in(answer) == std::vector{"192.0.2.1:6881"s});
  udp(udp_announce(id, 3));
  CHECK(metrics.peers == 2);
  CHECK(udp(udp_announce(id).substr(0, 97)) == number(3) + "tranthe request is malformed");
}

TEST_CASE_METHOD(ProtocolFixture, "a UDP reply fits one packet, however much is asked for", "[tracker]") {
  const std::string host = GENERATE("192.0.2.1", "[2001:db8::1]");
  client = endpoint(host + ":0").address;
  for (int port = 1; port <= 300; ++port)
    announce(fmt::format("{}:{}", host, port), {.info_hash = torrent('a')});
  CHECK(udp(udp_announce(connect(), 2, 1000)).size() == (client.is_v4() ? 20 + 200 * 6 : 20 + 67 * 18));
  CHECK(udp(connect() + number(2) + "tran" + std::string(2000, 'a')).size() == 8 + 74 * 12);
}

TEST_CASE_METHOD(ProtocolFixture, "a connection id holds for two minutes, and for one address", "[tracker]") {
  pass(std::chrono::seconds(GENERATE(0, 119)));
  const std::string request = udp_announce(connect());
  pass(2min);
  CHECK(udp(request).starts_with(number(1)));
  SECTION("another address") {
    client = endpoint("192.0.2.2:0").address;
  }
  SECTION("later") {
    pass(2min);
  }
  CHECK(udp(request) == number(3) + "tranthe connection id has expired");
}

TEST_CASE("a forged sender gets no more bytes than it sent, and costs its victim nothing", "[tracker]") {
  ProtocolFixture tracker;
  const std::string request = udp_announce("guessed!");
  for (const char action : {'\0', '\1', '\2', '\3'}) {
    for (size_t size = 0; size <= request.size(); ++size) {
      const std::string reply = tracker.udp(std::string(request).replace(11, 1, 1, action).substr(0, size));
      CHECK(reply.size() <= size);
      CHECK(tracker.udp(reply).empty());
    }
  }
  for (uint32_t count = 0; count <= 60 * Settings().requests_per_second; ++count) tracker.udp(request);
  CHECK(tracker.connect().size() == 8);
  CHECK(tracker.metrics.peers == 0);
  CHECK(tracker.udp(udp_announce(tracker.connect())).starts_with(number(1)));
}

}  // namespace
}  // namespace shoal::testing
