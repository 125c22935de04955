// What a server's handler gets and gives.
#pragma once

#include <functional>

#include "protocol/bytes.h"

namespace shoal::httpd {

struct Header {
  std::string name;
  std::string value;
};

struct Request {
  std::string method;           // GET or HEAD
  std::string path;             // as sent, with its escapes and without the query
  std::string client;           // the IP address
  std::vector<Header> headers;  // their names are in lower case

  // The first value of a header, or nothing. It lives as long as the request.
  std::string_view header(std::string_view lower_case_name) const;
};

// The server adds Content-Length, and leaves the body out for HEAD.
struct Response {
  // Fills `to` with the content at `offset`. If it throws, the connection is closed.
  using Reader = std::function<void(uint64_t offset, MutableBytes to)>;

  unsigned status = 200;
  std::vector<Header> headers;
  Extent body;  // within the content
  Reader read;
};

// A reply in plain text that no cache reuses.
Response text_response(unsigned status, std::string text);

// A reply with content of `size` bytes: all of it, or the single range that `request` asks for.
// Several ranges, a malformed one and an If-Range get all of it.
Response content_response(const Request& request, uint64_t size, Response::Reader read);

}  // namespace shoal::httpd
