#include "store/files.h"
#include "store/windows_file.h"
#include "store/windows_paths.h"

namespace shoal::windows {
namespace {

// Locks are mandatory, so they cover a byte that no file reaches.
OVERLAPPED locked_byte() {
  OVERLAPPED position{};
  position.OffsetHigh = 0x7fffffff;
  return position;
}

class WindowsLock final : public Lock {
 public:
  WindowsLock(Path path, bool stands_in) : path_(std::move(path)), stands_in_(stands_in) {}

  ~WindowsLock() override {
    // A close alone unlocks too, but in its own time.
    OVERLAPPED byte = locked_byte();
    if (is_taken_) ::UnlockFileEx(file_.get(), 0, 1, 0, &byte);
    file_ = Handle();
    if (stands_in_ && is_taken_) ::DeleteFileW(name_.c_str());  // fails if another has it open by now
  }

  bool take(LockMode mode) {
    const bool exclusive = mode == LockMode::exclusive;
    // Reading is enough, so that an install that cannot be written can still be leased and verified.
    if (!(exclusive && open(GENERIC_READ | GENERIC_WRITE)) && !(exclusive && is_held(::GetLastError())))
      open(GENERIC_READ);
    if (file_.is_open()) {
      OVERLAPPED byte = locked_byte();
      const DWORD flags = LOCKFILE_FAIL_IMMEDIATELY | (exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0);
      is_taken_ = ::LockFileEx(file_.get(), flags, 0, 1, 0, &byte) != 0;
    }
    if (!is_taken_ && !is_held(::GetLastError()) && !is_being_deleted()) fail_on("lock", path_);
    return is_taken_;
  }

  // Children inherit handles but not locks. This handle bars writers, as which exclusive holders open the
  // file.
  void share_with_children() override {
    if (!persist([&] {
          return (bequest_ = open_existing(name_, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE))
              .is_open();
        })) {
      fail_on("pass on the lock", path_);
    }
    ::SetHandleInformation(bequest_.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }

 private:
  bool open(DWORD access) {
    const DWORD sharing = stands_in_ ? FILE_SHARE_READ | FILE_SHARE_WRITE : kShareAll;
    const DWORD flags = FILE_FLAG_OPEN_REPARSE_POINT | (stands_in_ ? FILE_ATTRIBUTE_HIDDEN : 0);
    file_ = Handle(::CreateFileW(name_.c_str(), access, sharing, nullptr, OPEN_ALWAYS, flags, nullptr));
    return file_.is_open();
  }

  // The last holder is just leaving.
  bool is_being_deleted() const {
    const DWORD error = ::GetLastError();
    const bool is_leaving =
        stands_in_ && error == ERROR_ACCESS_DENIED && native_file_system().is_writable(path_.parent_path());
    ::SetLastError(error);
    return is_leaving;
  }

  const Path path_;
  const std::wstring name_ = exact_name(path_);
  const bool stands_in_;
  bool is_taken_ = false;
  Handle file_;
  Handle bequest_;
};

// While a handle may delete a file, nobody can open it without allowing that.
struct RenameHold final : Lock {
  Handle file;
};

// No folder can be renamed while anything below it is open, however that was shared.
void await_closed_files(const Path& folder) {
  for (const std::string& child : native_file_system().list(folder)) {
    const Path path = folder / to_path(child);
    const std::wstring name = exact_name(path);
    const DWORD attributes = ::GetFileAttributesW(name.c_str());
    // Only asking to write tells of a running program.
    const bool is_writable = (attributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) == 0;
    const DWORD access = is_writable ? FILE_WRITE_DATA : DELETE;
    if (!persist([&] { return open_existing(name, access, 0).is_open(); }) && is_held(::GetLastError()))
      fail_on("move", path);
    if ((attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 && !is_link(name, attributes)) await_closed_files(path);
  }
}

}  // namespace

std::unique_ptr<Lock> try_lock(const Path& path, LockMode mode) {
  const FileType type = describe(path).type;
  const bool is_folder =
      type == FileType::directory ||
      (type == FileType::link && describe(native_file_system().resolve(path)).type == FileType::directory);
  auto lock = std::make_unique<WindowsLock>(is_folder ? path / kFolderLock : path, is_folder);
  return lock->take(mode) ? std::move(lock) : nullptr;
}

std::unique_ptr<Lock> hold_for_rename(const Path& path) {
  const std::wstring name = exact_name(path);
  auto hold = std::make_unique<RenameHold>();
  if (!persist([&] { return (hold->file = open_existing(name, DELETE)).is_open(); })) {
    if (is_gone(::GetLastError())) return nullptr;
    fail_on("replace", path);
  }
  if (describe(path).type != FileType::directory) return hold;
  hold.reset();  // or the folder could not be listed
  await_closed_files(path);
  return nullptr;
}

}  // namespace shoal::windows
