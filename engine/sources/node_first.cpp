#include "engine/sources/node_first.h"

#include "engine/sources/http/exchange.h"
#include "engine/sources/http/node_source.h"
#include "engine/sources/remaining_parts.h"

namespace shoal {
namespace {

constexpr unsigned kMostDoublings = 4;

class NodeFirst final : public Source {
 public:
  NodeFirst(Context& context, NetworkOptions options,
            const std::function<std::unique_ptr<Source>(NetworkOptions)>& open_origin)
      : context_(context),
        node_url_(redacted(options.node)),
        stall_timeout_(options.stall_timeout),
        node_(open_node_source(context, options)) {
    options.on_wait = [this, host_on_wait = options.on_wait] {
      if (host_on_wait) host_on_wait();
      if (haste_ && haste_->tick(SteadyClock::now()) > stall_timeout_ / 5) {
        throw SourceFailure(false, "the origin does not answer");
      }
    };
    origin_ = open_origin(std::move(options));
  }

  bool read_file(const std::string& path, size_t max_size, Presence presence,
                 const AcceptFile& accept) override {
    const auto read_from = [&](Source& source) { return source.read_file(path, max_size, presence, accept); };
    if (!is_immutable(path) && !origin_is_away_ && is_node_due()) {
      haste_.emplace();
      bool found = false;
      const auto failure = failure_of([&] { found = read_from(*origin_); });
      haste_.reset();
      if (!failure) return found;
      if (failure->code() == ErrorCode::untrusted) throw SourceFailure(*failure);
      context_.log(LogLevel::warning, "asking the node, whose channel may be out of date: {}",
                   failure->what());
      origin_is_away_ = true;
    }
    if (is_node_due()) {
      bool found = false;
      const auto failure = failure_of([&] { found = read_from(*node_); });
      if (found || (!failure && origin_is_away_ && presence == Presence::likely_absent)) return found;
      // A channel that is too old says nothing about the node's objects.
      if (failure && failure->code() == ErrorCode::untrusted) {
        context_.log(LogLevel::warning, "the node's copy is refused: {}", failure->what());
      } else if (failure) {
        rest_node(*failure);
      }
    }
    haste_.reset();
    const bool found = read_from(*origin_);
    if (found) origin_is_away_ = false;
    return found;
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    haste_.reset();
    RemainingParts remaining(parts);
    const auto is_done = [&] { return remaining.empty() || (options.is_moot && options.is_moot()); };
    bool node_answered = false;
    const auto ask_node = [&] {
      const auto failure = failure_of([&] { remaining.read_from(*node_, accept, options, false); });
      if (failure) rest_node(*failure);
      node_answered = !failure;
    };
    // A long download goes back to a node that has had its rest.
    bool returns_to_node = false;
    PartOptions at_origin = options;
    at_origin.is_moot = [&] {
      returns_to_node = !node_answered && is_node_due();
      return returns_to_node || (options.is_moot && options.is_moot());
    };

    std::optional<SourceFailure> failure;
    do {
      if (is_node_due() && !is_done()) ask_node();
      if (is_done()) return;
      // The caller has another way, which is better than waiting for an uplink that is down.
      if (node_answered && origin_is_away_ && options.on_unusable) break;
      returns_to_node = false;
      failure = failure_of([&] { remaining.read_from(*origin_, accept, at_origin, !options.on_unusable); });
    } while (!failure && returns_to_node);

    if (failure && !node_answered && !node_lies_) ask_node();
    if (is_done()) return;
    if (failure && !(options.on_unusable && node_answered)) throw SourceFailure(*failure);
    remaining.report_unusable(options);
  }

  void add_mirrors(std::span<const std::string> urls) override { origin_->add_mirrors(urls); }
  void name_title(const std::string& title) override { node_->name_title(title); }

  uint64_t bytes_received() const override { return origin_->bytes_received(); }
  uint64_t requests_made() const override { return origin_->requests_made() + node_->requests_made(); }
  uint64_t bytes_from_node() const override { return node_->bytes_received(); }

 private:
  static std::optional<SourceFailure> failure_of(const std::function<void()>& read) {
    try {
      read();
    } catch (const SourceFailure& failure) {
      return failure;
    }
    return std::nullopt;
  }

  bool is_node_due() const { return !node_lies_ && SteadyClock::now() >= node_due_at_; }

  void rest_node(const SourceFailure& failure) {
    context_.log(rests_ == 0 ? LogLevel::warning : LogLevel::step, "going on without the node at {}: {}",
                 node_url_, failure.what());
    node_lies_ = failure.code() == ErrorCode::untrusted;
    node_due_at_ = SteadyClock::now() + stall_timeout_ * (1 << std::min(rests_++, kMostDoublings));
  }

  Context& context_;
  const std::string node_url_;
  const SteadyClock::duration stall_timeout_;
  const std::unique_ptr<Source> node_;
  std::unique_ptr<Source> origin_;

  std::optional<WaitClock> haste_;  // set while the origin gets only a moment to answer
  bool origin_is_away_ = false;
  bool node_lies_ = false;
  unsigned rests_ = 0;
  SteadyClock::time_point node_due_at_;
};

}  // namespace

std::unique_ptr<Source> open_node_first(
    Context& context, NetworkOptions options,
    const std::function<std::unique_ptr<Source>(NetworkOptions)>& open_origin) {
  return std::make_unique<NodeFirst>(context, std::move(options), open_origin);
}

}  // namespace shoal
