// Announces to a tracker on 127.0.0.1 as fast as it answers, from many loopback addresses.
//
//   tracker_load udp|http|keep-alive PORT SWARMS PEERS SECONDS
//
// Prints the count of good answers, the peers named in them, and the seconds taken. With 0 seconds, each peer
// announces once. The info-hash of swarm N is the SHA-1 of N in decimal.
#include <sys/epoll.h>

#include <future>
#include <iostream>

#include "httpd/native_socket.h"
#include "protocol/hash.h"
#include "tracker/big_endian.h"
#include "tracker/messages.h"

namespace shoal::tracker {
namespace {

using namespace std::chrono_literals;
using httpd::NativeEndpoint;
using httpd::Socket;

constexpr uint32_t kSites = 1 << 14;
constexpr uint32_t kSitesPerNetwork = 16;
// A client's side of an announce costs more than the tracker's, so one thread could not keep a tracker busy.
constexpr unsigned kThreads = 2;
constexpr size_t kConnections = 32;
constexpr unsigned kDatagramsInFlight = 64;  // of all threads, they fit a socket's usual queue
constexpr int kPatienceSeconds = 10;

void require(bool condition, const char* what) {
  if (!condition) fail(ErrorCode::unavailable, "{} (errno {})", what, errno);
}

Address address_of_site(uint32_t site) {
  std::array<uint8_t, 4> bytes{};
  store_be<uint32_t>(bytes.data(), 0x7f010001 + (site / kSitesPerNetwork << 8) + site % kSitesPerNetwork);
  return Address::from_bytes(bytes);
}

struct Player {
  uint32_t site;
  uint16_t port;
  const InfoHash& info_hash;
};

struct Plan {
  NativeEndpoint tracker;
  std::vector<InfoHash> swarms;
  uint32_t peers;
  double seconds;
};

struct Score {
  uint64_t answers = 0;
  uint64_t peers_named = 0;
  double seconds = 0;
};

// One thread's share of the plan. It says who announces next, and keeps the score.
class Run {
 public:
  Run(const Plan& plan, unsigned thread) : tracker(plan.tracker), plan_(plan), turn_(thread) {}

  void start() { started_ = Clock::now(); }
  bool has_more() const { return plan_.seconds == 0 ? turn_ < plan_.peers : elapsed() < plan_.seconds; }

  // A prime step visits every peer once, in no order that suits a sorted table.
  Player next() {
    const auto peer = static_cast<uint32_t>(turn_ * 2'654'435'761 % plan_.peers);
    turn_ += kThreads;
    return {peer % kSites, static_cast<uint16_t>(1024 + peer / kSites),
            plan_.swarms[peer % plan_.swarms.size()]};
  }

  void count_answer(size_t peer_bytes) {
    ++answers_;
    named_ += peer_bytes / kPackedSizeV4;
  }
  Score score() const { return {answers_, named_, elapsed()}; }

  NativeEndpoint tracker;

 private:
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - started_).count(); }

  const Plan& plan_;
  uint64_t turn_;
  Clock::time_point started_;
  uint64_t answers_ = 0;
  uint64_t named_ = 0;
};

// One socket speaks for all sites, by naming each datagram's source.
class UdpClient {
 public:
  explicit UdpClient(Run& run) : run_(run) {
    const timeval patience{.tv_sec = kPatienceSeconds};
    ::setsockopt(socket_.handle(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    set_option(socket_, SOL_SOCKET, SO_RCVBUF, 4 * kMiB);
  }

  void announce_all() {
    uint32_t site = 0;
    exchange([&] { return site < kSites; }, [&](uint8_t* packet) { return write_connect(packet, site++); },
             [&](ByteView reply) { ids_.at(load_be<uint32_t>(&reply[4])) = load_be<uint64_t>(&reply[8]); });
    run_.start();
    exchange([&] { return run_.has_more(); }, [&](uint8_t* packet) { return write_announce(packet); },
             [&](ByteView reply) {
               require(reply.size() >= 20 && load_be<uint32_t>(reply.data()) == 1, "an announce was refused");
               run_.count_answer(reply.size() - 20);
             });
  }

 private:
  struct Written {
    size_t size;
    uint32_t site;
  };
  struct Slot {
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(in_pktinfo))> control;
    iovec bytes;
    std::array<uint8_t, 1500> packet;
  };

  static Written write_connect(uint8_t* packet, uint32_t site) {
    store_be(store_be<uint32_t>(store_be<uint64_t>(packet, 0x41727101980), 0), site);
    return {16, site};
  }

  Written write_announce(uint8_t* packet) {
    const Player player = run_.next();
    std::memset(packet, 0, 98);
    store_be<uint32_t>(store_be(packet, ids_[player.site]), 1);
    std::ranges::copy(player.info_hash, packet + 16);
    store_be<uint64_t>(packet + 64, kGiB);
    store_be(store_be(packet + 92, kUsualPeers), player.port);
    return {98, player.site};
  }

  template <typename HasMore, typename Write, typename Read>
  void exchange(HasMore has_more, Write write, Read read) {
    for (unsigned in_flight = 0; in_flight > 0 || has_more();) {
      unsigned count = 0;
      for (; in_flight + count < kDatagramsInFlight && has_more(); ++count) {
        address(count, write(slots_[count].packet.data()));
      }
      require(::sendmmsg(socket_.handle(), messages_.data(), count, 0) == static_cast<int>(count),
              "cannot send");
      in_flight += count;
      for (unsigned index = 0; index < in_flight; ++index) {
        slots_[index].bytes = {slots_[index].packet.data(), slots_[index].packet.size()};
        messages_[index].msg_hdr = {.msg_iov = &slots_[index].bytes, .msg_iovlen = 1};
      }
      const int received = ::recvmmsg(socket_.handle(), messages_.data(), in_flight, MSG_WAITFORONE, nullptr);
      require(received > 0, "the tracker does not answer");
      for (size_t index = 0; index < static_cast<size_t>(received); ++index, --in_flight) {
        read(ByteView(slots_[index].packet).first(messages_[index].msg_len));
      }
    }
  }

  void address(unsigned index, Written written) {
    Slot& slot = slots_[index];
    slot.bytes = {slot.packet.data(), written.size};
    msghdr& message = messages_[index].msg_hdr;
    message = {&run_.tracker,       sizeof run_.tracker.v4, &slot.bytes, 1,
               slot.control.data(), slot.control.size()};
    cmsghdr* const control = CMSG_FIRSTHDR(&message);
    control->cmsg_len = CMSG_LEN(sizeof(in_pktinfo));
    control->cmsg_level = IPPROTO_IP;
    control->cmsg_type = IP_PKTINFO;
    store_le(CMSG_DATA(control),
             in_pktinfo{0, httpd::to_native({address_of_site(written.site)}).v4.sin_addr});
  }

  Run& run_;
  const Socket socket_{::socket(AF_INET, SOCK_DGRAM, 0)};
  std::vector<uint64_t> ids_ = std::vector<uint64_t>(kSites);
  std::vector<Slot> slots_{kDatagramsInFlight};
  std::array<mmsghdr, kDatagramsInFlight> messages_{};
};

// Its requests are shaped like libtorrent's. It keeps a connection only if the server says that it may.
class HttpClient {
 public:
  HttpClient(Run& run, bool keeps_alive) : run_(run), keeps_alive_(keeps_alive) {}

  void announce_all() {
    run_.start();
    size_t busy = 0;
    for (; busy < kConnections && run_.has_more(); ++busy) ask(lines_[busy]);
    std::array<epoll_event, kConnections> events{};
    while (busy > 0) {
      const int count = ::epoll_wait(epoll_.handle(), events.data(), kConnections, kPatienceSeconds * 1000);
      require(count > 0, "the tracker does not answer");
      for (const epoll_event& event : std::span(events).first(static_cast<size_t>(count))) {
        Line& line = *static_cast<Line*>(event.data.ptr);
        if (!take_answer(line)) continue;
        if (run_.has_more()) {
          ask(line);
        } else {
          line.socket.reset();
          --busy;
        }
      }
    }
  }

 private:
  struct Line {
    std::optional<Socket> socket;
    std::string reply;
  };

  void ask(Line& line) {
    const Player player = run_.next();
    std::string request = "GET /announce?info_hash=";
    for (const uint8_t byte : player.info_hash) {
      request += {'%', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    request += fmt::format(
        "&peer_id=-LT2080-0123456789ab&port={}&uploaded=0&downloaded=0&left=1073741824&corrupt=0&key=5A1C9E07"
        "&numwant=50&compact=1&no_peer_id=1&supportcrypto=1&redundant=0 HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        "User-Agent: libtorrent/2.0.8.0\r\nAccept-Encoding: gzip\r\nConnection: {}\r\n\r\n",
        player.port, keeps_alive_ ? "keep-alive" : "close");
    const bool is_new = !line.socket;
    if (is_new) connect(line.socket.emplace(::socket(AF_INET, SOCK_STREAM, 0)), player.site);
    require(line.socket->send(as_bytes(request), {}, false) == request.size(), "cannot send");
    epoll_event wish{.events = EPOLLIN, .data = {.ptr = &line}};
    if (is_new) ::epoll_ctl(epoll_.handle(), EPOLL_CTL_ADD, line.socket->handle(), &wish);
  }

  void connect(const Socket& socket, uint32_t site) const {
    const NativeEndpoint source = httpd::to_native({address_of_site(site)});
    set_option(socket, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
    require(::bind(socket.handle(), &source.any, sizeof source.v4) == 0 &&
                ::connect(socket.handle(), &run_.tracker.any, sizeof source.v4) == 0,
            "cannot connect");
  }

  // Returns false if more is to come.
  bool take_answer(Line& line) {
    const Socket::Count count = line.socket->receive(buffer_);
    require(count.has_value(), "the tracker hung up");
    const std::string& reply = line.reply += as_text(buffer_).substr(0, count.value_or(0));
    const auto number_after = [&reply](std::string_view label) {
      require(reply.find(label) != std::string::npos, "an announce was refused");
      return std::strtoul(&reply[reply.find(label) + label.size()], nullptr, 10);
    };
    const size_t head = reply.find("\r\n\r\n");
    if (head == std::string::npos || reply.size() < head + 4 + number_after("Content-Length: ")) return false;
    run_.count_answer(number_after("5:peers"));
    if (!keeps_alive_ || reply.find("Connection: keep-alive") > head) line.socket.reset();
    line.reply.clear();
    return true;
  }

  Run& run_;
  const bool keeps_alive_;
  const Socket epoll_{::epoll_create1(0)};
  std::array<Line, kConnections> lines_;
  Bytes buffer_ = Bytes(4 * kKiB);
};

void run_load(const std::vector<std::string>& words) {
  if (words.size() != 5) fail(ErrorCode::usage, "give udp|http|keep-alive PORT SWARMS PEERS SECONDS");
  const auto count = [](const std::string& word) {
    return static_cast<uint32_t>(std::max(1, std::stoi(word)));
  };
  const Endpoint tracker{Address::from_bytes(Bytes{127, 0, 0, 1}), static_cast<uint16_t>(count(words[1]))};
  Plan plan{httpd::to_native(tracker), {}, count(words[3]), std::stod(words[4])};
  for (uint32_t swarm = 0; swarm < count(words[2]); ++swarm) {
    plan.swarms.push_back(sha1(as_bytes(std::to_string(swarm))));
  }
  const auto announce = [&plan, &mode = words[0]](unsigned thread) {
    Run run(plan, thread);
    mode == "udp" ? UdpClient(run).announce_all() : HttpClient(run, mode == "keep-alive").announce_all();
    return run.score();
  };
  std::array<std::future<Score>, kThreads> scores;
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    scores[thread] = std::async(std::launch::async, announce, thread);
  }
  Score total;
  for (std::future<Score>& future : scores) {
    const Score score = future.get();
    total = {total.answers + score.answers, total.peers_named + score.peers_named,
             std::max(total.seconds, score.seconds)};
  }
  std::cout << total.answers << ' ' << total.peers_named << ' ' << total.seconds << '\n';
}

}  // namespace
}  // namespace shoal::tracker

int main(int count, char** words) {
  try {
    shoal::tracker::run_load({words + 1, words + count});
  } catch (const std::exception& error) {
    std::cerr << "tracker_load: " << error.what() << '\n';
    return 1;
  }
}
