// The replies that carry a repository's files.
#pragma once

#include "engine/node/fill/claim.h"
#include "httpd/late_reply.h"

namespace shoal::caching {

using CountBytes = std::function<void(uint64_t bytes)>;

// Adds the header by which a node is known.
httpd::Response from_node(httpd::Response response);

// Adds the headers of a repository's file, unless `response` is an error, and has its bytes counted.
httpd::Response as_repository_file(httpd::Response response, bool is_object, CountBytes count);

httpd::Response refusal_response(Refusal::Kind kind);

// A claim that answers `request` through `reply`.
std::shared_ptr<Claim> reply_claim(const httpd::Request& request, const httpd::LateReply& reply,
                                   Claim::Trust trust, CountBytes count);

}  // namespace shoal::caching
