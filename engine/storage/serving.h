// The headers with which a repository's files should be served.
#pragma once

namespace shoal {

// CDNs leave this type alone, where they would compress others and then ignore ranges.
inline constexpr const char* kRepositoryFileType = "application/octet-stream";

inline const char* cache_control_for(bool is_object) {
  return is_object ? "public, max-age=31536000, immutable" : "no-cache";
}

}  // namespace shoal
