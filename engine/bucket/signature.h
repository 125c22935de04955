// Signature Version 4, as S3 wants it. libcurl's own gets paths, queries and payloads wrong before 8.10.
// All functions are pure.
#pragma once

#include <map>

#include "engine/sources/url.h"
#include "engine/storage/address.h"

namespace shoal::bucket {

// By name, in lower case.
using Fields = std::map<std::string, std::string>;

// These give the one spelling that a signature allows.
std::string escape_path(std::string_view path);
std::string to_query(const Fields& parameters);

// Returns `headers` and those that sign them, each as "Name: value". `url` must be spelled as above.
std::vector<std::string> sign_request(const BucketOptions& account, std::string_view method, const Url& url,
                                      Fields headers, const Hash& payload, int64_t seconds_since_1970);

}  // namespace shoal::bucket
