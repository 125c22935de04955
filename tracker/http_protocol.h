// Announce and scrape over HTTP: BEP 3, 7, 23 and 48.
#pragma once

#include "tracker/registry.h"

namespace shoal::tracker {

// Each takes any query string and returns the bencoded body of the reply, which may be a failure.
// They are thread-safe. An address that the query claims is ignored, or the tracker could aim a swarm at
// anyone.
std::string answer_http_announce(Registry& registry, std::string_view query, const Address& client,
                                 Clock::time_point now);
std::string answer_http_scrape(Registry& registry, std::string_view query, const Address& client,
                               Clock::time_point now);

}  // namespace shoal::tracker
