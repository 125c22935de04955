// The limit on every size and count in Shoal's formats. Publishers refuse to pass them, and readers
// check them before they allocate. docs/formats.md lists them for users.
#pragma once

#include "protocol/bytes.h"

namespace shoal::limits {

inline constexpr uint32_t kFormatVersion = 1;

inline constexpr size_t kChunkSize = 128 * kKiB;
inline constexpr size_t kBlockSize = kMiB;
inline constexpr size_t kObjectSize = 16 * kMiB;
inline constexpr size_t kSignedDocumentSize = kMiB;
inline constexpr size_t kTypedFileSize = kMiB;  // keys, title files, shoal.toml

inline constexpr size_t kEntries = 4'000'000;
inline constexpr size_t kChunks = 40'000'000;
inline constexpr size_t kEntryListSize = 512 * kMiB;
inline constexpr size_t kPathSize = 1024;
inline constexpr size_t kPathComponentSize = 255;
inline constexpr size_t kPathDepth = 64;
inline constexpr size_t kPageDepth = 8;
inline constexpr size_t kPatchHops = 32;
inline constexpr size_t kPatchHeaderSize = 64 * kMiB;
inline constexpr size_t kPieces = 500'000;  // of a torrent

inline constexpr size_t kNameSize = 128;  // titles, channels, versions, keys of metadata
inline constexpr size_t kMetaSize = 64 * kKiB;
inline constexpr size_t kUrlSize = 4096;
inline constexpr size_t kMirrors = 32;  // and trackers
inline constexpr size_t kOffers = 64;   // and withdrawn releases
inline constexpr size_t kGroups = 1024;
inline constexpr size_t kGroupTags = 32;
inline constexpr size_t kRequirementsSize = 1024;
inline constexpr size_t kHistory = 1'000'000;
inline constexpr size_t kKeys = 32;  // in one role, and signatures on one document
inline constexpr size_t kKeySets = 1024;

}  // namespace shoal::limits
