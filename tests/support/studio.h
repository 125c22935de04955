// Publishes one title to /repo, honestly or not, on one thread.
#pragma once

#include "engine/publish/publisher.h"
#include "protocol/patch_header.h"
#include "tests/support/tree.h"

namespace shoal::testing {

inline constexpr const char* kRepository = "/repo";
inline constexpr const char* kBuild = "/build";
inline constexpr const char* kTitle = "game";

// The same for a whole run of the tests.
const PrivateKey& studio_key();

// Files named *.ini are published as `user`.
class Studio {
 public:
  explicit Studio(FileSystem& fs);

  Context context;
  OfferRequest request;
  BuildRequest build;
  std::string log;

  void write_build(const Tree& tree);
  PublishReport publish_build(const std::string& version);
  PublishReport publish(const std::string& version, const Tree& tree);

  // Signs and offers entries without content, whatever rules they break. Needs an earlier publish.
  void offer_unchecked(const std::string& version, const std::vector<Entry>& entries);

  // The patch that leads to the newest release, and a way to sign another in its place.
  PatchHeader newest_patch();
  void replace_newest_patch(const PatchHeader& header);

  void add_key_set(const KeySet& keys, const std::vector<PrivateKey>& signers);
};

Path object_file(const ObjectRef& object);

}  // namespace shoal::testing
