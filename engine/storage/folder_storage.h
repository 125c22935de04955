#pragma once

#include "engine/storage/storage.h"

namespace shoal {

// A repository in a folder of context.fs. Its editors take turns, each for the whole of its edit.
std::unique_ptr<Storage> open_folder_storage(Context& context, Path root);

}  // namespace shoal
