// The parts of the file-system seam on Windows. Each does what the seam's call of that name promises.
#pragma once

#include "store/windows_handle.h"

namespace shoal::windows {

// windows_file.cpp
FileInfo describe(const Path& path);
std::unique_ptr<File> open_file(const Path& path, OpenMode mode, Permissions permissions);
void sync_paths(std::span<const Path> paths);

// windows_links.cpp. A junction is a link. The reparse points of cloud folders and of compression are not.
bool is_link(const std::wstring& name, DWORD attributes);
std::string read_link(const Path& path);
void make_link(const Path& path, const std::string& target, bool to_folder);
bool may_make_links();

// windows_locks.cpp. Windows cannot lock a folder, so this file in it stands in while the lock lasts.
inline constexpr std::wstring_view kFolderLock = L".shoal-lock";
std::unique_ptr<Lock> try_lock(const Path& path, LockMode mode);
std::unique_ptr<Lock> hold_for_rename(const Path& path);

}  // namespace shoal::windows
