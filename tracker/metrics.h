// The figures of swarms and connections. No label depends on what a client sends.
#pragma once

#include <atomic>

#include "httpd/metrics.h"
#include "httpd/server.h"
#include "tracker/messages.h"

namespace shoal::tracker {

enum class RequestKind { http_announce, http_scrape, udp_connect, udp_announce, udp_scrape };

// Thread-safe.
struct Metrics {
  using Figure = std::atomic<uint64_t>;

  void count(RequestKind kind) { ++requests[static_cast<size_t>(kind)]; }
  void count(Refusal refusal) { ++refusals[static_cast<size_t>(refusal)]; }

  Figure swarms{0};
  Figure peers{0};
  Figure seeds{0};
  Figure most_peers{0};
  Figure allowed_torrents{0};

  Figure downloads{0};
  Figure expired{0};
  std::array<Figure, 5> requests{};
  std::array<Figure, 4> refusals{};
  // Announces whose peer was not recorded.
  Figure over_capacity{0};
  Figure over_address_limit{0};
};

void add_peer_metrics(httpd::MetricsPage& page, const Metrics& metrics, const httpd::ServerStats& http);

}  // namespace shoal::tracker
