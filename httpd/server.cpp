#include "httpd/server.h"

#include "httpd/loops.h"

namespace shoal::httpd {
namespace {

// Each connection may hold a file too, and the rest of the process needs some descriptors.
ServerLimits fit_descriptors(ServerLimits limits) {
  const size_t descriptors = raise_descriptor_limit();
  const size_t spare = std::min<size_t>(descriptors / 4, 1024);
  limits.connections = std::min(limits.connections, (descriptors - spare) / 2);
  return limits;
}

}  // namespace

struct Server::Parts {
  Parts(const Endpoint& endpoint, Handler handler, const ServerLimits& limits)
      : site(std::move(handler), fit_descriptors(limits)),
        listener(Socket::listen(endpoint, limits.serves_lan)) {}

  Site site;
  const Socket listener;
  Loops loops{site, listener};
};

Server::Server(const std::string& address, Handler handler, ServerLimits limits)
    : parts_(std::make_unique<Parts>(parse_listen_address(address), std::move(handler), limits)) {}

Server::~Server() = default;

std::string Server::url() const {
  return "http://" + endpoint().text();
}

Endpoint Server::endpoint() const {
  return parts_->listener.local_endpoint();
}

ServerStats Server::stats() const {
  return parts_->site.stats();
}

void Server::run(const std::atomic<bool>& stop) {
  parts_->loops.run(stop);
}

}  // namespace shoal::httpd
