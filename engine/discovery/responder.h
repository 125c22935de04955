// The node's half of local discovery.
#pragma once

#include "engine/discovery/local_network.h"
#include "engine/runtime/context.h"

namespace shoal::discovery {

// Tells neighbours who ask that a node serves `http_port`. It hears and answers only on the interfaces of
// `listen_address`, a "host:port". Where it cannot listen, it logs a warning and keeps trying.
// One thread at a time. `context` must outlive it.
class Responder {
 public:
  // Queries queue up from now on.
  Responder(const Context& context, std::string listen_address, uint16_t http_port);

  // Answers until context.cancel_requested is set, and follows interfaces as they come and go.
  void run();

 private:
  void follow_interfaces();
  void answer_for_a_round() const;
  bool answer(const DatagramSocket::Datagram& query) const;

  const Context& context_;
  const std::string listen_address_;
  const uint16_t http_port_;
  std::vector<Interface> interfaces_;
  std::vector<std::unique_ptr<DatagramSocket>> senders_;  // one for each interface, or null
  std::unique_ptr<DatagramSocket> group_;
};

}  // namespace shoal::discovery
