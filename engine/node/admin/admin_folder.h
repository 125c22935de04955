// What a node keeps for its admin, in the cache folder. All functions are pure.
#pragma once

#include "store/file_system.h"

namespace shoal::admin {

inline Path admin_folder(const Path& cache) {
  return cache / "admin";
}

inline Path token_path(const Path& cache) {
  return admin_folder(cache) / "token";
}

// Where commands on the same machine reach the node, while it runs.
inline Path url_path(const Path& cache) {
  return admin_folder(cache) / "url";
}

inline Path added_titles_folder(const Path& cache) {
  return admin_folder(cache) / "titles";
}

}  // namespace shoal::admin
