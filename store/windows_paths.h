// Paths as Windows's own calls take and give them. Thread-safe.
#pragma once

#include "store/file_system.h"

namespace shoal::windows {

// Absolute, and in the \\?\ form. Windows takes that as it is spelled, so it may be long and names no device.
// Throws `disk` for a path with a colon in a name, which would mean a stream of another file.
std::wstring exact_name(const Path& path);

// What a path means when it is typed: absolute, and without "..", or dots and spaces after a name.
std::wstring full_name(const std::wstring& typed);

// Without the \\?\ of an exact name, as people and most programs expect it.
std::wstring plain_name(std::wstring name);

}  // namespace shoal::windows
