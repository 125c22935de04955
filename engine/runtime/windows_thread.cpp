#include "engine/runtime/thread.h"

namespace shoal {

// Windows has no such signal.
void keep_sigpipe_away() {}

}  // namespace shoal
