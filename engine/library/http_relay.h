// HTTP through a host whose client answers later, from threads of its own or a frame loop.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "engine/sources/http/transport.h"

namespace shoal::library {

// Thread-safe. It never makes the host wait, and never waits for the host. It must outlive its transports.
class HttpRelay {
 public:
  using Start = std::function<void(uint64_t id, const HttpRequest&)>;
  using Cancel = std::function<void(uint64_t id)>;

  // Both are called with no lock held, and must not throw.
  HttpRelay(Start start, Cancel cancel) : start_(std::move(start)), cancel_(std::move(cancel)) {}

  // While `paused` is set, the host is told to stop what it delivers. It may be null.
  std::unique_ptr<HttpTransport> open(const std::atomic<bool>* paused);

  // The host's answers. They return false once the request is over, and ignore an unknown id.
  bool head(uint64_t id, int status, std::string_view headers);
  bool body(uint64_t id, ByteView bytes);
  void end(uint64_t id, TransferEnd end, std::string_view reason);

 private:
  class Transport;
  class Transfer;

  // A request whose end the host has not reached.
  struct Open {
    Transport* transport = nullptr;
    std::string url;
    bool has_head = false;
  };
  using OpenRequests = std::map<uint64_t, Open>;

  bool close(OpenRequests::iterator request, TransferEnd end, std::string_view reason);

  const Start start_;
  const Cancel cancel_;
  std::mutex mutex_;
  uint64_t last_id_ = 0;
  OpenRequests open_;
};

}  // namespace shoal::library
