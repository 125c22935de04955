// The seam between Shoal and an HTTP client. A transport only moves bytes: it follows no redirect, retries
// nothing and has no timeouts. One thread at a time uses it, except for wake().
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "protocol/bytes.h"

namespace shoal {

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers;  // "Name: value"
  std::optional<std::string> body;
  std::string method;  // if empty, a GET, or a POST if it has a body
  ByteView lent_body;  // a large body in place of `body`; it must outlive the transfer
};

// A reply's status and headers. Absent ones are empty.
struct HttpHead {
  int status = 0;
  bool encoded = false;                    // the body travels compressed; the transport decodes it
  std::optional<uint64_t> content_length;  // of the body as it travels
  std::string content_type;
  std::string content_range;
  std::string location;  // made absolute
  std::chrono::seconds retry_after{0};
  std::vector<std::pair<std::string, std::string>> headers;  // all, in order, with names in lower case

  // The values of the header whose lower-case name this is, joined by ", ".
  std::string header(std::string_view name) const {
    std::string joined;
    for (const auto& [known, value] : headers) {
      if (known == name) joined += (joined.empty() ? "" : ", ") + value;
    }
    return joined;
  }
};

enum class TransferEnd {
  complete,
  unreachable,    // no such host, or nothing listens
  broken,         // reset, cut short or garbled
  undecodable,    // the body is not in the encoding that it claims
  misconfigured,  // an untrusted certificate, say; trying again will not help
};

// Called only from within HttpTransport::poll(), which rethrows what they throw. They may block, which holds
// back every transfer. Returning false ends the transfer.
class HttpReceiver {
 public:
  virtual ~HttpReceiver() = default;
  virtual bool on_head(const HttpHead& head) = 0;
  virtual bool on_body(ByteView bytes) = 0;
  // The last call. `reason` holds no secret.
  virtual void on_end(TransferEnd end, std::string_view reason) = 0;
};

// A request under way. Destroying it stops it, and is not done within poll().
class HttpTransfer {
 public:
  virtual ~HttpTransfer() = default;
  // Of the request's body so far, by which a slow upload is told from a stalled one.
  virtual uint64_t bytes_sent() const { return 0; }
};

class HttpTransport {
 public:
  virtual ~HttpTransport() = default;

  // The transport and `receiver` must outlive the result.
  virtual std::unique_ptr<HttpTransfer> start(const HttpRequest& request, HttpReceiver& receiver) = 0;
  // Waits at most `timeout` for something to arrive, and hands it to the receivers.
  virtual void poll(std::chrono::milliseconds timeout) = 0;
  // Ends the current or the next wait in poll(). Any thread may call it.
  virtual void wake() = 0;
};

struct TransportOptions {
  std::string ca_file;
  size_t read_size = 0;   // the most to take from a connection at once
  bool use_proxy = true;  // that the environment names
};

// A transport on libcurl. Throws `unavailable` if it cannot start.
std::unique_ptr<HttpTransport> open_curl_transport(TransportOptions options);

}  // namespace shoal
