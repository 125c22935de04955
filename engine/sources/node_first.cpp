#include "engine/sources/node_first.h"

#include "engine/sources/http/exchange.h"
#include "engine/sources/http/node_source.h"
#include "engine/sources/remaining_parts.h"

namespace shoal {
namespace {

class NodeFirst final : public Source {
 public:
  NodeFirst(Context& context, NetworkOptions options,
            const std::function<std::unique_ptr<Source>(NetworkOptions)>& open_origin)
      : context_(context), stall_timeout_(options.stall_timeout), node_(open_node_source(context, options)) {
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
    if (!is_immutable(path) && !origin_is_away_ && node_->is_ready()) {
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
    if (node_->is_ready()) {
      bool found = false;
      const auto failure = failure_of([&] { found = read_from(*node_); });
      // A node that has a channel has the key sets that go with it.
      const bool is_final =
          origin_is_away_ && (presence == Presence::likely_absent || path.starts_with("keys/"));
      if (found || (!failure && is_final)) return found;
      // A channel that is too old says nothing about the node's objects.
      if (failure && failure->code() == ErrorCode::untrusted) {
        context_.log(LogLevel::warning, "the node's copy is refused: {}", failure->what());
      } else if (failure) {
        node_->rest(*failure);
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
      if (failure) node_->rest(*failure);
      node_answered = !failure;
    };
    // A long download goes back to a node that has had its rest.
    bool returns_to_node = false;
    PartOptions at_origin = options;
    at_origin.is_moot = [&] {
      node_->compare_with_origin(origin_->bytes_received());
      returns_to_node = !node_answered && node_->is_ready();
      return returns_to_node || (options.is_moot && options.is_moot());
    };

    std::optional<SourceFailure> failure;
    size_t left = 0;  // when the origin was last asked
    do {
      if (!is_done() && (node_->is_ready() || failure)) ask_node();
      if (is_done()) return;
      // The caller has another way, which is better than waiting for an uplink that is down.
      if (node_answered && options.on_unusable && (origin_is_away_ || failure)) break;
      // Once both have failed, they take turns only while that gets somewhere.
      if (failure && remaining.size() == left) throw SourceFailure(*failure);
      returns_to_node = false;
      left = remaining.size();
      failure = failure_of([&] { remaining.read_from(*origin_, accept, at_origin, !options.on_unusable); });
      if (failure && node_->lies()) throw SourceFailure(*failure);
    } while (failure || returns_to_node);
    if (is_done()) return;
    remaining.report_unusable(options);
  }

  void add_mirrors(std::span<const std::string> urls) override { origin_->add_mirrors(urls); }
  void name_title(const std::string& title) override { node_->name_title(title); }

  uint64_t bytes_received() const override { return origin_->bytes_received(); }
  uint64_t requests_made() const override { return origin_->requests_made() + node_->requests_made(); }
  uint64_t bytes_from_node() const override { return node_->bytes_received(); }
  std::map<std::string, uint64_t> bytes_by_mirror() const override { return origin_->bytes_by_mirror(); }

 private:
  static std::optional<SourceFailure> failure_of(const std::function<void()>& read) {
    try {
      read();
    } catch (const SourceFailure& failure) {
      return failure;
    }
    return std::nullopt;
  }

  Context& context_;
  const SteadyClock::duration stall_timeout_;
  const std::unique_ptr<NodeSource> node_;
  std::unique_ptr<Source> origin_;

  std::optional<WaitClock> haste_;  // set while the origin gets only a moment to answer
  bool origin_is_away_ = false;
};

}  // namespace

std::unique_ptr<Source> open_node_first(
    Context& context, NetworkOptions options,
    const std::function<std::unique_ptr<Source>(NetworkOptions)>& open_origin) {
  return std::make_unique<NodeFirst>(context, std::move(options), open_origin);
}

}  // namespace shoal
