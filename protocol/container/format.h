// The kinds of file that hold compressed streams. To add one, implement Format in a file of its own, and list
// it in format.cpp. All functions are pure, and whatever `read` throws passes through.
#pragma once

#include <optional>

#include "protocol/container/codec.h"
#include "protocol/container/field_reader.h"

namespace shoal::container {

struct PackedStream {
  std::optional<CodecId> codec;  // nothing for encryption, or a method that Shoal does not have
  Extent stored;
  uint64_t plain_size = 0;  // only a claim
  std::string name;         // tells it from the others in its file, and tends to last between builds
};

struct Format {
  std::string_view signature;  // what its files begin with
  // Ascending, disjoint and within the file. Throws Malformed. Its memory is bounded.
  std::vector<PackedStream> (*list_streams)(uint64_t size, const ReadAt& read);
};

// Empty for a file that is no container, and nothing for one that begins like one and is malformed.
// It does not look inside the streams, so a container in a container is plain bytes.
std::optional<std::vector<PackedStream>> find_streams(uint64_t size, const ReadAt& read);

Format unity_format();
Format zip_format();

// Such as "2021.3.15f1". Empty if the file is no Unity bundle, or if its build left the version out.
std::string unity_version_of(uint64_t size, const ReadAt& read);

}  // namespace shoal::container
