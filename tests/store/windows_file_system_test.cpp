// The rules of Windows's own disks.

#include "store/files.h"
#include "store/windows_handle.h"
#include "store/windows_paths.h"
#include "tests/support/testing.h"
#include "tests/support/tree.h"

namespace shoal::testing {
namespace {

using windows::exact_name;
using windows::Handle;

struct Scratch {
  Scratch() { make_directories(fs, folder); }
  ~Scratch() { remove_tree(fs, folder); }

  Path write(std::string_view name, std::string_view text) const {
    write_file(fs, folder / to_path(name), as_bytes(text));
    return folder / to_path(name);
  }

  std::string read(const Path& path) const {
    return std::string(as_text(read_file(fs, path, kMiB).value_or(Bytes())));
  }

  FileSystem& fs = native_file_system();
  const Path folder = std::filesystem::temp_directory_path() / ("shoal-windows-" + random_hex(8));
};

// As most programs read.
Handle hold(const Path& path, DWORD sharing = FILE_SHARE_READ) {
  return windows::open_existing(exact_name(path), GENERIC_READ, sharing, 0);
}

TEST_CASE("text goes to UTF-16 and back, and an overlong form is no slash") {
  const std::string text = "aé€\xf0\x9f\x90\x9f";
  CHECK(windows::widen(text) == L"a\u00e9\u20ac\U0001f41f");
  CHECK(windows::narrow(windows::widen(text)) == text);
  const std::wstring half_a_pair(1, wchar_t{0xd83d});
  CHECK(windows::widen(windows::narrow(half_a_pair)) == half_a_pair);
  CHECK(windows::widen("\xc0\xaf").find(L'/') == std::wstring::npos);
}

TEST_CASE("a path is given to Windows in the form that it takes as spelled") {
  CHECK(exact_name(L"C:/games/../reef/") == LR"(\\?\C:\reef)");
  CHECK(exact_name(L"C:\\") == LR"(\\?\C:\)");
  CHECK(exact_name(LR"(\\server\share\reef)") == LR"(\\?\UNC\server\share\reef)");
  CHECK(exact_name(LR"(\\?\C:\reef/a)") == LR"(\\?\C:\reef\a)");
  CHECK(error_of([] { exact_name(L"C:/reef/game.exe:stream"); }) == ErrorCode::disk);
  CHECK(error_of([] { exact_name(LR"(\\.\pipe\reef)"); }) == ErrorCode::disk);
}

TEST_CASE_METHOD(Scratch, "paths may be long and in any script") {
  const std::string deep = fmt::format("{0}/{0}/{0}/рыба 魚 🐟", std::string(120, 'x'));
  write_tree(fs, folder, {{deep, file("deep")}});
  fs.rename(folder / to_path(deep), folder / to_path(deep + "2"));
  fs.sync(std::array{folder / to_path(deep + "2"), folder});
  CHECK(difference(read_tree(fs, folder), {{deep + "2", file("deep")}}) == kNothing);
}

TEST_CASE_METHOD(Scratch, "a read-only file can be written, replaced and removed") {
  const auto read_only = [&](std::string_view name) {
    const Path path = write(name, "old");
    REQUIRE(::SetFileAttributesW(exact_name(path).c_str(), FILE_ATTRIBUTE_READONLY) != 0);
    return path;
  };
  fs.open(read_only("written"), OpenMode::write, Permissions::plain)->write(0, as_bytes("new"));
  fs.rename(write("draft", "new"), read_only("replaced"));
  CHECK(fs.remove(read_only("removed")));
  CHECK(difference(read_tree(fs, folder), {{"replaced", file("new")}, {"written", file("new")}}) == kNothing);
}

TEST_CASE_METHOD(Scratch, "a reserved file takes its bytes in any order") {
  const auto file = fs.open(folder / "big", OpenMode::create_new, Permissions::plain);
  file->reserve(8 * kMiB);
  CHECK(file->info().size == 8 * kMiB);
  file->write(8 * kMiB - 3, as_bytes("end"));
  file->write(0, as_bytes("start"));
  Bytes bytes(10);
  CHECK(as_text(ByteView(bytes).first(file->read(8 * kMiB - 4, bytes))) == std::string_view("\0end", 4));
}

TEST_CASE_METHOD(Scratch, "a held file is busy, and stays as it was") {
  const Path path = write("held", "old");
  const Handle holder = hold(path);
  CHECK_FALSE(fs.is_private(path));
  CHECK_FALSE(fs.try_remove(path));
  CHECK(error_of([&] { fs.rename(write("draft", "new"), path); }) == ErrorCode::busy);
  CHECK(read(path) == "old");
}

TEST_CASE_METHOD(Scratch, "nobody can get in the way of a rename that is held for") {
  const Path path = write("old name", "bytes");
  const auto held = fs.hold_for_rename(path);
  CHECK_FALSE(hold(path).is_open());
  fs.rename(path, folder / "new name");
  CHECK(read(folder / "new name") == "bytes");
}

TEST_CASE_METHOD(Scratch, "locks on files and folders are shared or exclusive, and leave the bytes free") {
  const Path file = write("lock", "bytes");
  const Path path = GENERATE(false, true) ? file : folder;
  {
    const auto first = fs.try_lock(path, LockMode::shared);
    const auto second = fs.try_lock(path, LockMode::shared);
    CHECK((first && second));
    CHECK_FALSE(fs.try_lock(path, LockMode::exclusive));
  }
  const auto only = fs.try_lock(path, LockMode::exclusive);
  CHECK(only);
  CHECK_FALSE(fs.try_lock(path, LockMode::shared));
  CHECK(difference(read_tree(fs, folder), {{"lock", testing::file("bytes")}}) == kNothing);
}

}  // namespace
}  // namespace shoal::testing
