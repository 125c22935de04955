#include "tracker/service.h"

#include <thread>

#include "tracker/fleet/fleet_site.h"
#include "tracker/http_protocol.h"
#include "tracker/udp_server.h"

namespace shoal::tracker {
namespace {

using namespace std::chrono_literals;

constexpr httpd::ServerLimits kHttpLimits{.ipv6_prefix = 64,
                                          .header_size = 8 * kKiB,
                                          .body_size = kHealthBodySize,
                                          .request_timeout = 10s,
                                          .send_timeout = 10s};
constexpr int kTriesForFreePort = 20;
constexpr Clock::duration kLongestExpiryPause = 100ms;

// As short as it can be, since these are nearly all of a tracker's traffic.
httpd::Response bencoded(std::string text) {
  const Extent body{0, text.size()};
  return {.headers = {{"Cache-Control", "no-store"}}, .body = body, .text = std::move(text)};
}

}  // namespace

struct Service::Parts {
  explicit Parts(const Settings& settings)
      : registry(settings), fleet_site(settings), interval(settings.interval) {}

  void listen(const std::string& address) {
    http.emplace(
        address, [this](const httpd::Request& request) { return respond(request); }, kHttpLimits);
    udp.emplace(http->endpoint(), udp_protocol);
  }

  httpd::Response respond(const httpd::Request& request) {
    if (request.path == "/announce") {
      return bencoded(answer_http_announce(registry, request.query, request.address, Clock::now()));
    }
    if (request.path == "/scrape") {
      return bencoded(answer_http_scrape(registry, request.query, request.address, Clock::now()));
    }
    if (request.path == "/metrics") return metrics(request);
    if (request.path == "/healthz") return httpd::text_response(200, "ok\n");
    if (auto response = fleet_site.respond(request)) return std::move(*response);
    return httpd::text_response(
        404,
        "This is a tracker. It serves /announce, /scrape, /report, /metrics, /healthz and a page at /.\n");
  }

  httpd::Response metrics(const httpd::Request& request) {
    httpd::MetricsPage page("shoal_tracker_");
    add_peer_metrics(page, registry.metrics(), http->stats());
    fleet_site.add_metrics(request, page);
    return page.response();
  }

  Registry registry;
  FleetSite fleet_site;
  const Clock::duration interval;
  const UdpProtocol udp_protocol{registry};
  std::optional<httpd::Server> http;
  std::optional<UdpServer> udp;
};

Service::Service(const std::string& address, const Settings& settings)
    : parts_(std::make_unique<Parts>(settings)) {
  // A port that is free for TCP may be taken for UDP.
  for (int tries = httpd::parse_listen_address(address).port == 0 ? kTriesForFreePort : 1; tries > 1;
       --tries) {
    if (!catch_error(ErrorCode::usage, [&] { parts_->listen(address); })) return;
  }
  parts_->listen(address);
}

Service::~Service() = default;

std::string Service::url() const {
  return parts_->http->url();
}

void Service::allow_only(std::vector<InfoHash> torrents, VersionsByTitle versions) {
  parts_->fleet_site.fleet().allow_only(std::move(versions));
  parts_->registry.allow_only(std::move(torrents));
}

void Service::serve_http(const std::atomic<bool>& stop) {
  parts_->http->run(stop);
}

void Service::serve_udp(const std::atomic<bool>& stop) {
  parts_->udp->run(stop);
}

void Service::expire_peers(const std::atomic<bool>& stop) {
  const Clock::duration pause = std::min(parts_->interval / int{Registry::kShards}, kLongestExpiryPause);
  while (!stop) {
    std::this_thread::sleep_for(pause);
    parts_->registry.expire_some(Clock::now());
  }
}

}  // namespace shoal::tracker
