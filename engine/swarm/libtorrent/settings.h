// libtorrent's settings, starting from all of its discovery turned off.
#pragma once

#include <libtorrent/settings_pack.hpp>

#include "engine/swarm/libtorrent/territory.h"

namespace shoal::swarm {

// Pure. They open no socket until listen_settings() is applied as well.
lt::settings_pack session_settings(const PeerOptions& options, const Territory& territory);

// Starts listening and discovery on `port`.
lt::settings_pack listen_settings(const PeerOptions& options, const Territory& territory, uint16_t port);

std::string format_endpoint(const lt::address& host, uint16_t port);

// For the rates in settings, where 0 means no cap.
int to_rate(uint64_t bytes_per_second);

}  // namespace shoal::swarm
