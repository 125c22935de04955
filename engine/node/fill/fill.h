// One object on its way into the cache, and all who wait for it. It does no I/O; its table's lock guards it.
#pragma once

#include "engine/node/fill/claim.h"
#include "engine/node/fill/extent_set.h"
#include "engine/node/fill/spools.h"
#include "engine/sources/http/mirrors.h"

namespace shoal::caching {

// Bytes that nobody has asked an upstream for yet.
struct Demand {
  Extent extent;
  bool is_urgent = false;
  uint64_t lead = 0;  // how far they lie ahead of what their claim is waiting for
  uint64_t turn = 0;  // among equals, the lowest goes first
  std::optional<size_t> claim;
  bool is_closed = false;  // its claim named an end, so the object probably reaches that far

  bool precedes(const Demand& other) const {
    return std::tuple(!is_urgent, lead, turn) < std::tuple(!other.is_urgent, other.lead, other.turn);
  }
};

class Fill {
 public:
  enum class Stage { at_folders, importing, fetching, verifying, verified, failed };

  Fill(const Hash& object, Stage first_stage, uint64_t turn) : id(object), stage(first_stage), turn_(turn) {}

  const Hash id;
  Stage stage;
  std::optional<uint64_t> size;
  bool size_is_signed = false;
  std::shared_ptr<Spool> spool;
  ExtentSet arrived;
  ExtentSet asked;                     // or arrived
  unsigned requests = 0;               // under way
  unsigned restarts = 0;               // a request from before the last one is void
  SteadyClock::time_point resume_at;   // nothing is started for it until then
  SteadyClock::time_point idle_since;  // when it last had a claim
  bool must_finish = false;            // so its rest does not wait for players or the cap
  Refusal refusal;                     // once it has failed

  Attempts attempts;
  std::vector<Visit> suppliers;  // one for each mirror that has sent bytes
  std::vector<Visit> blamed;     // those of a copy that was wrong, until they are charged
  bool asks_from_start = false;  // since a claim's range may lie beyond the end

  void add(std::shared_ptr<Claim> claim, uint64_t turn);
  // Tells the claims what has arrived, and drops those that are served or no longer wanted.
  void publish();
  bool has_claims() const { return !waiters_.empty(); }
  bool has_urgent_claim() const;
  bool is_complete() const { return size && spool && arrived.end_of_run(0) >= *size; }

  // Without claims, a draft still wants its rest: only a whole object can be verified and kept.
  std::optional<Demand> next_demand() const;
  void note_asked(const Demand& demand, uint64_t turn);
  // For the end of a request.
  void release(Extent extent);

  // Both discard what has arrived, and cut off the claims that had some of it. The others wait on, or are
  // refused.
  void restart();
  void give_up(Refusal why, SteadyClock::duration rest);

 private:
  struct Waiter {
    std::shared_ptr<Claim> claim;
    uint64_t turn = 0;
    std::optional<Extent> extent;             // once the size is known
    std::shared_ptr<httpd::Arrival> arrival;  // once it has been supplied
  };

  bool serve(Waiter& waiter) const;

  const uint64_t turn_;
  std::vector<Waiter> waiters_;
};

}  // namespace shoal::caching
