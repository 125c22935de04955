#pragma once

#include "engine/node/fill/fills.h"
#include "engine/sources/http/exchange.h"

namespace shoal::caching {

// One request to an upstream URL for some bytes of a fill, which has noted them as asked for. It is used on
// the thread that polls the client, without the fills' lock unless a call says otherwise.
class WebRequest {
 public:
  // Called with the lock held. All must outlive it.
  WebRequest(Surroundings& title, Fills& fills, std::shared_ptr<Fill> fill, const Demand& demand,
             size_t mirror);

  void start(WebClient& client);
  // Says whether it is over. Then call land().
  bool advance() { return !exchange_ || exchange_->advance(); }
  // Gives back to the fill what did not come, and charges the mirror for it.
  void land(Mirrors& mirrors);

  uint64_t bytes_to_come() const { return extent_.end() - std::min(extent_.end(), position_); }
  Fill& fill() const { return *fill_; }

 private:
  bool is_void() const { return fill_->restarts != restarts_; }
  bool begin_body(const Exchange& exchange);
  bool receive(uint64_t offset, ByteView bytes);
  void charge(Mirrors& mirrors, const Exchange& exchange, const Fault& fault);

  Surroundings& title_;
  Fills& fills_;
  const std::shared_ptr<Fill> fill_;
  const unsigned restarts_;
  const bool is_urgent_;
  const size_t mirror_;
  Wish wish_;
  Extent extent_;
  uint64_t position_;
  uint64_t paid_for_;  // bytes that count against the cap already

  std::shared_ptr<Spool> spool_;
  bool has_body_ = false;
  bool made_progress_ = false;
  bool is_abandoned_ = false;
  uint64_t unpublished_ = 0;
  std::optional<Fault> fault_;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace shoal::caching
