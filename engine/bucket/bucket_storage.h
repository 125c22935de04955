#pragma once

#include "engine/storage/storage.h"

namespace shoal {

// A repository in an S3-compatible store. Its editors work side by side, and take turns only within
// exclusively(). begin_editing() throws `usage` for a store with no conditional write, unless the address
// promises a single publisher.
std::unique_ptr<Storage> open_bucket_storage(Context& context, const RepositoryAddress& address);

}  // namespace shoal
