#include "engine/sources/http/node_source.h"

#include "engine/sources/http/downloads.h"
#include "engine/sources/http/node_watch.h"

namespace shoal {
namespace {

// Parts that were wrong a second time, though the node was told of the first.
constexpr unsigned kMostLies = 3;
constexpr unsigned kMostDoublings = 4;
constexpr unsigned kMostPeriodDoublings = 2;
// A node that is filling shares the uplink with this client's trial, and the origin is then not this much
// faster.
constexpr double kFarFaster = 8;
constexpr double kLeastRate = 4 * kKiB;

class WatchedNode final : public NodeSource {
 public:
  WatchedNode(Context& context, Url url, const NetworkOptions& host)
      : stall_timeout_(host.stall_timeout),
        host_on_wait_(host.on_wait),
        client_(context,
                {.bytes_per_second = host.bytes_per_second,
                 .shared_rate = host.shared_rate,
                 .ca_file = host.ca_file,
                 .stall_timeout = (2 << kMostPeriodDoublings) * host.stall_timeout,
                 .on_wait = [this] { on_wait(); },
                 .open_transport = host.open_transport,
                 .transport_is_eager = host.transport_is_eager},
                ServerKind::node) {
    client_.mirrors.add(std::move(url), false);
    root_ = client_.mirrors[0].base.path;
  }

  bool read_file(const std::string& path, size_t max_size, Presence presence,
                 const AcceptFile& accept) override {
    begin_call();
    return download_file(client_, path, max_size, presence, accept);
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    begin_call();
    std::vector<uint8_t> refusals(parts.size());
    const auto accept_and_count = [&](size_t index, ByteView bytes, unsigned worker) {
      if (const auto refusal = refusal_from([&] { accept(index, bytes, worker); })) {
        if (++refusals[index] == 2) ++lies_;
        throw Error(*refusal);
      }
    };
    PartOptions watched = options;
    if (options.on_unusable) {
      watched.on_unusable = [&](size_t index) {
        watch_->suspect();
        options.on_unusable(index);
      };
    }
    download_parts(client_, parts, accept_and_count, watched);
  }

  void add_mirrors(std::span<const std::string> /*urls*/) override {}

  void name_title(const std::string& title) override {
    if (root_.find("/titles/") != std::string::npos) return;
    client_.mirrors[0].base.path = root_ + "/titles/" + to_path_segment(title);
  }

  uint64_t bytes_received() const override { return client_.bytes_received; }
  uint64_t requests_made() const override { return client_.requests_made; }

  void rest(const Error& failure) override {
    client_.context.log(rests_ == 0 ? LogLevel::warning : LogLevel::step,
                        "going on without the node at {}: {}", client_.mirrors[0].base.shown(),
                        failure.what());
    // An answer does not show that an idle node has come to life, so it rests for longer.
    const auto first_rest = watch_ && watch_->found_it_idle() ? stall_timeout_ : stall_timeout_ / 15;
    ask_at_ = SteadyClock::now() + first_rest * (1 << std::min(rests_++, kMostDoublings));
    is_resting_ = true;
    if (const std::optional<double> rate = watch_ ? watch_->slow_rate() : std::nullopt) {
      trial_ = Trial{*rate};
      ask_at_ = SteadyClock::now() + stall_timeout_ * (1 << kMostDoublings);
    }
    watch_.reset();
  }

  void compare_with_origin(uint64_t origin_bytes) override {
    if (!trial_) return;
    if (!trial_->origin_bytes) trial_->origin_bytes = origin_bytes;
    const std::chrono::duration<double> elapsed = trial_->clock.tick(SteadyClock::now());
    if (elapsed < stall_timeout_ / 5) return;
    const double rate =
        static_cast<double>(origin_bytes - trial_->origin_bytes.value_or(0)) / elapsed.count();
    is_resting_ = rate > kFarFaster * std::max(trial_->node_rate, kLeastRate);
    if (!is_resting_) ++trials_won_;
    trial_.reset();
  }

  bool is_ready() override {
    const auto now = SteadyClock::now();
    if (!is_resting_ || lies() || now < ask_at_) return !is_resting_;
    if (!question_ || now > ask_at_ + stall_timeout_) {
      question_ = ask_filled(client_);
      ask_at_ = now;
    }
    client_.transport().poll({});
    if (!question_->has_ended()) return false;
    is_resting_ = question_->status() != 200;
    question_.reset();
    ask_at_ = now + stall_timeout_ / 5;
    return !is_resting_;
  }

  bool lies() const override { return lies_ >= kMostLies; }

 private:
  struct Trial {
    double node_rate = 0;
    std::optional<uint64_t> origin_bytes;  // at its start
    WaitClock clock;
  };

  void begin_call() {
    trial_.reset();
    is_resting_ = false;
    question_.reset();
    client_.mirrors[0].failures = 0;
    watch_ = std::make_unique<NodeWatch>(client_, stall_timeout_,
                                         stall_timeout_ * (1 << std::min(trials_won_, kMostPeriodDoublings)));
  }

  void on_wait() {
    if (host_on_wait_) host_on_wait_();
    if (lies()) throw SourceFailure(false, "it keeps sending wrong bytes");
    watch_->check();
  }

  const std::chrono::milliseconds stall_timeout_;
  const std::function<void()> host_on_wait_;
  WebClient client_;
  std::string root_;
  std::atomic<unsigned> lies_{0};
  std::unique_ptr<NodeWatch> watch_;

  bool is_resting_ = false;
  unsigned rests_ = 0;
  unsigned trials_won_ = 0;
  std::optional<Trial> trial_;
  SteadyClock::time_point ask_at_;
  std::unique_ptr<SmallRequest> question_;
};

}  // namespace

std::unique_ptr<NodeSource> open_node_source(Context& context, const NetworkOptions& host) {
  std::optional<Url> url = Url::parse(host.node);
  if (!url) {
    fail(ErrorCode::usage, "'{}' is not a node's address; write it like http://10.0.0.2:8080, or 'auto'",
         printable(redacted(host.node).substr(0, 200)));
  }
  return std::make_unique<WatchedNode>(context, std::move(*url), host);
}

}  // namespace shoal
