// A folder's contents as a value, to write to a disk and to compare with what is there.
#pragma once

#include <map>

#include "store/files.h"

namespace shoal::testing {

struct Item {
  FileType type = FileType::file;
  std::string content;  // or a link's target
  bool executable = false;

  bool operator==(const Item&) const = default;
};

// By path. The folders above an item need not be listed.
using Tree = std::map<std::string, Item>;

Item file(std::string content);
Item program(std::string content);
Item folder();
Item link_to(std::string target);

// Incompressible content that depends only on the arguments.
std::string noise(size_t size, uint64_t seed);
// `content` with one byte changed at each offset.
std::string flipped(std::string content, std::initializer_list<size_t> offsets);

// Lists the folders above each item.
Tree with_parents(Tree tree);
// `base` with `changes` on top.
Tree overlaid(const Tree& base, Tree changes);

// Adds the items to a folder, which it makes if needed. They replace whatever has their names, but folders
// are merged.
void write_tree(FileSystem& fs, const Path& root, const Tree& tree);

// All but an install's own folder at the top. Empty if `root` is missing.
Tree read_tree(FileSystem& fs, const Path& root);

// To compare a description with, so that a failing check shows it.
inline constexpr std::string_view kNothing;

// One line for each path that differs; empty if the trees are equal.
std::string difference(const Tree& actual, const Tree& expected);

}  // namespace shoal::testing
