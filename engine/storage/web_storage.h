#pragma once

#include "engine/sources/open_source.h"
#include "engine/storage/storage.h"

namespace shoal {

// A repository that is only read: a folder, a bucket, or an http(s) URL.
struct ReadAddress {
  RepositoryAddress address;
  NetworkOptions network;
  // The channels of interest; empty means all. A web server cannot list them, so there it means "stable".
  std::vector<std::string> channels;
};

// As open_storage(). For a URL, the result's list() knows only those channels, and editing throws `usage`.
std::unique_ptr<Storage> open_storage_to_read(Context& context, const ReadAddress& from);

}  // namespace shoal
