#include "engine/storage/storage.h"

#include "engine/sources/url.h"
#include "engine/storage/folder_storage.h"

namespace shoal {

bool is_bucket(std::string_view location) {
  return ascii_lower(location).starts_with("s3://");
}

std::unique_ptr<Storage> open_storage(Context& context, const RepositoryAddress& address) {
  if (address.location.find("://") != std::string::npos)
    fail(ErrorCode::usage, "the repository must be a folder or s3://bucket/prefix; a URL will not do");
  return open_folder_storage(context, context.fs.resolve(to_path(address.location)));
}

}  // namespace shoal
