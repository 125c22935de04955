#include "engine/runtime/context.h"

#ifdef __linux__
#include <sched.h>
#endif

namespace shoal {

unsigned usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<unsigned>(CPU_COUNT(&cores));
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace shoal
