#pragma once

#include <thread>

#include "httpd/server.h"
#include "tests/support/loopback.h"
#include "tests/support/testing.h"

namespace shoal::testing {

// Serves on loopback, on two threads, for as long as it lives.
struct RunningServer {
  explicit RunningServer(httpd::Server::Handler handler, httpd::ServerLimits limits = {})
      : server("127.0.0.1:0", std::move(handler), limits) {}
  ~RunningServer() { stop = true; }

  httpd::Server server;
  const std::string url = server.url();
  std::atomic<bool> stop{false};
  std::jthread first{[this] { server.run(stop); }};
  std::jthread second{[this] { server.run(stop); }};
};

// Whether `condition` comes true within a time that even a loaded machine keeps.
template <typename Condition>
bool eventually(Condition condition) {
  for (int tries = 0; tries < 6000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace shoal::testing
