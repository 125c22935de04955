// What a server's handler gets and gives.
#pragma once

#include <functional>
#include <memory>

#include "httpd/address.h"
#include "httpd/arrival.h"
#include "protocol/error.h"

namespace shoal::httpd {

struct Header {
  std::string name;
  std::string value;
};

// It lives only until the handler returns; copy it to answer later.
struct Request {
  std::string method;           // GET or HEAD, or POST if the server's limits allow a body
  std::string path;             // as sent, with its escapes and without the query
  std::string query;            // as sent, without the `?`; httpd/query.h reads it
  std::string client;           // `address` as text
  Address address;              // where the connection comes from
  std::vector<Header> headers;  // their names are in lower case
  std::string body;             // of a POST

  // The first value of a header, or nothing. It lives as long as the request.
  std::string_view header(std::string_view lower_case_name) const;
};

struct PendingReply;

// The server adds Content-Length, and leaves the body out for HEAD. It calls the functions in here on one of
// its threads at a time, so they must not wait for long.
struct Response {
  // Fills `to` with the content at `offset`, maybe more than once. If it throws, the connection is closed.
  using Reader = std::function<void(uint64_t offset, MutableBytes to)>;

  unsigned status = 200;
  std::vector<Header> headers;
  Extent body;  // within the content

  // The content is what `read` gives or, without it, `text`.
  Reader read;
  std::string text;
  // A file that holds the same content and that `read` keeps open, to send from without copying.
  std::optional<intptr_t> native_file;
  // Set it if the content is not all there yet. The headers go out at once, and the body as it arrives.
  std::shared_ptr<Arrival> arrival;

  // Optional, and they must not throw. The first gets each count of body bytes that the network took. The
  // second is called once, when the reply is over for any reason, with their sum.
  std::function<void(uint64_t bytes)> on_sent;
  std::function<void(uint64_t bytes, bool complete)> on_end;

  std::shared_ptr<PendingReply> pending;  // see httpd/late_reply.h
};

// A reply from memory that no cache reuses.
Response string_response(unsigned status, std::string content_type, std::string text);

// The same, in plain text.
Response text_response(unsigned status, std::string text);

// A reply with content of `size` bytes: all of it, or the single range that `request` asks for.
// Several ranges, a malformed one and an If-Range get all of it; one outside the content gets a 416.
Response content_response(const Request& request, uint64_t size, Response::Reader read);

// The same for the first `size` bytes of a File of the file-system seam, which this layer does not know.
// The reply keeps the file open, and any number of replies may share it. If the file is still being
// written, pass its `arrival`.
template <typename File>
Response file_response(const Request& request, uint64_t size, const std::shared_ptr<File>& file,
                       const std::shared_ptr<Arrival>& arrival = nullptr) {
  Response response = content_response(request, size, [file](uint64_t offset, MutableBytes to) {
    if (file->read(offset, to) != to.size()) fail(ErrorCode::damaged, "a file shrank while being served");
  });
  if (response.read) {
    response.native_file = file->native_handle();
    response.arrival = arrival;
  }
  return response;
}

}  // namespace shoal::httpd
