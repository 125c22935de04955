#include "engine/discovery/find_node.h"

#include <future>
#include <list>

#include "engine/discovery/beacon.h"
#include "engine/discovery/local_network.h"
#include "engine/sources/http/small_request.h"
#include "protocol/hash.h"

namespace shoal {
namespace {

using namespace discovery;

// Time is counted in waits and not by the clock, so that a machine too busy to listen does not give up.
constexpr std::chrono::milliseconds kTick{5};
// Most players with peers have no node, so only one who asked for a node waits for a slow answer.
constexpr unsigned kFewTicksForNeighbours = 8;
constexpr unsigned kManyTicksForNeighbours = 40;
constexpr unsigned kQueries = 2;  // Wi-Fi never repeats a multicast that was lost
constexpr unsigned kTicksForNames = 100;
constexpr unsigned kTicksForGreetings = 300;

constexpr size_t kMostCandidates = 8;
constexpr size_t kGreetingSize = 256 * kKiB;

class Search {
 public:
  Search(const Context& context, const NodeSearch& search)
      : context_(context),
        title_(search.title),
        ticks_for_neighbours_(search.by_name ? kManyTicksForNeighbours : kFewTicksForNeighbours) {
    std::memcpy(nonce_.data(), sha256(as_bytes(random_hex(16))).bytes.data(), nonce_.size());
    for (const Interface& interface : interfaces_of(search.local_address)) {
      if (auto socket = DatagramSocket::open(interface)) links_.push_back({interface, std::move(socket)});
    }
    if (!search.by_name) return;
    for (const std::string_view name : kNodeNames) {
      std::packaged_task lookup([host = std::string(name)] { return resolve_host(host); });
      lookups_.push_back(lookup.get_future());
      std::thread(std::move(lookup)).detach();
    }
  }

  std::optional<std::string> run() {
    for (; !links_.empty() || !lookups_.empty() || is_awaiting_greeting(); ++tick_) {
      context_.check_cancelled();
      hear_neighbours();
      hear_names();
      // A transport does not wait while bytes trickle in, and then ticks would pass too fast.
      if (transport_) transport_->poll({});
      for (const Candidate& candidate : candidates_) {
        if (candidate.is_node_with(title_)) return candidate.url;
      }
      std::this_thread::sleep_for(kTick);
    }
    return std::nullopt;
  }

 private:
  struct Link {
    Interface interface;
    std::unique_ptr<DatagramSocket> socket;
  };

  struct Candidate {
    Candidate(HttpTransport& transport, const std::string& base_url, unsigned tick)
        : url(base_url),
          last_tick(tick + kTicksForGreetings),
          greeting(transport, {.url = base_url + std::string(kIdentityPath)}, kGreetingSize) {}

    bool is_node_with(const std::string& title) const {
      const std::string& text = greeting.body();
      return greeting.status() == 200 && text.starts_with(kGreeting) &&
             (title.empty() || text.find("\n" + title + "\n") != text.npos);
    }

    std::string url;
    unsigned last_tick;
    SmallRequest greeting;
  };

  bool is_awaiting_greeting() const {
    return std::ranges::any_of(candidates_, [&](const Candidate& candidate) {
      return !candidate.greeting.has_ended() && tick_ < candidate.last_tick;
    });
  }

  void hear_neighbours() {
    for (const auto& [interface, socket] : links_) {
      if (tick_ < ticks_for_neighbours_ && tick_ % (ticks_for_neighbours_ / kQueries) == 0)
        socket->send({kMulticastGroup, kNodePort}, encode_query(nonce_));
      for (size_t count = 0; count < kMostCandidates; ++count) {
        const auto answer = socket->receive({});
        if (!answer) break;
        const std::optional<uint16_t> port = decode_answer(answer->bytes, nonce_);
        if (port && interface.is_neighbour(answer->sender.address))
          greet(format_address(answer->sender.address), *port);
      }
    }
    if (tick_ == ticks_for_neighbours_) links_.clear();
  }

  void hear_names() {
    lookups_.remove_if([&](auto& lookup) {
      if (lookup.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
        return tick_ == kTicksForNames;
      for (const std::string& host : lookup.get()) greet(host, kNodePort);
      return true;
    });
  }

  void greet(const std::string& host, uint16_t port) {
    const std::string url = fmt::format("http://{}:{}", host, port);
    if (candidates_.size() == kMostCandidates || std::ranges::count(candidates_, url, &Candidate::url) > 0)
      return;
    context_.log(LogLevel::step, "node suggested url={}", url);
    if (!transport_) transport_ = open_curl_transport({.use_proxy = false});
    candidates_.emplace_back(*transport_, url, tick_);
  }

  const Context& context_;
  const std::string title_;
  const unsigned ticks_for_neighbours_;
  Nonce nonce_{};
  unsigned tick_ = 0;
  std::vector<Link> links_;
  std::list<std::future<std::vector<std::string>>> lookups_;
  std::unique_ptr<HttpTransport> transport_;
  std::list<Candidate> candidates_;
};

}  // namespace

std::optional<std::string> find_node(Context& context, const NodeSearch& search) {
  std::optional<std::string> url;
  catch_error(ErrorCode::unavailable, [&] { url = Search(context, search).run(); });
  context.log(LogLevel::step, "node searched found={}", url.value_or("none"));
  return url;
}

std::string choose_node(Context& context, const std::string& setting,
                        const std::optional<std::string>& peer_listen,
                        const std::function<std::string()>& title) {
  if (!setting.empty() && setting != "auto") return setting == "off" ? "" : setting;
  NodeSearch search{.by_name = setting == "auto"};
  if (peer_listen)
    search.local_address = peer_listen->empty() || peer_listen->starts_with(':') ? "0.0.0.0:0" : *peer_listen;
  if (!search.by_name && search.local_address.empty()) return "";
  search.title = title();
  return find_node(context, search).value_or("");
}

}  // namespace shoal
