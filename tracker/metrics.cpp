#include "tracker/metrics.h"

namespace shoal::tracker {

void add_peer_metrics(httpd::MetricsPage& page, const Metrics& metrics, const httpd::ServerStats& http) {
  page.family("swarms", "Torrents that have a peer.").sample(metrics.swarms);
  page.family("peers", "Peers in all swarms, seeds included.").sample(metrics.peers);
  page.family("seeds", "Peers that have all of their torrent.").sample(metrics.seeds);
  page.family("peer_capacity", "The most peers that are recorded.").sample(metrics.most_peers);
  page.family("allowed_torrents", "Torrents on the allow-list; 0 without one.")
      .sample(metrics.allowed_torrents);
  page.family("downloads_total", "Downloads that peers reported as complete.").sample(metrics.downloads);
  page.family("expired_peers_total", "Peers that were forgotten for their silence.").sample(metrics.expired);

  const auto add_requests = [&](RequestKind kind, std::string_view protocol, std::string_view action) {
    page.sample(metrics.requests[static_cast<size_t>(kind)], {{"protocol", protocol}, {"action", action}});
  };
  page.family("requests_total", "Requests, refused ones included.");
  add_requests(RequestKind::http_announce, "http", "announce");
  add_requests(RequestKind::http_scrape, "http", "scrape");
  add_requests(RequestKind::udp_connect, "udp", "connect");
  add_requests(RequestKind::udp_announce, "udp", "announce");
  add_requests(RequestKind::udp_scrape, "udp", "scrape");

  const auto add_refusals = [&](Refusal refusal, std::string_view reason) {
    page.sample(metrics.refusals[static_cast<size_t>(refusal)], {{"reason", reason}});
  };
  page.family("refusals_total", "Requests that were refused.");
  add_refusals(Refusal::malformed, "malformed");
  add_refusals(Refusal::not_allowed, "not_allowed");
  add_refusals(Refusal::too_fast, "too_fast");
  add_refusals(Refusal::bad_connection_id, "bad_connection_id");

  page.family("unrecorded_announces_total", "Announces that were answered, but whose peer was over a limit.");
  page.sample(metrics.over_capacity, {{"limit", "capacity"}});
  page.sample(metrics.over_address_limit, {{"limit", "address"}});

  page.family("http_connections", "Open HTTP connections.").sample(http.open_connections);
  page.family("http_refused_connections_total", "HTTP connections over a limit.")
      .sample(http.refused_connections);
  page.family("http_timeouts_total", "HTTP clients that were dropped for being slow.").sample(http.timeouts);
}

}  // namespace shoal::tracker
