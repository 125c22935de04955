// HTTP/1.1 as bytes. All functions are pure.
#pragma once

#include "httpd/server.h"

namespace shoal::httpd {

struct ParsedRequest {
  size_t size = 0;  // of the request; 0 if it is refused or not all there yet
  bool keep_alive = false;
  std::optional<Response> refusal;
};

// Reads the request at the start of `input` into `request`, but for its client and address.
// Input that is as long as both size limits together always gives a request or a refusal.
ParsedRequest parse_request(std::string_view input, const ServerLimits& limits, Request& request);

// Replaces `head` with the status line and headers. No header can break out of its line.
void format_head(const Response& response, bool keep_alive, std::string& head);

}  // namespace shoal::httpd
