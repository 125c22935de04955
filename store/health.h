// What the circuit breaker remembers. It lies outside the state, since a running game writes it while an
// updater may hold the install. Losing it only forgets failures.
#pragma once

#include <functional>

#include "store/install_paths.h"
#include "store/state.h"

namespace shoal {

struct Health {
  Hash confirmed;  // the release that the host last confirmed
  Hash failing;
  uint32_t failures = 0;           // of that release
  std::vector<Offer> quarantined;  // the latest first

  bool operator==(const Health&) const = default;
  uint32_t failures_of(const Hash& release) const { return release == failing ? failures : 0; }
  void count_failure(const Hash& release);
  void confirm(const Hash& release);
  void quarantine(const Offer& offer);
};

// Empty if the file is missing or damaged.
Health read_health(FileSystem& fs, const InstallPaths& paths);

// Atomic and durable, among threads and processes. Throws `disk` or `busy`, and has then changed nothing.
Health change_health(FileSystem& fs, const InstallPaths& paths, const std::function<void(Health&)>& change);

// The newest confirmed release whose chunks the install keeps.
std::optional<Offer> last_confirmed(const State& state, const Health& health);

// Stands for one start of an unconfirmed release. If the process dies first, a later Start counts a failure.
class Start {
 public:
  // Counts the starts of `release` that crashed. Throws as change_health().
  Start(FileSystem& fs, const InstallPaths& paths, const Hash& release);
  Start(const Start&) = delete;
  Start& operator=(const Start&) = delete;
  ~Start();

 private:
  FileSystem& fs_;
  InstallPaths paths_;
  Path mark_;
  std::unique_ptr<Lock> lock_;
};

}  // namespace shoal
