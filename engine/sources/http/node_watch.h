// Tells a node that is still filling from one that is dead, frozen or cut off. docs/node-protocol.md has the
// rules. Every period is a multiple of the host's stall timeout.
#pragma once

#include "engine/sources/http/small_request.h"
#include "engine/sources/http/web_client.h"

namespace shoal {

// Asks a node, which is `client`'s only mirror, how many bytes of the title it has filled.
std::unique_ptr<SmallRequest> ask_filled(WebClient& client);

// Watches one call to a node, which is `client`'s only mirror. One thread at a time.
class NodeWatch {
 public:
  // `client` must outlive it. The node's rate is judged over each `period`.
  NodeWatch(WebClient& client, std::chrono::milliseconds stall_timeout, std::chrono::milliseconds period);

  // Call between polls. Throws SourceFailure once the node is not worth waiting for.
  void check();
  // Has the next check ask the node how it is doing, unless that has been done.
  void suspect() { is_suspect_ = true; }
  // Whether it gave up a node that answers, but sends nothing.
  bool found_it_idle() const { return is_idle_; }

  // The node's bytes a second, if it was given up for that.
  std::optional<double> slow_rate() const { return slow_rate_; }

 private:
  using Duration = SteadyClock::duration;

  void judge_rate();
  void read_answer(const SmallRequest& question);

  WebClient& client_;
  const Duration stall_timeout_;
  const Duration period_;
  WaitClock clock_;
  Duration now_{};

  uint64_t received_;  // at `flowed_at_`
  Duration flowed_at_{};
  uint64_t received_before_period_;
  Duration period_start_{};
  std::optional<double> slow_rate_;
  std::string filled_;  // the node's last answer
  Duration filled_at_{};
  bool is_suspect_ = false;
  bool is_idle_ = false;
  bool said_waiting_ = false;

  std::optional<Duration> asked_at_;
  std::unique_ptr<SmallRequest> question_;
};

}  // namespace shoal
