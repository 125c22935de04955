// Makes the patch from one release to the next.
#pragma once

#include "engine/local/scanner.h"
#include "engine/repository/remote_release.h"
#include "store/repository_writer.h"

namespace shoal {

// `build` holds the new release's files, in order, or is empty; what it lacks is unpacked from the repository
// into a scratch file. Every segment is applied once as a proof. With no `effort`, or where they would
// save under 2%, the patch has no segments. Returns nothing if its header would pass the format's limit.
// Throws `unavailable` or `damaged` if either release cannot be read.
std::optional<PatchRef> make_patch(Context& context, RepositoryWriter& writer, StoredRelease& from,
                                   StoredRelease& to, std::span<const ScanFile> build,
                                   std::optional<Effort> effort);

}  // namespace shoal
