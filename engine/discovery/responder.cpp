#include "engine/discovery/responder.h"

#include "engine/discovery/beacon.h"

namespace shoal::discovery {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick{20};
constexpr std::chrono::seconds kRound{2};
// Enough for the largest hall to start at once.
constexpr size_t kMostAnswersInARound = 20'000;

}  // namespace

Responder::Responder(const Context& context, std::string listen_address, uint16_t http_port)
    : context_(context), listen_address_(std::move(listen_address)), http_port_(http_port) {
  follow_interfaces();
}

void Responder::run() {
  while (!context_.cancel_requested) {
    answer_for_a_round();
    follow_interfaces();
  }
}

void Responder::follow_interfaces() {
  std::vector<Interface> interfaces = interfaces_of(listen_address_);
  const bool changed = interfaces != interfaces_;
  if (!changed && group_) return;
  interfaces_ = std::move(interfaces);
  senders_.clear();
  for (const Interface& interface : interfaces_) senders_.push_back(DatagramSocket::open(interface));
  group_ = interfaces_.empty() ? nullptr : DatagramSocket::join({kMulticastGroup, kNodePort}, interfaces_);
  if (group_) {
    context_.log(LogLevel::step, "answering discovery interfaces={}", interfaces_.size());
  } else if (changed && !interfaces_.empty()) {
    context_.log(LogLevel::warning,
                 "cannot listen on UDP port {}, so clients find this node only by DNS or --node URL",
                 kNodePort);
  }
}

void Responder::answer_for_a_round() const {
  size_t answers = 0;
  for (const auto end = Clock::now() + kRound; !context_.cancel_requested && Clock::now() < end;) {
    if (!group_ || answers == kMostAnswersInARound) {
      std::this_thread::sleep_for(kTick);
    } else if (const auto query = group_->receive(kTick); query && answer(*query)) {
      ++answers;
    }
  }
}

bool Responder::answer(const DatagramSocket::Datagram& query) const {
  const std::optional<Nonce> nonce = decode_query(query.bytes);
  for (size_t i = 0; nonce && i < interfaces_.size(); ++i) {
    if (!senders_[i] || !interfaces_[i].is_neighbour(query.sender.address)) continue;
    senders_[i]->send(query.sender, encode_answer(*nonce, http_port_));
    return true;
  }
  return false;
}

}  // namespace shoal::discovery
