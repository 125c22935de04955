// The UDP server on Windows, which moves one datagram at a time.
#include "httpd/native_socket.h"
#include "tracker/udp_server.h"

#include <mswsock.h>

namespace shoal::tracker {
namespace {

constexpr std::chrono::milliseconds kTick{20};
constexpr int kQueueBytes = 8 * kMiB;

template <typename In, typename Out>
void control(const httpd::Socket& socket, DWORD code, In in, Out& out) {
  DWORD unused = 0;
  ::WSAIoctl(socket.handle(), code, &in, sizeof in, &out, sizeof out, &unused, nullptr, nullptr);
}

}  // namespace

class UdpServer::Batch {
 public:
  explicit Batch(const UdpServer& server) : server_(server) {
    control(server.socket_, SIO_GET_EXTENSION_FUNCTION_POINTER, GUID WSAID_WSARECVMSG, receive_);
  }

  // Answers a request. Returns false if none is waiting.
  bool serve() {
    const SOCKET socket = server_.socket_.handle();
    httpd::NativeEndpoint client{};
    WSABUF bytes{static_cast<ULONG>(request_.size()), reinterpret_cast<char*>(request_.data())};
    WSAMSG message{
        &client.any, sizeof client, &bytes, 1, {static_cast<ULONG>(arrival_.size()), arrival_.data()}, 0};
    DWORD size = 0;
    if (receive_(socket, &message, &size, nullptr, nullptr) != 0) {
      // Windows also reports here that an earlier reply found nobody listening.
      if (::WSAGetLastError() != WSAEMSGSIZE) return ::WSAGetLastError() == WSAECONNRESET;
      size = bytes.len;
    }
    const size_t reply_size = server_.protocol_.answer(ByteView(request_).first(size),
                                                       from_native(client).address, Clock::now(), reply_);
    if (reply_size == 0) return true;
    bytes = {static_cast<ULONG>(reply_size), reinterpret_cast<char*>(reply_.data())};
    // Handing back where the request arrived makes the reply come from that address.
    if (message.Control.len == 0) message.Control.buf = nullptr;
    message.dwFlags = 0;
    ::WSASendMsg(socket, &message, 0, &size, nullptr, nullptr);
    return true;
  }

 private:
  const UdpServer& server_;
  LPFN_WSARECVMSG receive_ = nullptr;
  alignas(WSACMSGHDR) std::array<char, 128> arrival_{};
  std::array<uint8_t, 16 + kMostScrapes * sizeof(InfoHash)> request_{};  // any more is cut off
  std::array<uint8_t, kLargestReply> reply_{};
};

UdpServer::UdpServer(const Endpoint& endpoint, const UdpProtocol& protocol)
    : socket_(httpd::bind_socket(endpoint, SOCK_DGRAM)), protocol_(protocol) {
  set_option(socket_, SOL_SOCKET, SO_RCVBUF, kQueueBytes);
  set_option(socket_, SOL_SOCKET, SO_SNDBUF, kQueueBytes);
  if (endpoint.address != endpoint.address.prefix({0, 0})) return;
  set_option(socket_, IPPROTO_IP, IP_PKTINFO, 1);
  if (!endpoint.address.is_v4()) set_option(socket_, IPPROTO_IPV6, IPV6_PKTINFO, 1);
}

void UdpServer::run(const std::atomic<bool>& stop) {
  Batch batch(*this);
  while (!stop) {
    if (!batch.serve()) becomes_ready(socket_, httpd::Direction::in, kTick);
  }
}

}  // namespace shoal::tracker
