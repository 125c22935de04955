// An open install, the state that it is to have, and its source: what every changing command starts from.
#pragma once

#include "engine/sync/sync.h"
#include "protocol/choice.h"
#include "store/health.h"

namespace shoal {

// `state` with what `options` say that an install remembers. Throws `usage`.
State with_options(FileSystem& fs, State state, const SyncOptions& options);

// Makes the next check walk the key sets from `trust`. Returns false, and forgets the channels that were
// seen, if that is for a repository which was started anew.
bool restart_trust(State& state, const KeySet& trust);

// Saves what a check of the channel put into `checked`, so that nothing older is accepted again.
void remember_check(Install& install, const State& checked);

// What `channel` has for this install, pins aside.
Choice choose_offer(const Channel& channel, const State& state, const Health& health);

// Why this host may not start `offer`, such as "version 2 needs app>=2, and this host has app 1".
std::optional<Misfit> find_obstacle(const State& state, const Offer& offer);

// Throws `no_release` during a first install.
const Offer& require_installed(const InstallPaths& paths, const State& state);

// One thread at a time. All that it is given must outlive it. Fails as engine/sync/client.h says.
class Session {
 public:
  Session(Context& context, Install& install, State state, const SyncOptions& options);

  SyncGoal& goal() { return goal_; }
  State& state() { return goal_.state; }

  Channel check();
  // Whatever fails from here on, nothing older is accepted again.
  void remember_check();
  // Both. A revocation is remembered even if the channel is then refused.
  Channel check_and_remember();
  // The same, if peers are on and the channel can be reached, for a command that stays on its release.
  void check_for_peers();

  // These throw `no_release`. The second gives what the pin, or else the channel, says that the folder should
  // hold. Both may give a locked release.
  Offer require_version(const Channel& channel, const std::string& version);
  Offer choose(const Channel& channel);
  // The release that the install should move to, if it is staged, retained or preloaded.
  std::optional<Offer> ready_offline();
  // Where the circuit breaker may go: the last confirmed release, unless a pin or the channel stands against
  // it.
  std::optional<Offer> fallback();

  // Throws `no_release` rather than move to a release that this host may not start. A locked one is only
  // preloaded, and so is one that choose() passed over.
  SyncReport sync_to(std::optional<Offer> target);
  // The same, but groups that are not required get only what is on this disk.
  SyncReport sync_offline_to(const Offer& target);

 private:
  SyncReport sync_required_first();

  Context& context_;
  Install& install_;
  const SyncOptions& options_;
  Health health_;
  SyncGoal goal_;
  std::unique_ptr<Source> source_;
  std::optional<Offer> locked_;
  bool switches_channel_ = false;
  bool is_checked_ = false;
};

// For commands that only look: a lease keeps the release still, and leaves updaters free to download.
struct Viewer {
  // Throws `usage` or `damaged` if the folder holds no install.
  Viewer(FileSystem& fs, const Path& folder);

  InstallPaths paths;
  Lease lease;
  State state;
};

}  // namespace shoal
