// Fills objects from a title's upstream URLs. It asks for the very bytes that players wait for, each once, in
// requests short enough that a new player soon gets a turn. All else is fetched while no player waits.
#pragma once

#include <list>

#include "engine/node/fill/web_request.h"

namespace shoal::caching {

class WebFiller {
 public:
  // `title` must outlive it.
  WebFiller(Surroundings& title, std::span<const Url> urls, NetworkOptions options);

  // Returns when the title stops.
  void run(Fills& fills);
  // Thread-safe.
  void wake();

 private:
  struct Candidate {
    std::shared_ptr<Fill> fill;
    Demand demand;
    size_t mirror = 0;
  };

  void step(Fills& fills);
  void measure(SteadyClock::time_point now);
  void plan(Fills& fills);
  std::optional<Candidate> consider(const std::shared_ptr<Fill>& fill);
  bool admit(Demand& demand, uint64_t bytes_to_come) const;
  void give_up(Fill& fill);
  void note_demand(bool players_wait);

  Surroundings& title_;
  WebClient client_;
  HttpTransport& transport_;
  std::atomic<bool> has_news_{false};
  std::list<WebRequest> requests_;
  bool is_in_demand_ = false;
  bool has_work_ = false;
  SteadyClock::time_point planned_at_, tidied_at_;

  // Both fade within about a second, and stand still while nothing is asked for.
  double recent_bytes_ = 0;
  double recent_seconds_ = 0;
  bool was_busy_ = false;
  uint64_t measured_bytes_ = 0;
  SteadyClock::time_point measured_at_;
};

}  // namespace shoal::caching
