#include "engine/storage/storage.h"

#include <charconv>

#include "engine/bucket/bucket_storage.h"
#include "engine/sources/url.h"
#include "engine/storage/folder_storage.h"

namespace shoal {

bool is_bucket(std::string_view location) {
  return ascii_lower(location).starts_with("s3://");
}

std::map<Hash, uint64_t> list_objects(Storage& storage) {
  const size_t path_size = object_path({}).size();
  std::map<Hash, uint64_t> objects;
  for (const auto& [path, size] : storage.list("objects")) {
    Hash id;
    const size_t start = path.rfind('/') + 1;
    if (path.size() != path_size || path.size() - start < 2 * id.bytes.size()) continue;
    for (size_t i = 0; i < id.bytes.size(); ++i)
      std::from_chars(&path[start + 2 * i], &path[start + 2 * i] + 2, id.bytes[i], 16);
    if (object_path(id) == path) objects.emplace(id, size);
  }
  return objects;
}

std::unique_ptr<Storage> open_storage(Context& context, const RepositoryAddress& address) {
  if (is_bucket(address.location)) return open_bucket_storage(context, address);
  if (address.location.find("://") != std::string::npos)
    fail(ErrorCode::usage, "the repository must be a folder or s3://bucket/prefix; a URL will not do");
  return open_folder_storage(context, context.fs.resolve(to_path(address.location)));
}

}  // namespace shoal
