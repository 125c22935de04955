// What the dashboard, the metrics and the health check conclude from a status. All are thread-safe.
#pragma once

#include <algorithm>

#include "engine/node/node_status.h"

namespace shoal::admin {

// Those that asked for something within the last half minute.
inline uint64_t active_clients(const NodeStatus& status, int64_t now) {
  return static_cast<uint64_t>(std::ranges::count_if(
      status.clients, [&](const ClientStatus& client) { return now - client.seen_at <= 30; }));
}

// What an admin should look into, as sentences. The node serves on regardless.
inline std::vector<std::string> warnings(const NodeStatus& status) {
  std::vector<std::string> found;
  const auto unchecked = std::ranges::count_if(status.titles, [](const TitleStatus& title) {
    return std::ranges::any_of(title.channels, [](const auto& channel) { return !channel.error.empty(); });
  });
  if (unchecked > 0) {
    found.push_back("The node cannot check " +
                    (unchecked == 1 ? "1 title" : std::to_string(unchecked) + " titles") +
                    " for updates. It still serves all that it has.");
  }
  if (status.disk.full)
    found.emplace_back("The cache is full, so new objects are not kept. Unpin or purge a title.");
  return found;
}

}  // namespace shoal::admin
