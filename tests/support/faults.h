// Runs an action once for each point at which a disk or a process can let it down.
#pragma once

#include "tests/support/memory_file_system.h"

namespace shoal::testing {

enum class Fault {
  error,          // one call fails
  full_once,      // one call finds the disk full
  fills,          // the disk has no free space from then on, but for what the action frees
  kill,           // the action stops, and all that it did stays
  power_cut,      // the action stops, and all that it did not sync is gone
  torn_power_cut  // the action stops, and an arbitrary part of what it did not sync is gone
};

inline constexpr std::array kCrashes{Fault::kill, Fault::power_cut, Fault::torn_power_cut};
inline constexpr std::array kAllFaults{Fault::error, Fault::full_once, Fault::fills,
                                       Fault::kill,  Fault::power_cut, Fault::torn_power_cut};

struct Aftermath {
  DiskImage image;
  std::string point;           // the fault and the operation, for a failing test to show
  bool succeeded = false;      // whether the action returned all the same
  std::optional<Error> error;  // that it threw
};

// Runs `action` on copies of `start`, and visits what is left for every N when `fault` strikes at operation
// N. Only `error` strikes at calls that change nothing. `action` must use one thread. Returns how many
// visits there were.
size_t for_each_fault(Fault fault, MemoryFileSystem& start,
                      const std::function<void(MemoryFileSystem&)>& action,
                      const std::function<void(const Aftermath&)>& visit);

}  // namespace shoal::testing
