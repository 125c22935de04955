#pragma once

#include "engine/sources/http/mirrors.h"
#include "engine/sources/http/transport.h"
#include "engine/sources/shared_rate.h"

namespace shoal {

// A LAN cache node is reached without a proxy, and may not send its clients elsewhere.
enum class ServerKind { mirror, node };

// What all requests of one HTTP source share. One thread at a time uses it.
class WebClient {
 public:
  // How long a wait goes without looking for a cancel.
  static constexpr std::chrono::milliseconds kTick{10};
  // The same once a server has long been silent, which spares the processor.
  static constexpr std::chrono::milliseconds kLongestTick{40};

  WebClient(Context& host, NetworkOptions network, ServerKind kind = ServerKind::mirror)
      : context(host), options(std::move(network)), server_kind(kind) {}

  Context& context;
  const NetworkOptions options;
  const ServerKind server_kind;
  Mirrors mirrors{context, options};
  SharedRate own_rate{options.bytes_per_second};
  SharedRate& rate_limit = options.shared_rate != nullptr ? *options.shared_rate : own_rate;
  RequestWindow window;
  std::atomic<uint64_t> bytes_received{0};
  std::atomic<uint64_t> requests_made{0};
  // The time for which the client has not been reading, by its own choice.
  SteadyClock::duration held{};

  // A clock that stands still while the client is not reading, so that no server is blamed for that.
  SteadyClock::time_point reading_time() const { return SteadyClock::now() - held; }

  // Runs something that blocks, and counts its time as held.
  template <typename Action>
  void hold(const Action& action) {
    const auto start = SteadyClock::now();
    action();
    held += SteadyClock::now() - start;
  }

  // Throws `cancelled`. A pause is held time.
  void check_cancelled() {
    hold([&] { context.check_cancelled(); });
  }

  // Opened at the first call, since a source may never need the network.
  HttpTransport& transport() {
    if (!transport_) {
      const TransportOptions wanted{options.ca_file, rate_limit.step_size(), server_kind != ServerKind::node};
      transport_ = options.open_transport ? options.open_transport(wanted) : open_curl_transport(wanted);
    }
    return *transport_;
  }

  void begin_call() {
    context.check_cancelled();
    heard_at_ = SteadyClock::now();
    mirrors.reconsider();
    rate_limit.restart();
    window.restart(SteadyClock::now(), bytes_received, held);
  }

  // Moves all requests on, waiting at most a tick. Throws `cancelled`.
  void poll() {
    const uint64_t before = bytes_received;
    const auto silence =
        std::chrono::duration_cast<std::chrono::milliseconds>(SteadyClock::now() - heard_at_);
    transport().poll(std::clamp(silence / (server_kind == ServerKind::node ? 1 : 16), kTick, kLongestTick));
    if (bytes_received != before) heard_at_ = SteadyClock::now();
    check_cancelled();
    if (options.on_wait) options.on_wait();
  }

 private:
  std::unique_ptr<HttpTransport> transport_;
  SteadyClock::time_point heard_at_;
};

}  // namespace shoal
