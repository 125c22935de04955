#include "engine/swarm/libtorrent/settings.h"

#include <climits>
#include <libtorrent/alert.hpp>

namespace shoal::swarm {

using Pack = lt::settings_pack;

int to_rate(uint64_t bytes_per_second) {
  return static_cast<int>(std::min<uint64_t>(bytes_per_second, INT_MAX));
}

std::string format_endpoint(const lt::address& host, uint16_t port) {
  return fmt::format(fmt::runtime(host.is_v4() ? "{}:{}" : "[{}]:{}"), host.to_string(), port);
}

Pack session_settings(const PeerOptions& options, const Territory& territory) {
  Pack pack;
  pack.set_str(Pack::listen_interfaces, "");
  pack.set_str(Pack::dht_bootstrap_nodes, "");
  for (const int off : {Pack::enable_dht, Pack::enable_lsd, Pack::enable_upnp, Pack::enable_natpmp,
                        Pack::listen_system_port_fallback})
    pack.set_bool(off, false);
  pack.set_int(Pack::max_retry_port_bind, 0);
  pack.set_str(Pack::user_agent, "Shoal");
  pack.set_int(Pack::alert_mask, lt::alert_category::error | lt::alert_category::tracker);

  // uTP backs off when the player's own traffic needs the link.
  pack.set_bool(Pack::enable_outgoing_utp, territory.reaches_internet());
  pack.set_bool(Pack::enable_incoming_utp, territory.reaches_internet());
  pack.set_int(Pack::utp_target_delay, 40);
  pack.set_int(Pack::mixed_mode_algorithm, Pack::prefer_tcp);
  pack.set_int(Pack::out_enc_policy, Pack::pe_disabled);

  // A peer that wants nothing yet may want something in a moment.
  pack.set_bool(Pack::close_redundant_connections, false);
  pack.set_int(Pack::min_reconnect_time, 1);
  // Otherwise peers are dialled once a second.
  pack.set_int(Pack::torrent_connect_boost, 255);
  pack.set_int(Pack::listen_queue_size, 128);
  // Neighbours behind one NAT share an address. Bans go into the address filter, so they still hold.
  pack.set_bool(Pack::allow_multiple_connections_per_ip, true);
  pack.set_int(Pack::connections_limit, 450);
  pack.set_int(Pack::handshake_timeout, 5);
  pack.set_int(Pack::peer_connect_timeout, 5);
  pack.set_int(Pack::allowed_fast_set_size, 0);
  pack.set_int(Pack::initial_picker_threshold, 0);

  pack.set_int(Pack::send_buffer_low_watermark, 512 * kKiB);
  pack.set_int(Pack::send_buffer_watermark, 512 * kKiB);
  pack.set_int(Pack::send_not_sent_low_watermark, 256 * kKiB);
  pack.set_int(Pack::max_out_request_queue, 128);
  pack.set_int(Pack::max_peer_recv_buffer_size, 512 * kKiB);
  // Capped links get their quota once a tick.
  pack.set_int(Pack::tick_interval, 100);
  pack.set_int(Pack::upload_rate_limit, to_rate(options.upload_rate));
  pack.set_int(Pack::download_rate_limit, to_rate(options.download_rate));

  // Each list of trackers is a tier, of which the first that works is used.
  pack.set_bool(Pack::announce_to_all_tiers, true);
  pack.set_int(Pack::tracker_completion_timeout, 10);
  pack.set_int(Pack::tracker_receive_timeout, 5);
  pack.set_int(Pack::stop_tracker_timeout, 0);
  pack.set_int(Pack::num_want, 80);
  return pack;
}

Pack listen_settings(const PeerOptions& options, const Territory& territory, uint16_t port) {
  Pack pack;
  std::string endpoints;
  for (const lt::address& address : territory.listen_addresses())
    endpoints += fmt::format("{}{}", endpoints.empty() ? "" : ",", format_endpoint(address, port));
  pack.set_str(Pack::listen_interfaces, endpoints);
  if (const auto& host = territory.listen_host(); host && !host->is_unspecified())
    pack.set_str(Pack::outgoing_interfaces, host->to_string());
  pack.set_bool(Pack::enable_lsd, true);
  pack.set_bool(Pack::enable_upnp, options.map_ports && territory.reaches_internet());
  pack.set_bool(Pack::enable_natpmp, options.map_ports && territory.reaches_internet());
  return pack;
}

}  // namespace shoal::swarm
