// Finds a bucket's endpoint, region and keys where Amazon's own tools keep them. It never asks the network.
#pragma once

#include "engine/storage/address.h"

namespace shoal::bucket {

// What the user chose; each may be empty.
struct AccountChoice {
  std::string endpoint;
  std::string region;
  std::string profile;
};

struct Surroundings {
  std::function<std::string(const std::string& name)> variable;  // empty if it is not set
  std::function<std::string(const std::string& path)> file;      // empty if it is missing
};

// A choice beats the environment, which beats a profile; but a chosen profile beats the environment.
// Throws `usage` if there are no keys, and what `around` throws.
BucketOptions find_account(const AccountChoice& choice, const Surroundings& around);

}  // namespace shoal::bucket
