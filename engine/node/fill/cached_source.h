#pragma once

#include <future>

#include "engine/node/fill/fills.h"
#include "engine/sources/source.h"

namespace shoal::caching {

// A claim on a whole, verified object, for a thread of the node to wait on.
class AwaitedClaim final : public Claim {
 public:
  explicit AwaitedClaim(bool urgent) : Claim(urgent, Trust::all_checked) {}

  // Returns whether it has ended. The two results may be read from then on.
  bool wait(std::chrono::milliseconds longest) const {
    return ended_.wait_for(longest) == std::future_status::ready;
  }
  ObjectCache::Opened object;
  std::optional<Refusal> refusal;

  void withdraw() { is_wanted_ = false; }

 private:
  bool is_wanted() const override { return is_wanted_; }
  void supply(const std::shared_ptr<File>& file, uint64_t size,
              const std::shared_ptr<httpd::Arrival>&) override {
    object = {file, size};
    end_.set_value();
  }
  void refuse(const Refusal& why) override {
    refusal = why;
    end_.set_value();
  }

  std::atomic<bool> is_wanted_{true};
  std::promise<void> end_;
  const std::future<void> ended_ = end_.get_future();
};

// A source of the title's objects, which it reads from the cache and has filled if they are missing. It has
// no channels or key sets. `title` and `fills` must outlive it.
std::unique_ptr<Source> open_cached_source(Surroundings& title, Fills& fills);

}  // namespace shoal::caching
