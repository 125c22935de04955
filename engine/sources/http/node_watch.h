// Tells a node that is still filling from one that is dead, frozen or cut off. docs/node-protocol.md has the
// rules. Every period is a multiple of the host's stall timeout.
#pragma once

#include "engine/sources/http/node_question.h"

namespace shoal {

// Watches one call to a node, which is `client`'s only mirror. One thread at a time.
class NodeWatch {
 public:
  // How many stall timeouts a filling node may keep a client waiting.
  static constexpr int kLongestWait = 4;

  // `client` must outlive it.
  NodeWatch(WebClient& client, std::chrono::milliseconds stall_timeout);

  // Call between polls. Throws SourceFailure once the node is not worth waiting for.
  void check();
  // Has the next check ask the node how it is doing, unless that has been done.
  void suspect() { is_suspect_ = true; }
  // Whether it gave up a node that answers, but sends nothing.
  bool found_it_idle() const { return is_idle_; }

 private:
  using Duration = SteadyClock::duration;

  void read_answer(const NodeQuestion& question);

  WebClient& client_;
  const Duration stall_timeout_;
  WaitClock clock_;
  Duration now_{};

  uint64_t received_;  // at `flowed_at_`
  Duration flowed_at_{};
  std::string filled_;  // the node's last answer
  Duration filled_at_{};
  bool is_suspect_ = false;
  bool is_idle_ = false;
  bool said_waiting_ = false;

  std::optional<Duration> asked_at_;
  std::unique_ptr<NodeQuestion> question_;
};

}  // namespace shoal
