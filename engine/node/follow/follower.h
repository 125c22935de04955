#pragma once

#include "engine/node/follow/title_state.h"

namespace shoal::caching {

// Reads a title's channels and key sets from one upstream: a folder, or all its URLs together. Each has a
// follower of its own, so that the newest wins and none waits for another. All but run() are thread-safe.
class Follower {
 public:
  // `title` and `state` must outlive it. Throws `usage` for a malformed location or header.
  Follower(Surroundings& title, TitleState& state, std::span<const std::string> locations,
           NetworkOptions options);

  // Returns when the title stops and hurry() has been called.
  void run();

  // Has it look again soon, unless it began to look after `since`.
  void hurry(SteadyClock::time_point since);
  // Whether it has finished a look that began after `since`.
  bool has_looked(SteadyClock::time_point since) const;
  bool is_cut_off() const;
  // Whether a look that began after `since` suggests that the upstream has the objects of the newest channel.
  bool can_supply(const std::string& channel, SteadyClock::time_point since) const;
  // Its last look at a channel, without the version and sequence.
  ChannelStatus status_of(const std::string& channel) const;

 private:
  void look();
  bool answers();
  std::optional<Error> read_channel(const std::string& name, SignedFiles& found);

  Surroundings& title_;
  TitleState& state_;
  const std::string location_;
  const std::unique_ptr<Source> source_;
  Wakeup wakeup_;

  mutable std::mutex mutex_;
  SteadyClock::time_point began_at_, finished_from_;
  bool is_cut_off_ = false;
  std::map<std::string, ChannelStatus> results_;
  SignedFiles found_;  // in the last look
};

}  // namespace shoal::caching
