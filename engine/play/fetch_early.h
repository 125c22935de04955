#pragma once

#include "engine/play/view.h"

namespace shoal {

// Puts one file of the view's release into .shoal/early, or a `user` file into its own place, ahead of any
// download for the same folder. Takes the chunks that it can from this disk. Throws as update() does, or
// `waiting` past the download limit, and a later call continues.
void fetch_early(Context& context, View& view, uint32_t index, const SyncOptions& options);

}  // namespace shoal
