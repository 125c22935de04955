// The UDP server on Linux, which moves many datagrams in one system call.
#include "httpd/native_socket.h"
#include "tracker/udp_server.h"

namespace shoal::tracker {
namespace {

constexpr std::chrono::milliseconds kTick{20};
constexpr unsigned kBatchSize = 32;
constexpr int kQueueBytes = 8 * kMiB;

// The kernel reports the address that a request was sent to. Handed back, it makes the reply come from that
// address, as clients and NATs demand of a machine that has several. Only the interface is left to the
// routes.
void reply_from_same_address(msghdr& message) {
  cmsghdr* const control = CMSG_FIRSTHDR(&message);
  if (control == nullptr) return;
  const size_t interface_at = control->cmsg_level == IPPROTO_IP ? offsetof(in_pktinfo, ipi_ifindex)
                                                                : offsetof(in6_pktinfo, ipi6_ifindex);
  store_le<uint32_t>(CMSG_DATA(control) + interface_at, 0);
}

}  // namespace

class UdpServer::Batch {
 public:
  explicit Batch(const UdpServer& server) : server_(server) {}

  // Answers the requests that are waiting, up to kBatchSize, and returns their count.
  unsigned serve() {
    for (unsigned index = 0; index < received_; ++index) prepare(index);
    const int socket = server_.socket_.handle();
    received_ =
        static_cast<unsigned>(std::max(::recvmmsg(socket, messages_.data(), kBatchSize, 0, nullptr), 0));

    const Clock::time_point now = Clock::now();
    unsigned replies = 0;
    for (unsigned index = 0; index < received_; ++index) {
      Slot& slot = slots_[index];
      const ByteView request = ByteView(slot.request).first(messages_[index].msg_len);
      const size_t size =
          server_.protocol_.answer(request, from_native(slot.client).address, now, slot.reply);
      if (size == 0) continue;
      slot.bytes = {slot.reply.data(), size};
      reply_from_same_address(messages_[index].msg_hdr);
      messages_[replies++] = messages_[index];
    }
    // A reply that cannot be sent is skipped, and its client asks again.
    for (unsigned done = 0; done < replies;) {
      done += static_cast<unsigned>(std::max(::sendmmsg(socket, &messages_[done], replies - done, 0), 1));
    }
    return received_;
  }

 private:
  struct Slot {
    httpd::NativeEndpoint client;
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(in6_pktinfo))> control;
    iovec bytes;
    std::array<uint8_t, 16 + kMostScrapes * sizeof(InfoHash)> request;  // any more is cut off
    std::array<uint8_t, kLargestReply> reply;
  };

  void prepare(unsigned index) {
    Slot& slot = slots_[index];
    slot.bytes = {slot.request.data(), slot.request.size()};
    messages_[index].msg_hdr = {&slot.client,        sizeof slot.client, &slot.bytes, 1,
                                slot.control.data(), slot.control.size()};
  }

  const UdpServer& server_;
  std::vector<Slot> slots_{kBatchSize};
  std::array<mmsghdr, kBatchSize> messages_{};
  unsigned received_ = kBatchSize;  // so many messages need preparing
};

UdpServer::UdpServer(const Endpoint& endpoint, const UdpProtocol& protocol)
    : socket_(httpd::bind_socket(endpoint, SOCK_DGRAM)), protocol_(protocol) {
  set_option(socket_, SOL_SOCKET, SO_RCVBUF, kQueueBytes);
  set_option(socket_, SOL_SOCKET, SO_SNDBUF, kQueueBytes);
  // Replies fit any link. Saying that they are never split spares the kernel numbering them.
  set_option(socket_, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
  if (endpoint.address != endpoint.address.prefix({0, 0})) return;
  endpoint.address.is_v4() ? set_option(socket_, IPPROTO_IP, IP_PKTINFO, 1)
                           : set_option(socket_, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
}

void UdpServer::run(const std::atomic<bool>& stop) {
  const bool leads = !has_leader_.exchange(true);
  Batch batch(*this);
  while (!stop) {
    if (leads) {
      becomes_ready(socket_, httpd::Direction::in, kTick);
    } else if (std::unique_lock lock(mutex_); backlog_.wait_for(lock, kTick) == std::cv_status::timeout) {
      continue;
    }
    while (batch.serve() == kBatchSize && !stop) backlog_.notify_one();
  }
  if (leads) has_leader_ = false;
}

}  // namespace shoal::tracker
