#include "store/windows_file.h"

#include <sddl.h>
#include <winioctl.h>
#include <winternl.h>

#include <algorithm>
#include <atomic>

#include "store/windows_paths.h"

namespace shoal::windows {
namespace {

constexpr uint64_t kTicksBefore1970 = 116'444'736'000'000'000;
constexpr int64_t kNanosecondsPerTick = 100;
constexpr size_t kLargestTransfer = 16 * kMiB;

template <typename Function>
Function from_ntdll(const char* name) {
  return reinterpret_cast<Function>(
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), name)));
}

uint64_t join(DWORD high, DWORD low) {
  return uint64_t{high} << 32 | low;
}

// Times past the year 2262 wrap, which is harmless: they are only compared.
int64_t to_nanoseconds(FILETIME time) {
  return static_cast<int64_t>((join(time.dwHighDateTime, time.dwLowDateTime) - kTicksBefore1970) *
                              kNanosecondsPerTick);
}

// Whether the last call failed on a file that is removed, but that someone still has open. Win32 calls that a
// denial.
bool met_removed_file() {
  constexpr ULONG kDeletePending = 0xC0000056;
  if (::GetLastError() != ERROR_ACCESS_DENIED) return false;
  static const auto last_status = from_ntdll<ULONG(NTAPI*)()>("RtlGetLastNtStatus");
  ::SetLastError(ERROR_ACCESS_DENIED);
  return last_status != nullptr && last_status() == kDeletePending;
}

OVERLAPPED position_of(uint64_t offset) {
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return position;
}

// Fails harmlessly on disks that have no sparse files.
void set_sparse(const Handle& file, bool sparse) {
  FILE_SET_SPARSE_BUFFER wish{static_cast<BOOLEAN>(sparse)};
  DWORD unused = 0;
  ::DeviceIoControl(file.get(), FSCTL_SET_SPARSE, &wish, sizeof wish, nullptr, 0, &unused, nullptr);
}

std::optional<FileInfo> describe_open(const Handle& file) {
  BY_HANDLE_FILE_INFORMATION basics{};
  FILE_STANDARD_INFO sizes{};
  if (::GetFileInformationByHandle(file.get(), &basics) == 0 ||
      ::GetFileInformationByHandleEx(file.get(), FileStandardInfo, &sizes, sizeof sizes) == 0) {
    return std::nullopt;
  }
  return FileInfo{.type = sizes.Directory != 0 ? FileType::directory : FileType::file,
                  .size = static_cast<uint64_t>(sizes.EndOfFile.QuadPart),
                  .allocated = static_cast<uint64_t>(sizes.AllocationSize.QuadPart),
                  .modified_ns = to_nanoseconds(basics.ftLastWriteTime),
                  .names = basics.nNumberOfLinks};
}

class WindowsFile final : public File {
 public:
  WindowsFile(Path path, Handle file) : path_(std::move(path)), file_(std::move(file)) {}

  FileInfo info() override {
    const std::optional<FileInfo> info = describe_open(file_);
    if (!info) fail_on("examine", path_);
    // Windows may move the time once more at the close, unless it has been set.
    if (written_.exchange(false)) set_modified(info->modified_ns);
    return *info;
  }

  size_t read(uint64_t offset, MutableBytes to) override {
    size_t done = 0;
    while (done < to.size()) {
      const auto wanted = static_cast<DWORD>(std::min(to.size() - done, kLargestTransfer));
      DWORD count = 0;
      const bool succeeded = persist([&] {
        OVERLAPPED position = position_of(offset + done);
        return ::ReadFile(file_.get(), &to[done], wanted, &count, &position) != 0;
      });
      if (!succeeded && ::GetLastError() != ERROR_HANDLE_EOF) fail_on("read", path_);
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  void write(uint64_t offset, ByteView bytes) override {
    written_ = true;
    while (!bytes.empty()) {
      const auto offered = static_cast<DWORD>(std::min(bytes.size(), kLargestTransfer));
      DWORD count = 0;
      const bool succeeded = persist([&] {
        OVERLAPPED position = position_of(offset);
        return ::WriteFile(file_.get(), bytes.data(), offered, &count, &position) != 0;
      });
      if (!succeeded) fail_on("write", path_);
      offset += count;
      bytes = bytes.subspan(count);
    }
  }

  void resize(uint64_t size) override {
    if (!persist([&] { return set_size(FileEndOfFileInfo, size); })) fail_on("resize", path_);
  }

  void set_modified(int64_t modified_ns) override {
    const uint64_t ticks = static_cast<uint64_t>(modified_ns / kNanosecondsPerTick) + kTicksBefore1970;
    const FILETIME time{static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32)};
    if (::SetFileTime(file_.get(), nullptr, nullptr, &time) == 0) fail_on("set the time of", path_);
  }

  // NTFS takes back at the close whatever lies past a file's end, so only growing the file keeps the room.
  // That writes nothing. A write would first fill all before it with zeros, unless the file is sparse.
  void reserve(uint64_t size) override {
    const uint64_t present = info().size;
    if (size <= present) return;
    if (!set_size(present == 0 ? FileEndOfFileInfo : FileAllocationInfo, size) &&
        ::GetLastError() == ERROR_DISK_FULL) {
      fail_on("make room for", path_);
    }
    if (present == 0) set_sparse(file_, true);
  }

 private:
  bool set_size(FILE_INFO_BY_HANDLE_CLASS which, uint64_t size) {
    LARGE_INTEGER wish{.QuadPart = static_cast<LONGLONG>(size)};
    return ::SetFileInformationByHandle(file_.get(), which, &wish, sizeof wish) != 0;
  }

  const Path path_;
  const Handle file_;
  std::atomic<bool> written_{false};
};

using LocalMemory = std::unique_ptr<void, decltype(&::LocalFree)>;

// Admits this user and the system, and inherits nothing from the folder.
LocalMemory private_access(const Path& path) {
  HANDLE opened = nullptr;
  ::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &opened);
  const Handle token(opened);
  struct {
    TOKEN_USER user;
    std::array<uint8_t, SECURITY_MAX_SID_SIZE> room;
  } owner{};
  DWORD size = 0;
  wchar_t* id = nullptr;
  if (::GetTokenInformation(token.get(), TokenUser, &owner, sizeof owner, &size) == 0 ||
      ::ConvertSidToStringSidW(owner.user.User.Sid, &id) == 0) {
    fail_on("find the owner for", path);
  }
  const LocalMemory id_memory(id, ::LocalFree);
  const std::wstring rules = std::wstring(L"D:P(A;;FA;;;SY)(A;;FA;;;") + id + L")";
  void* access = nullptr;
  if (::ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1, &access,
                                                             nullptr) == 0) {
    fail_on("protect", path);
  }
  return {access, ::LocalFree};
}

Handle open_for_writing(const Path& path, OpenMode mode, Permissions permissions) {
  const std::wstring name = exact_name(path);
  const LocalMemory access =
      permissions == Permissions::secret ? private_access(path) : LocalMemory(nullptr, ::LocalFree);
  SECURITY_ATTRIBUTES security{sizeof security, access.get(), FALSE};
  const DWORD disposition = mode == OpenMode::write    ? OPEN_EXISTING
                            : mode == OpenMode::create ? OPEN_ALWAYS
                                                       : CREATE_NEW;
  Handle file;
  const auto open = [&](DWORD flags) {
    file = Handle(::CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, kShareAll, &security, disposition,
                                flags, nullptr));
    if (!file.is_open() && met_removed_file()) ::SetLastError(ERROR_SHARING_VIOLATION);
    return file.is_open();
  };
  const auto open_itself = [&] { return open(FILE_FLAG_OPEN_REPARSE_POINT); };
  if (!persist([&] {
        return open_itself() || (disposition != CREATE_NEW && lift_read_only(name) && open_itself());
      }))
    fail_on("open", path);

  FILE_ATTRIBUTE_TAG_INFO tag{};
  ::GetFileInformationByHandleEx(file.get(), FileAttributeTagInfo, &tag, sizeof tag);
  if ((tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return file;
  if (is_link(name, tag.FileAttributes)) fail_on("write through the link", path, ERROR_CANT_ACCESS_FILE);
  // A cloud folder's driver has to see the writes.
  if (!persist([&] { return open(0); })) fail_on("open", path);
  return file;
}

// Hands a file to the disk without waiting for the disk's own cache. False where that is not possible.
bool write_out(const Handle& file) {
  constexpr ULONG kWithoutDiskCache = 2;  // FLUSH_FLAGS_NO_SYNC
  using Flush = NTSTATUS(NTAPI*)(HANDLE, ULONG, void*, ULONG, IO_STATUS_BLOCK*);
  static const auto flush = from_ntdll<Flush>("NtFlushBuffersFileEx");
  IO_STATUS_BLOCK status{};
  return flush != nullptr && flush(file.get(), kWithoutDiskCache, nullptr, 0, &status) >= 0;
}

// A finished file stops being sparse, since games' fastest ways of reading refuse such files.
void settle_sparse(const Handle& file) {
  const std::optional<FileInfo> info = describe_open(file);
  FILETIME modified{};
  if (!info || info->allocated < info->size || ::GetFileTime(file.get(), nullptr, nullptr, &modified) == 0)
    return;
  set_sparse(file, false);
  ::SetFileTime(file.get(), nullptr, nullptr, &modified);  // which may be the file's stamp
}

void flush(const Handle& file, const Path& path) {
  if (::FlushFileBuffers(file.get()) != 0) return;
  // Servers and some disks flush no folders.
  const DWORD error = ::GetLastError();
  if (error != ERROR_INVALID_FUNCTION && error != ERROR_NOT_SUPPORTED) fail_on("flush", path, error);
}

}  // namespace

FileInfo describe(const Path& path) {
  const std::wstring name = exact_name(path);
  WIN32_FILE_ATTRIBUTE_DATA found{};
  if (::GetFileAttributesExW(name.c_str(), GetFileExInfoStandard, &found) == 0) {
    if (!is_gone(::GetLastError()) && !met_removed_file()) fail_on("examine", path);
    return {};
  }
  FileInfo info{.type = FileType::link, .modified_ns = to_nanoseconds(found.ftLastWriteTime)};
  if (is_link(name, found.dwFileAttributes)) return info;
  info.type = (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileType::directory : FileType::file;
  if (info.type == FileType::directory) return info;
  info.size = info.allocated = join(found.nFileSizeHigh, found.nFileSizeLow);
  // Only a handle tells of hard links and holes. This kind conflicts with no other, and starts no virus scan.
  return describe_open(open_existing(name, FILE_READ_ATTRIBUTES)).value_or(info);
}

std::unique_ptr<File> open_file(const Path& path, OpenMode mode, Permissions permissions) {
  if (mode != OpenMode::read)
    return std::make_unique<WindowsFile>(path, open_for_writing(path, mode, permissions));
  const std::wstring name = exact_name(path);
  Handle file;
  if (!persist([&] { return (file = open_existing(name, GENERIC_READ, kShareAll, 0)).is_open(); }))
    fail_on("open", path);
  return std::make_unique<WindowsFile>(path, std::move(file));
}

// All of `paths` are taken to lie on one disk, so one flush of its cache at the end covers them.
void sync_paths(std::span<const Path> paths) {
  Handle last;
  const Path* last_path = nullptr;
  for (const Path& path : paths) {
    const std::wstring name = exact_name(path);
    const DWORD attributes = ::GetFileAttributesW(name.c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES && is_gone(::GetLastError())) continue;
    if (attributes == INVALID_FILE_ATTRIBUTES) fail_on("examine", path);
    const bool is_folder = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    if (is_link(name, attributes) || (!is_folder && (attributes & FILE_ATTRIBUTE_READONLY) != 0)) continue;
    Handle file;
    if (!persist(
            [&] { return (file = open_existing(name, GENERIC_WRITE | FILE_READ_ATTRIBUTES)).is_open(); })) {
      // A user may make folders in C:\ and the like, but not open them so. NTFS logs names in order, so the
      // next flush of anything covers them.
      if (is_gone(::GetLastError()) || (is_folder && ::GetLastError() == ERROR_ACCESS_DENIED)) continue;
      fail_on("open", path);
    }
    if ((attributes & FILE_ATTRIBUTE_SPARSE_FILE) != 0) settle_sparse(file);
    if (is_folder || !write_out(file)) {
      flush(file, path);
    } else {
      last = std::move(file);
      last_path = &path;
    }
  }
  if (last_path != nullptr) flush(last, *last_path);
}

}  // namespace shoal::windows
