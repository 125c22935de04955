// Where a studio's repository is, and what it takes to change it.
#pragma once

#include <functional>

#include "store/files.h"

namespace shoal {

struct BucketOptions {
  std::string endpoint;  // like https://s3.example.com; empty for Amazon's
  std::string region;
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  std::string ca_file;            // certificates to trust in place of the system's
  bool single_publisher = false;  // a promise that nothing else changes the repository meanwhile
  Path scratch;                   // a folder for temporary files
};

struct RepositoryAddress {
  RepositoryAddress() = default;
  RepositoryAddress(const Path& folder) : location(to_utf8(folder)) {}
  RepositoryAddress(const char* text) : location(text) {}

  std::string location;  // a folder, or s3://bucket/prefix
  BucketOptions bucket;
  // If set, an edit that succeeds calls it with the files that caches should forget, such as
  // "channels/stable.bin". What it throws reaches the caller, and the edit stays done.
  std::function<void(const std::vector<std::string>& paths)> purge;
};

bool is_bucket(std::string_view location);

}  // namespace shoal
