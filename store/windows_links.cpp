#include "store/windows_file.h"

#include <winioctl.h>

#include <algorithm>

#include "store/files.h"
#include "store/windows_paths.h"

namespace shoal::windows {
namespace {

// How junctions and symbolic links begin. The latter have four bytes of flags before the names.
struct ReparseHead {
  ULONG tag;
  USHORT size, reserved, target_offset, target_size, display_offset, display_size;
};

bool create_link(const std::wstring& name, std::wstring target, bool to_folder) {
  constexpr DWORD kInDeveloperMode = 2;  // SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE
  std::ranges::replace(target, L'/', L'\\');
  const DWORD flags = kInDeveloperMode | (to_folder ? SYMBOLIC_LINK_FLAG_DIRECTORY : 0);
  // Wine reports success and makes nothing.
  return ::CreateSymbolicLinkW(name.c_str(), target.c_str(), flags) != 0 &&
         ::GetFileAttributesW(name.c_str()) != INVALID_FILE_ATTRIBUTES;
}

}  // namespace

bool is_link(const std::wstring& name, DWORD attributes) {
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0 || name.ends_with(L'\\')) return false;
  WIN32_FIND_DATAW found{};
  HANDLE search =
      ::FindFirstFileExW(name.c_str(), FindExInfoBasic, &found, FindExSearchNameMatch, nullptr, 0);
  if (search != INVALID_HANDLE_VALUE) ::FindClose(search);
  // One of an unknown kind is not entered either.
  return found.dwReserved0 == 0 || IsReparseTagNameSurrogate(found.dwReserved0) != 0;
}

std::string read_link(const Path& path) {
  const std::wstring name = exact_name(path);
  const Handle link = open_existing(name, FILE_READ_ATTRIBUTES);
  if (!link.is_open()) fail_on("read the link", path);
  Bytes data(MAXIMUM_REPARSE_DATA_BUFFER_SIZE);
  DWORD size = 0;
  ::DeviceIoControl(link.get(), FSCTL_GET_REPARSE_POINT, nullptr, 0, data.data(),
                    MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, nullptr);
  ReparseHead head{};
  std::memcpy(&head, data.data(), sizeof head);
  const size_t start =
      sizeof head + (head.tag == IO_REPARSE_TAG_SYMLINK ? sizeof(ULONG) : 0) + head.target_offset;
  if ((head.tag != IO_REPARSE_TAG_SYMLINK && head.tag != IO_REPARSE_TAG_MOUNT_POINT) ||
      start + head.target_size > size) {
    return "/";  // a kind that no release can hold, so a target that none can have
  }
  std::wstring target(head.target_size / sizeof(wchar_t), L'\0');
  std::memcpy(target.data(), &data[start], target.size() * sizeof(wchar_t));
  // An absolute target begins with \??\, and so stays absolute for the path rules.
  return to_utf8(target);
}

void make_link(const Path& path, const std::string& target, bool to_folder) {
  if (!create_link(exact_name(path), widen(target), to_folder)) fail_on("make the link", path);
}

// It depends on a privilege, on Developer Mode and on policy, so only trying tells.
bool may_make_links() {
  static const bool may = [] {
    const std::wstring folder = read_text([](wchar_t* to, DWORD room) { return ::GetTempPathW(room, to); });
    const std::wstring probe = folder + widen("shoal-" + random_hex(8));
    return create_link(probe, L"nothing", false) && ::DeleteFileW(probe.c_str()) != 0;
  }();
  return may;
}

}  // namespace shoal::windows
