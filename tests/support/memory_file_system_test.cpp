// The crash tests prove only as much as this disk is strict.
#include <set>

#include "tests/support/faults.h"
#include "tests/support/testing.h"
#include "tests/support/tree.h"

namespace shoal::testing {
namespace {

void sync(FileSystem& fs, const Path& path) {
  fs.sync({&path, 1});
}

std::string content_of(const DiskImage& image, const std::string& path) {
  MemoryFileSystem fs({}, image);
  const Tree tree = read_tree(fs, "/");
  return tree.contains(path) ? tree.at(path).content : "(missing)";
}

TEST_CASE("a simulated power cut keeps bytes and names only if each was synced") {
  MemoryFileSystem fs;
  write_tree(fs, "/", {{"both", file("1")}, {"name", file("2")}, {"inner/file", file("3")}});
  for (const char* path : {"/both", "/", "/inner/file"}) sync(fs, path);
  fs.remove("/both");
  fs.image().cut_power();
  CHECK(difference(read_tree(fs, "/"), {{"both", file("1")}, {"name", file("")}, {"inner", folder()}}) ==
        kNothing);
}

TEST_CASE("a torn power cut keeps any part of the writes, and a rename wholly or not at all") {
  MemoryFileSystem start;
  write_tree(start, "/", {{"a/moved", file("m")}, {"b", folder()}, {"written", file("....")}});
  start.image().sync_all();
  start.rename("/a/moved", "/b/moved");
  start.remove("/a");
  start.open("/written", OpenMode::write, Permissions::plain)->write(0, as_bytes("abcd"));
  std::set<std::string> places;
  std::set<std::string> contents;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    DiskImage image = start.image();
    image.cut_power(seed);
    places.insert(content_of(image, "a/moved") + content_of(image, "b/moved"));
    contents.insert(content_of(image, "written"));
  }
  CHECK(places == std::set<std::string>{"m(missing)", "(missing)m"});
  for (const char* content : {"....", "abcd", "ab..", ".b.."}) CHECK(contents.contains(content));
}

TEST_CASE("faults tear a plain write, and never a saved file") {
  MemoryFileSystem start;
  save_file(start, "/file", as_bytes("old"));
  const auto outcomes = [&](auto write) {
    std::set<std::string> contents;
    for (const Fault fault : kAllFaults) {
      for_each_fault(
          fault, start, [&](FileSystem& fs) { write(fs, "/file", as_bytes("newer"), Permissions::plain); },
          [&](const Aftermath& aftermath) { contents.insert(content_of(aftermath.image, "file")); });
    }
    return contents;
  };
  CHECK(outcomes(save_file) == std::set<std::string>{"old", "newer"});
  CHECK(outcomes(write_file).contains("ne"));
}

TEST_CASE("a simulated disk can ignore case, refuse names and fill up") {
  MemoryFileSystem fs({.ignores_case = true, .windows_names = true});
  write_tree(fs, "/", {{"Name", file("1")}, {"folder", folder()}, {"link", link_to("FOLDER")}});
  fs.rename("/Name", "/name");
  fs.make_directory("/link/inner");
  CHECK(read_tree(fs, "/").contains("Name"));
  CHECK(read_tree(fs, "/").contains("folder/inner"));
  CHECK(error_of([&] { fs.make_directory("/aux"); }) == ErrorCode::disk);
  fs.limit_free_space(0);
  CHECK_THROWS_AS(fs.rename("/name", "/folder/name"), DiskFull);
  fs.remove("/NAME");
  CHECK(fs.free_space("/") == DiskImage::kBlockSize);
}

}  // namespace
}  // namespace shoal::testing
