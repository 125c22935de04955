#include "engine/publish/bundle_versions.h"

#include <charconv>
#include <map>

#include "engine/runtime/parallel.h"
#include "protocol/container/format.h"
#include "protocol/requirements.h"
#include "store/files.h"

namespace shoal {
namespace {

constexpr std::string_view kHost = "unity";

std::string clauses_on_unity(std::string_view requirements) {
  std::string clauses;
  for (const std::string_view clause : split(requirements, ',')) {
    if (clause.substr(0, clause.find_first_of("<>=!")) == kHost)
      clauses += fmt::format("{}{}", clauses.empty() ? "" : ",", clause);
  }
  return clauses;
}

// Each version, with the first bundle that has it.
std::map<std::string, std::string> read_versions(Context& context, const BuildTree& tree) {
  std::vector<std::string> versions(tree.files.size());
  parallel_for(context, versions.size(), [&](size_t i, unsigned) {
    // Packing reports a file that cannot be read.
    catch_error(ErrorCode::disk, [&] {
      const auto file = open_for_reading(context.fs, tree.files[i].path);
      versions[i] = container::unity_version_of(
          tree.files[i].info.size, [&](uint64_t offset, MutableBytes to) { file->read(offset, to); });
    });
  });
  std::map<std::string, std::string> bundles;
  auto version = versions.begin();
  for (const Entry& entry : tree.entries) {
    if (entry.is_file()) bundles.try_emplace(printable(*version++), entry.path);
  }
  bundles.erase("");
  return bundles;
}

// Stands for the last patch of the line before: 2021.2.999 for 2021.3.15f1.
std::string line_before(std::string_view version) {
  int major = 0;
  int minor = 0;
  const char* end = version.data() + version.size();
  const char* dot = std::from_chars(version.data(), end, major).ptr;
  if (dot != end) std::from_chars(dot + 1, end, minor);
  return minor > 0 ? fmt::format("{}.{}.999", major, minor - 1)
                   : fmt::format("{}.999", std::max(major, 1) - 1);
}

}  // namespace

void check_bundle_versions(Context& context, const BuildTree& tree, std::string_view requirements) {
  const std::string clauses = clauses_on_unity(requirements);
  if (clauses.empty()) return;
  const auto misfit_of = [&](const std::string& version) {
    return find_misfit(clauses, {{std::string(kHost), version}});
  };
  for (const auto& [version, path] : read_versions(context, tree)) {
    const std::string built = fmt::format("{} was built by Unity {}", printable(path), version);
    const std::optional<Misfit> misfit = misfit_of(version);
    if (misfit && !misfit->host_is_too_old) {
      fail(ErrorCode::usage,
           "{}, but the release requires {}, and an older engine cannot load it; build it again with that "
           "engine, or change --requires",
           built, clauses);
    }
    if (misfit) {
      context.log(LogLevel::warning,
                  "{}, but the release requires {}; check that it loads, or build it again", built, clauses);
    } else if (!misfit_of(line_before(version))) {
      context.log(LogLevel::warning, "{}, but {} admits older engines; add unity>={} to --requires", built,
                  clauses, version);
    }
  }
}

}  // namespace shoal
