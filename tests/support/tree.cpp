#include "tests/support/tree.h"

#include "protocol/path_rules.h"
#include "tests/support/sample_data.h"

namespace shoal::testing {
namespace {

void read_children(FileSystem& fs, const Path& directory, const std::string& prefix, Tree& tree) {
  for (const std::string& name : fs.list(directory)) {
    if (prefix.empty() && name == kStateFolder) continue;
    const Path path = directory / to_path(name);
    const FileInfo info = fs.info(path);
    Item& item = tree[prefix + name] = {info.type, {}, info.executable};
    if (info.type == FileType::link) item.content = fs.read_link(path);
    if (info.type == FileType::directory) read_children(fs, path, prefix + name + "/", tree);
    if (info.type != FileType::file) continue;
    item.content.resize(info.size);
    open_for_reading(fs, path)->read(0, {reinterpret_cast<uint8_t*>(item.content.data()), info.size});
  }
}

}  // namespace

Item file(std::string content) {
  return {FileType::file, std::move(content)};
}

Item program(std::string content) {
  return {FileType::file, std::move(content), true};
}

Item folder() {
  return {FileType::directory};
}

Item link_to(std::string target) {
  return {FileType::link, std::move(target)};
}

std::string noise(size_t size, uint64_t seed) {
  return std::string(as_text(random_bytes(size, seed)));
}

std::string flipped(std::string content, std::initializer_list<size_t> offsets) {
  for (const size_t offset : offsets) content.at(offset) ^= 1;
  return content;
}

Tree with_parents(Tree tree) {
  for (const auto& [path, item] : tree) {
    for (std::string_view parent = parent_of(path); !parent.empty(); parent = parent_of(parent))
      tree.emplace(parent, folder());
  }
  return tree;
}

Tree overlaid(const Tree& base, Tree changes) {
  changes.insert(base.begin(), base.end());
  return with_parents(std::move(changes));
}

void write_tree(FileSystem& fs, const Path& root, const Tree& tree) {
  make_directories(fs, root);
  for (const auto& [name, item] : with_parents(tree)) {
    const Path path = root / to_path(name);
    if (item.type == FileType::directory && fs.info(path).type == FileType::directory) continue;
    remove_tree(fs, path);
    if (item.type == FileType::directory) {
      fs.make_directory(path);
    } else if (item.type == FileType::link) {
      fs.make_link(path, item.content);
    } else {
      write_file(fs, path, as_bytes(item.content),
                 item.executable ? Permissions::executable : Permissions::plain);
    }
  }
}

Tree read_tree(FileSystem& fs, const Path& root) {
  Tree tree;
  if (fs.info(root).exists()) read_children(fs, root, "", tree);
  return tree;
}

std::string difference(const Tree& actual, const Tree& expected) {
  if (actual == expected) return {};
  const Tree whole = with_parents(expected);
  std::string lines;
  for (const auto& [path, item] : whole) {
    const auto found = actual.find(path);
    if (found == actual.end()) {
      lines += "missing: " + path + "\n";
    } else if (found->second != item) {
      lines += "differs: " + path + "\n";
    }
  }
  for (const auto& [path, item] : actual) {
    if (!whole.contains(path)) lines += "unexpected: " + path + "\n";
  }
  return lines;
}

}  // namespace shoal::testing
