#include "httpd/site.h"

namespace shoal::httpd {

bool Site::admit(const Address& client) {
  const std::lock_guard lock(mutex_);
  const auto entry = connections_.try_emplace(client.prefix({32, limits.ipv6_prefix})).first;
  if (stats_.open_connections >= limits.connections || entry->second >= limits.connections_per_address) {
    if (entry->second == 0) connections_.erase(entry);
    ++stats_.refused_connections;
    return false;
  }
  ++entry->second;
  ++stats_.open_connections;
  return true;
}

void Site::release(const Address& client) {
  const std::lock_guard lock(mutex_);
  const auto entry = connections_.find(client.prefix({32, limits.ipv6_prefix}));
  if (--entry->second == 0) connections_.erase(entry);
  --stats_.open_connections;
}

void Site::count_timeout() {
  const std::lock_guard lock(mutex_);
  ++stats_.timeouts;
}

ServerStats Site::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

}  // namespace shoal::httpd
