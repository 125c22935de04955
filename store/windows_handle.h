// What the users of Windows's handles share.
#pragma once

#include <windows.h>

#include <utility>

#include "protocol/windows_text.h"
#include "store/file_system.h"

namespace shoal::windows {

// Owns the result of a call that may have failed. Closing it leaves the thread's last error as it was.
class Handle {
 public:
  explicit Handle(HANDLE handle = nullptr) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (!is_open()) return;
    const DWORD error = ::GetLastError();
    ::CloseHandle(handle_);
    ::SetLastError(error);
  }

  bool is_open() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }

 private:
  HANDLE handle_;
};

// For a call that fills a buffer and returns the length, or else the room that it needs. Empty if it fails.
template <typename Call>
std::wstring read_text(Call call) {
  std::wstring text(MAX_PATH, L'\0');
  for (;;) {
    const auto room = static_cast<DWORD>(text.size());
    const DWORD size = call(text.data(), room);
    text.resize(size);
    if (size < room) return text;
    text.push_back(L'\0');
  }
}

// So that Shoal's own handles hinder nobody, as on POSIX.
inline constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
// Opens a folder too, and a link rather than its target.
inline constexpr DWORD kItself = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;

inline Handle open_existing(const std::wstring& name, DWORD access, DWORD sharing = kShareAll,
                            DWORD flags = kItself) {
  return Handle(::CreateFileW(name.c_str(), access, sharing, nullptr, OPEN_EXISTING, flags, nullptr));
}

// These judge a code from GetLastError().
bool is_gone(DWORD error);
bool is_held(DWORD error);

// Throws `busy`, `disk` or DiskFull.
[[noreturn]] void fail_on(std::string_view operation, const Path& path, DWORD error = ::GetLastError());

// Paces the tries at a file that another program holds. A virus scanner lets go within moments.
class Patience {
 public:
  // Returns false, at once, when it has run out. Leaves the thread's last error as it was.
  bool wait();

 private:
  DWORD waited_ms_ = 0;
};

// Repeats `attempt` while it returns false because the file is held, and returns its last result.
template <typename Attempt>
bool persist(Attempt attempt) {
  for (Patience patience; !attempt();) {
    if (!is_held(::GetLastError()) || !patience.wait()) return false;
  }
  return true;
}

// After a call was denied: takes the read-only attribute off a file, and returns whether it had one.
// Leaves the thread's last error as it was.
bool lift_read_only(const std::wstring& name);

}  // namespace shoal::windows
