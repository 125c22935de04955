#include "store/windows_paths.h"

#include <algorithm>

#include "store/files.h"
#include "store/windows_handle.h"

namespace shoal {
namespace windows {
namespace {

constexpr std::wstring_view kExact = LR"(\\?\)";
constexpr std::wstring_view kExactShare = LR"(\\?\UNC\)";
constexpr std::wstring_view kDevice = LR"(\\.\)";
constexpr std::wstring_view kShare = LR"(\\)";

// Absolute, with no name that is empty, "." or "..".
bool is_settled(std::wstring_view name) {
  if (!name.starts_with(kShare) && (name.size() < 3 || name.substr(1, 2) != LR"(:\)")) return false;
  const std::wstring rest = std::wstring(name.substr(2)) + L'\\';
  return std::ranges::none_of(std::array{LR"(\\)", LR"(\.\)", LR"(\..\)"},
                              [&](const wchar_t* odd) { return rest.find(odd) != rest.npos; });
}

}  // namespace

std::wstring full_name(const std::wstring& typed) {
  return read_text(
      [&](wchar_t* to, DWORD room) { return ::GetFullPathNameW(typed.c_str(), room, to, nullptr); });
}

std::wstring plain_name(std::wstring name) {
  if (name.starts_with(kExactShare)) return name.replace(0, kExactShare.size(), kShare);
  if (name.starts_with(kExact) && name.find(L':') == kExact.size() + 1) name.erase(0, kExact.size());
  return name;
}

std::wstring exact_name(const Path& path) {
  std::wstring name = path.native();
  std::ranges::replace(name, L'/', L'\\');
  name = plain_name(std::move(name));
  if (!name.empty() && !is_settled(name)) name = full_name(name);
  if (name.starts_with(kDevice) || name.find(L':', 2) != name.npos) {
    fail(ErrorCode::disk, "{} names a device or a stream, and not a file; choose another name",
         to_utf8(path));
  }
  if (name.size() > 3 && name.ends_with(L'\\')) name.pop_back();
  if (name.empty() || name.starts_with(kExact)) return name;
  if (name.starts_with(kShare) && std::ranges::count(name, L'\\') == 3) name += L'\\';  // a share's root
  return name.starts_with(kShare) ? name.replace(0, kShare.size(), kExactShare) : name.insert(0, kExact);
}

}  // namespace windows

Path to_path(std::string_view utf8) {
  return windows::widen(utf8);
}

// The library's own generic form loses one of the two slashes before a server's name.
std::string to_utf8(const Path& path) {
  std::string text = windows::narrow(path.native());
  std::ranges::replace(text, '\\', '/');
  return text;
}

std::string to_native_name(const Path& path) {
  return windows::narrow(windows::exact_name(path));
}

}  // namespace shoal
