#pragma once

#include <memory>

#include "engine/sources/source.h"

namespace shoal {

// A source over a repository folder, read through context.fs. It never retries, and has no mirrors.
// With context.threads at 1 it starts no thread and reads parts in the order given.
std::unique_ptr<Source> open_folder_source(Context& context, Path folder);

}  // namespace shoal
