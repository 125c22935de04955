// Which paths a release may hold, and which disks can hold them. All functions are pure.
// A problem is a printable clause that names the path.
#pragma once

#include "protocol/entry.h"

namespace shoal {

// Where an install keeps all that is Shoal's own.
inline constexpr std::string_view kStateFolder = ".shoal";

// Whether `path` is relative, within the limits, and stays inside a folder and out of its state.
bool is_safe_path(std::string_view path);

// The first problem that makes a list unfit for any disk: an unsafe path, paths out of order, a parent that
// is not a listed folder, or a link that leads outside.
std::optional<std::string> find_unsafe_entry(std::span<const Entry> entries);

bool is_windows_name(std::string_view name);

// Names that Windows cannot hold, and names that are one on a disk that ignores case.
std::vector<std::string> find_windows_problems(std::span<const Entry> entries);
std::vector<std::string> find_case_collisions(std::span<const Entry> entries);

}  // namespace shoal
