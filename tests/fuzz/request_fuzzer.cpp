// Reads each input as an HTTP request, as a tracker's query and as a UDP packet. The tracker keeps its peers
// from one input to the next, so a finding may need the earlier inputs too.
#include <cstdlib>

#include "httpd/query.h"
#include "httpd/wire.h"
#include "tracker/big_endian.h"
#include "tracker/http_protocol.h"
#include "tracker/udp_protocol.h"

namespace shoal::tracker {
namespace {

using namespace std::chrono_literals;

void require(bool condition) {
  if (!condition) std::abort();
}

void fuzz_http(std::string_view input) {
  constexpr httpd::ServerLimits kLimits{.header_size = 512, .body_size = 64};
  httpd::Request request;
  const httpd::ParsedRequest parsed = httpd::parse_request(input, kLimits, request);
  require(parsed.size <= input.size() && request.body.size() <= kLimits.body_size);
  require(parsed.size > 0 || parsed.refusal || input.size() < kLimits.header_size + kLimits.body_size);
  if (parsed.size == 0) return;
  httpd::query_values(request.query, "a");

  httpd::Response response = httpd::content_response(request, 1000, {});
  require(response.body.end() <= 1000);
  response.headers = {{request.path, request.body}};
  std::string head;
  httpd::format_head(response, parsed.keep_alive, head);
  require(std::ranges::count(head, '\n') == 5);
}

class FuzzedTracker {
 public:
  void take(ByteView input) {
    // A few dozen addresses of both families, some of them neighbours.
    const uint8_t choice = input.empty() ? 0 : input.back();
    Bytes address(choice % 2 == 0 ? 4 : 16);
    address[2] = choice / 2 % 4;
    address.back() = choice / 8 % 4;
    const Address client = Address::from_bytes(address);
    now_ += 10ms;

    const std::string query(as_text(input));
    for (const std::string& whole : {query, "info_hash=aaaaaaaaaaaaaaaaaaaa&port=1&" + query}) {
      require(answer_http_announce(registry_, whole, client, now_).ends_with('e'));
      require(answer_http_scrape(registry_, whole, client, now_).ends_with('e'));
    }
    require(udp_.answer(input, client, now_, reply_) <= input.size());
    udp_.answer(with_connection_id(input, client), client, now_, reply_);

    registry_.expire_some(now_);
    const Metrics& metrics = registry_.metrics();
    require(metrics.peers <= metrics.most_peers && metrics.swarms <= metrics.peers &&
            metrics.seeds <= metrics.peers);
  }

 private:
  Bytes with_connection_id(ByteView input, const Address& client) {
    std::array<uint8_t, 16> connect{};
    store_be<uint64_t>(connect.data(), 0x41727101980);
    require(udp_.answer(connect, client, now_, reply_) == connect.size());
    Bytes packet(&reply_[8], &reply_[16]);
    append(packet, input);
    return packet;
  }

  Registry registry_{{.interval = 30s, .most_peers = 500, .peers_per_address = 50}};
  const UdpProtocol udp_{registry_};
  Clock::time_point now_;
  std::array<uint8_t, kLargestReply> reply_{};
};

}  // namespace
}  // namespace shoal::tracker

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static shoal::tracker::FuzzedTracker tracker;
  const std::string text(shoal::as_text({data, size}));
  shoal::tracker::fuzz_http(text);
  shoal::tracker::fuzz_http("POST /?" + text + " HTTP/1.1\r\nContent-Length: 4\r\n\r\n" + text);
  shoal::tracker::fuzz_http("GET / HTTP/1.1\r\nRange: bytes=" + text + "\r\n\r\n");
  tracker.take({data, size});
  return 0;
}
