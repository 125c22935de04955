// The file-system seam on Windows.
#include <algorithm>

#include "store/files.h"
#include "store/windows_file.h"
#include "store/windows_paths.h"

namespace shoal {
namespace windows {
namespace {

// Unlike MoveFileEx, this replaces a file that its readers allow to be deleted. It needs NTFS.
bool replace_open_file(const std::wstring& from, const std::wstring& to) {
  constexpr auto kRenameInfoEx = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
  constexpr DWORD kReplaceAsPosixDoes = 3;
  const size_t name_size = to.size() * sizeof(wchar_t);
  Bytes wish(sizeof(FILE_RENAME_INFO) + name_size);
  store_le(wish.data(), kReplaceAsPosixDoes);
  store_le(&wish[offsetof(FILE_RENAME_INFO, FileNameLength)], static_cast<DWORD>(name_size));
  std::memcpy(&wish[offsetof(FILE_RENAME_INFO, FileName)], to.data(), name_size);
  return ::SetFileInformationByHandle(open_existing(from, DELETE).get(), kRenameInfoEx, wish.data(),
                                      static_cast<DWORD>(wish.size())) != 0;
}

// Windows denies a rename for want of permission, and also when the target or a file below is open.
bool may_delete(const std::wstring& name) {
  return open_existing(name, DELETE).is_open() || ::GetLastError() != ERROR_ACCESS_DENIED;
}

bool is_folder(const std::wstring& name) {
  const DWORD attributes = ::GetFileAttributesW(name.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

Handle open_folder(const Path& directory, DWORD access = FILE_READ_ATTRIBUTES) {
  return open_existing(exact_name(directory), access, kShareAll, FILE_FLAG_BACKUP_SEMANTICS);
}

DWORD volume_of(const Path& directory) {
  BY_HANDLE_FILE_INFORMATION basics{};
  if (::GetFileInformationByHandle(open_folder(directory).get(), &basics) == 0) fail_on("examine", directory);
  return basics.dwVolumeSerialNumber;
}

// The name with its links followed, and in the case that it has on the disk.
std::wstring final_name(const std::wstring& name) {
  if (const Handle file = open_folder(name); file.is_open()) {
    const std::wstring found = read_text(
        [&](wchar_t* to, DWORD room) { return ::GetFinalPathNameByHandleW(file.get(), to, room, 0); });
    return found.empty() ? name : plain_name(found);  // some RAM disks do not tell
  }
  const size_t slash = name.rfind(L'\\');
  if (slash == name.npos || slash < 2 || slash + 1 == name.size()) return name;
  return (Path(final_name(name.substr(0, std::max<size_t>(slash, 3)))) / name.substr(slash + 1)).native();
}

class WindowsFileSystem final : public FileSystem {
 public:
  FileInfo info(const Path& path) override { return describe(path); }

  std::unique_ptr<File> open(const Path& path, OpenMode mode, Permissions permissions) override {
    return open_file(path, mode, permissions);
  }

  std::vector<std::string> list(const Path& directory) override {
    std::wstring pattern = exact_name(directory);
    pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
    WIN32_FIND_DATAW found{};
    HANDLE first = ::FindFirstFileExW(pattern.c_str(), FindExInfoBasic, &found, FindExSearchNameMatch,
                                      nullptr, FIND_FIRST_EX_LARGE_FETCH);
    std::vector<std::string> names;
    if (first == INVALID_HANDLE_VALUE) {
      if (::GetLastError() != ERROR_FILE_NOT_FOUND) fail_on("list", directory);
      return names;  // an empty drive, which has not even "."
    }
    const std::unique_ptr<void, decltype(&::FindClose)> search(first, ::FindClose);
    do {
      const std::wstring_view name = found.cFileName;
      if (name != L"." && name != L".." && name != kFolderLock) names.push_back(narrow(name));
    } while (::FindNextFileW(first, &found) != 0);
    if (::GetLastError() != ERROR_NO_MORE_FILES) fail_on("list", directory);
    return names;
  }

  std::string read_link(const Path& path) override { return windows::read_link(path); }

  Path resolve(const Path& path) override {
    const std::wstring full = full_name(plain_name(path.native()));
    if (full.empty()) fail_on("find", path);
    return final_name(plain_name(exact_name(full)));
  }

  bool make_directory(const Path& path) override {
    if (::CreateDirectoryW(exact_name(path).c_str(), nullptr) != 0) return true;
    if (::GetLastError() != ERROR_ALREADY_EXISTS) fail_on("make the folder", path);
    return false;
  }

  void make_link(const Path& path, const std::string& target) override {
    windows::make_link(path, target, false);
  }

  void make_folder_link(const Path& path, const std::string& target) override {
    windows::make_link(path, target, true);
  }

  void rename(const Path& from, const Path& to) override {
    const std::wstring old_name = exact_name(from);
    const std::wstring new_name = exact_name(to);
    const auto move = [&] {
      return ::MoveFileExW(old_name.c_str(), new_name.c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
    };
    const bool moved = persist([&] {
      if (move() || (lift_read_only(new_name) && move())) return true;
      if (::GetLastError() != ERROR_ACCESS_DENIED) return false;
      const bool is_in_use = !is_folder(new_name) && may_delete(old_name) && may_delete(new_name);
      if (is_in_use && replace_open_file(old_name, new_name)) return true;
      ::SetLastError(is_in_use && is_writable(to.parent_path()) ? ERROR_SHARING_VIOLATION
                                                                : ERROR_ACCESS_DENIED);
      return false;
    });
    const DWORD error = ::GetLastError();
    if (!moved) fail_on(fmt::format("move {} to", to_utf8(from)), to, error);
  }

  bool remove(const Path& path) override {
    const std::wstring name = exact_name(path);
    Removal removal = remove_once(name, path);
    for (Patience patience; removal == Removal::held; removal = remove_once(name, path)) {
      if (!patience.wait()) fail_on("remove", path, ERROR_SHARING_VIOLATION);
    }
    return removal == Removal::done;
  }

  bool try_remove(const Path& path) override { return remove_once(exact_name(path), path) == Removal::done; }

  void sync(std::span<const Path> paths) override { sync_paths(paths); }

  std::unique_ptr<Lock> try_lock(const Path& path, LockMode mode) override {
    return windows::try_lock(path, mode);
  }

  std::unique_ptr<Lock> hold_for_rename(const Path& path) override { return windows::hold_for_rename(path); }

  bool is_private(const Path& path) override {
    const Handle file = open_existing(exact_name(path), GENERIC_READ | GENERIC_WRITE, 0);
    BY_HANDLE_FILE_INFORMATION basics{};
    return file.is_open() && ::GetFileInformationByHandle(file.get(), &basics) != 0 &&
           basics.nNumberOfLinks == 1;
  }

  bool can_rename_between(const Path& first, const Path& second) override {
    return volume_of(first) == volume_of(second);
  }

  bool is_writable(const Path& directory) override {
    return open_folder(directory, FILE_ADD_FILE | FILE_ADD_SUBDIRECTORY).is_open() ||
           is_held(::GetLastError());
  }

  uint64_t free_space(const Path& directory) override {
    std::wstring name = exact_name(directory);
    if (!name.ends_with(L'\\')) name += L'\\';  // which a server's share needs
    ULARGE_INTEGER free{};
    if (::GetDiskFreeSpaceExW(name.c_str(), &free, nullptr, nullptr) == 0)
      fail_on("examine the disk of", directory);
    return free.QuadPart;
  }

  DiskTraits traits(const Path& directory) override {
    DWORD features = 0;
    ::GetVolumeInformationByHandleW(open_folder(directory).get(), nullptr, 0, nullptr, nullptr, &features,
                                    nullptr, 0);
    return {.ignores_case = true,
            .windows_names = true,
            .executable_bits = false,
            .links = (features & FILE_SUPPORTS_REPARSE_POINTS) != 0 && may_make_links(),
            .guards_open_files = true};
  }

  bool is_native() const override { return true; }

 private:
  enum class Removal { done, stays, held };

  // Of a link, even one to a folder, this removes only the link.
  static Removal remove_once(const std::wstring& name, const Path& path) {
    const bool folder = is_folder(name);
    const auto remove = [&] { return (folder ? ::RemoveDirectoryW : ::DeleteFileW)(name.c_str()) != 0; };
    if (remove() || (lift_read_only(name) && remove())) return Removal::done;
    const DWORD error = ::GetLastError();
    if (is_held(error)) return folder ? Removal::stays : Removal::held;
    const bool is_running = error == ERROR_ACCESS_DENIED && may_delete(name);
    if (!is_gone(error) && error != ERROR_DIR_NOT_EMPTY && !is_running) fail_on("remove", path, error);
    return Removal::stays;
  }
};

}  // namespace
}  // namespace windows

FileSystem& native_file_system() {
  static windows::WindowsFileSystem stateless;
  return stateless;
}

}  // namespace shoal
