// The names of a repository's files, relative to its root and with forward slashes.
#pragma once

#include "protocol/hash.h"

namespace shoal {

// An immutable file of a repository, named by the SHA-256 of its bytes.
struct ObjectRef {
  Hash id;
  uint64_t size = 0;

  bool operator==(const ObjectRef&) const = default;
};

// A run of bytes within an object.
struct Part {
  ObjectRef object;
  Extent extent;
};

inline std::string object_path(const Hash& id) {
  const std::string hex = id.hex();
  return "objects/" + hex.substr(0, 2) + "/" + hex + ".bin";
}

inline std::string channel_path(std::string_view channel) {
  return "channels/" + std::string(channel) + ".bin";
}

inline std::string key_set_path(uint32_t number) {
  return "keys/" + std::to_string(number) + ".bin";
}

}  // namespace shoal
