// Lists the entries of a zip archive, and so of a jar, apk or pk3. It is pure: the caller does the reading.
#pragma once

#include <optional>

#include "protocol/container/field_reader.h"

namespace shoal::container {

inline constexpr size_t kMaxZipEntries = 1'000'000;
inline constexpr size_t kMaxZipDirectorySize = 128 * kMiB;

struct ZipEntry {
  static constexpr uint16_t kStored = 0;
  static constexpr uint16_t kDeflated = 8;

  std::string name;  // as the archive spells it: any bytes, and no safe path
  uint16_t method = kStored;
  bool is_encrypted = false;
  Extent stored;            // in the file
  uint64_t plain_size = 0;  // as the directory claims; it equals `stored.size` if is_verbatim()

  // Whether the file holds the entry's own bytes.
  bool is_verbatim() const { return method == kStored && !is_encrypted; }
};

// The entries in file order. Returns nothing for a file that is no zip, is split over disks, passes a limit,
// or has entries that overlap or leave it. Reads the directory and 30 bytes of each entry. Whatever `read`
// throws passes through.
std::optional<std::vector<ZipEntry>> read_zip_directory(uint64_t size, const ReadAt& read);

}  // namespace shoal::container
