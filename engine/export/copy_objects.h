#pragma once

#include "engine/publish/own_repository.h"

namespace shoal {

struct CopiedBytes {
  uint64_t copied = 0;
  uint64_t present = 0;
};

// Copies the objects that a repository under edit lacks, holds damaged or has condemned, and makes them
// durable. They must all differ. Throws as `source` does, or `disk`, before it writes anything, if they
// cannot fit. A failure keeps all but the last few hundred megabytes.
CopiedBytes copy_objects(Context& context, Source& source, std::span<const ObjectRef> objects,
                         OwnRepository& to);

}  // namespace shoal
