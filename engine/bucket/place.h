// Turns s3://bucket/prefix into URLs. Pure.
#pragma once

#include "engine/sources/url.h"
#include "engine/storage/address.h"

namespace shoal::bucket {

struct Place {
  // Throws `usage`.
  Place(std::string_view location, const BucketOptions& options);

  // Of a repository's file; an empty path gives the repository's own.
  Url url_of(std::string_view path) const;

  std::string name;    // s3://bucket/prefix
  std::string prefix;  // empty, or ending in '/'
  Url bucket_url;
};

}  // namespace shoal::bucket
