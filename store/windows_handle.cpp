#include "store/windows_handle.h"

#include <algorithm>

#include "store/files.h"

namespace shoal::windows {

bool is_gone(DWORD error) {
  return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND || error == ERROR_DIRECTORY ||
         error == ERROR_INVALID_NAME || error == ERROR_BAD_PATHNAME || error == ERROR_DELETE_PENDING;
}

bool is_held(DWORD error) {
  return error == ERROR_SHARING_VIOLATION || error == ERROR_LOCK_VIOLATION || error == ERROR_USER_MAPPED_FILE;
}

void fail_on(std::string_view operation, const Path& path, DWORD error) {
  constexpr DWORD kQuotaExceeded = 1295;
  if (is_held(error)) {
    fail(ErrorCode::busy,
         "cannot {} {}: another program is using it; close that and run the same command again", operation,
         to_utf8(path));
  }
  const std::string cause = fmt::format("cannot {} {}: {}", operation, to_utf8(path), describe_error(error));
  if (error == ERROR_DISK_FULL || error == ERROR_HANDLE_DISK_FULL || error == kQuotaExceeded)
    throw DiskFull(cause + "; free some space and try again");
  const bool denied = error == ERROR_ACCESS_DENIED || error == ERROR_WRITE_PROTECT;
  fail(ErrorCode::disk, "{}; check {} and try again", cause,
       denied ? "its permissions" : "the path and its disk");
}

bool Patience::wait() {
  constexpr DWORD kLongestWaitMs = 3000;
  if (waited_ms_ >= kLongestWaitMs) return false;
  const DWORD error = ::GetLastError();
  const DWORD pause = std::clamp<DWORD>(waited_ms_, 1, 100);
  ::Sleep(pause);
  waited_ms_ += pause;
  ::SetLastError(error);
  return true;
}

bool lift_read_only(const std::wstring& name) {
  const DWORD error = ::GetLastError();
  if (error != ERROR_ACCESS_DENIED) return false;
  const DWORD attributes = ::GetFileAttributesW(name.c_str());
  const bool lifted = attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) != 0 &&
                      ::SetFileAttributesW(name.c_str(), attributes & ~DWORD{FILE_ATTRIBUTE_READONLY}) != 0;
  ::SetLastError(error);
  return lifted;
}

}  // namespace shoal::windows
