#include "engine/health/anonymous.h"

#include <algorithm>

#include "engine/sources/url.h"
#include "protocol/path_rules.h"
#include "protocol/text.h"

namespace shoal {
namespace {

// An address or a local name may be the player's own. Loopback is the same for everyone.
bool may_be_personal(std::string_view host_and_port) {
  const std::string_view host = host_and_port.substr(0, host_and_port.find(':'));
  const size_t last_dot = host.rfind('.');
  if (host == "localhost" || host.starts_with("127.")) return false;
  if (host.starts_with('[') || last_dot == host.npos) return true;
  constexpr std::array<std::string_view, 6> kLocalEndings{"local", "lan",      "home",
                                                          "arpa",  "internal", "localdomain"};
  const std::string_view ending = host.substr(last_dot + 1);
  return ending.find_first_not_of("0123456789") == ending.npos ||
         std::ranges::count(kLocalEndings, ending) > 0;
}

std::string name_of(const std::string& location) {
  const std::optional<Url> url = Url::parse(location);
  if (!url) return "folder";
  return may_be_personal(url->host) || url->host.size() > HealthReport::kHostSize ? "private" : url->host;
}

}  // namespace

std::vector<HealthReport::Mirror> anonymous_mirrors(
    const std::map<std::string, uint64_t>& bytes_by_location) {
  std::map<std::string, uint64_t> bytes_by_name;
  for (const auto& [location, bytes] : bytes_by_location) {
    if (bytes > 0) bytes_by_name[name_of(location)] += bytes;
  }
  std::vector<HealthReport::Mirror> mirrors;
  mirrors.reserve(bytes_by_name.size());
  for (const auto& [name, bytes] : bytes_by_name) mirrors.push_back({name, bytes});
  std::ranges::stable_sort(mirrors, std::greater(), &HealthReport::Mirror::bytes);
  mirrors.resize(std::min(mirrors.size(), HealthReport::kMostMirrors));
  return mirrors;
}

std::vector<std::string> anonymous_files(std::span<const std::string> paths) {
  constexpr std::string_view kCut = "...";
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (files.size() == HealthReport::kMostFiles) break;
    // A host may pass a path of its own disk by mistake, and on Windows that starts with no slash.
    if (!is_safe_path(path) || path.find_first_of(":\\") != path.npos) continue;
    std::string file = printable(path);
    if (file.size() > HealthReport::kFileSize) {
      file.erase(0, file.size() - HealthReport::kFileSize + kCut.size());
      while (!is_utf8(file)) file.erase(0, 1);
      file.insert(0, kCut);
    }
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace shoal
