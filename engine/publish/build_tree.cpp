#include "engine/publish/build_tree.h"

#include "protocol/limits.h"
#include "protocol/path_rules.h"
#include "store/files.h"

namespace shoal {
namespace {

struct Listed {
  Entry entry;
  FileInfo info;
};

class Lister {
 public:
  Lister(Context& context, const Path& root, const PublishConfig& config, const Path& repository,
         const Path& config_file)
      : context_(context), root_(root), config_(config), repository_(repository), config_file_(config_file) {}

  std::vector<Listed> list() {
    add_children("", root_);
    std::ranges::sort(listed_, {}, [](const Listed& item) -> const std::string& { return item.entry.path; });
    return std::move(listed_);
  }

 private:
  void add_children(const std::string& prefix, const Path& folder) {
    context_.check_cancelled();
    if (folder == repository_) {
      fail(ErrorCode::usage, "the repository {} lies in the build; move it out, or exclude it in shoal.toml",
           to_utf8(folder));
    }
    for (const std::string& name : context_.fs.list(folder)) {
      const std::string path = prefix + name;
      if (path != kStateFolder && fold_case(printable(path)) != kConfigName)
        add(path, folder / to_path(name));
    }
  }

  void add(const std::string& path, const Path& on_disk) {
    if (on_disk.native() == config_file_.native()) return;
    if (listed_.size() == limits::kEntries)
      fail(ErrorCode::usage, "the build has more than {} paths; pack some into archives", limits::kEntries);
    const FileInfo info = context_.fs.info(on_disk);
    if (config_.exclude.matches(path, info.type == FileType::directory)) return;
    Entry entry{.path = path, .group = config_.group_of(path, info.type == FileType::directory)};
    if (info.type == FileType::file) {
      entry.size = info.size;
      entry.executable = (info.executable && has_executable_bits_) || config_.executable.matches(path);
      entry.user = config_.user.matches(path);
      entry.critical = !entry.user && config_.critical.matches(path);
    } else if (info.type == FileType::link) {
      entry.type = EntryType::link;
      entry.link_target = context_.fs.read_link(on_disk);
    } else if (info.type == FileType::directory) {
      entry.type = EntryType::directory;
      if (is_safe_path(path)) add_children(path + "/", on_disk);
    } else {
      fail(ErrorCode::usage, "'{}' {}; remove it, or exclude it in shoal.toml", printable(path),
           info.exists() ? "is a device, pipe or socket" : "vanished while the build was listed");
    }
    listed_.push_back({std::move(entry), info});
  }

  Context& context_;
  const Path& root_;
  const PublishConfig& config_;
  const Path& repository_;
  const Path& config_file_;
  bool has_executable_bits_ = context_.fs.traits(root_).executable_bits;
  std::vector<Listed> listed_;
};

void warn_of(const Context& context, const std::vector<std::string>& problems) {
  constexpr size_t kMostShown = 50;
  for (size_t i = 0; i < std::min(problems.size(), kMostShown); ++i) {
    context.log(LogLevel::warning, "{}; players with such a disk cannot install this release", problems[i]);
  }
  if (problems.size() > kMostShown)
    context.log(LogLevel::warning, "and {} more like it", problems.size() - kMostShown);
}

}  // namespace

BuildTree list_build(Context& context, const Path& folder, const PublishConfig& config,
                     const Path& repository, const Path& config_file) {
  if (context.fs.info(folder).type != FileType::directory) {
    fail(ErrorCode::usage, "{} is not a folder; name the folder that holds the build", to_utf8(folder));
  }
  std::vector<Listed> listed;
  if (const auto error = catch_error(ErrorCode::disk, [&] {
        listed = Lister(context, folder, config, repository, config_file).list();
      })) {
    fail(ErrorCode::usage, "{}", error->what());
  }
  if (listed.empty()) {
    fail(
        ErrorCode::usage,
        "{} holds nothing to publish, and such a release would delete the game; check the path and `exclude`",
        to_utf8(folder));
  }

  BuildTree tree{.groups = config.groups};
  std::vector<bool> is_used(config.groups.size());
  for (Listed& item : listed) {
    is_used[item.entry.group] = true;
    if (item.entry.is_file()) tree.files.push_back({folder / to_path(item.entry.path), item.info});
    tree.entries.push_back(std::move(item.entry));
  }
  if (const auto problem = find_unsafe_entry(tree.entries)) {
    fail(ErrorCode::usage, "{}; change it, or exclude it in shoal.toml", *problem);
  }
  for (size_t group = 1; group < is_used.size(); ++group) {
    if (!is_used[group])
      context.log(LogLevel::warning, "group {} is empty; check its paths, and those of the groups above it",
                  config.groups[group].name);
  }
  warn_of(context, find_windows_problems(tree.entries));
  warn_of(context, find_case_collisions(tree.entries));
  return tree;
}

}  // namespace shoal
