#include "protocol/costs.h"

#include "protocol/patch.pb.h"
#include "protocol/wire.h"

namespace shoal {

std::vector<std::pair<std::string, uint64_t>> Costs::dearest(size_t count) const {
  std::vector<std::pair<std::string, uint64_t>> paths(by_path.begin(), by_path.end());
  std::stable_sort(paths.begin(), paths.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  paths.resize(std::min(count, paths.size()));
  return paths;
}

std::vector<std::pair<std::string, container::Trouble>> Costs::most_troubled(size_t count) const {
  std::vector<std::pair<std::string, container::Trouble>> paths(troubles.begin(), troubles.end());
  const auto cost_of = [&](const auto& path) {
    return by_path.contains(path.first) ? by_path.at(path.first) : 0;
  };
  std::stable_sort(paths.begin(), paths.end(),
                   [&](const auto& a, const auto& b) { return cost_of(a) > cost_of(b); });
  paths.resize(std::min(count, paths.size()));
  return paths;
}

Bytes encode_costs(const Costs& costs) {
  wire::PatchCosts message;
  message.set_total(costs.total);
  for (const auto& [path, cost] : costs.dearest(100)) {
    message.add_paths(path);
    message.add_path_costs(cost);
  }
  for (const auto& [path, trouble] : costs.most_troubled(100)) {
    message.add_troubled_paths(path);
    message.add_troubles(static_cast<uint32_t>(trouble));
  }
  return serialize(message);
}

Costs decode_costs(ByteView object) {
  constexpr std::string_view kWhat = "list of a patch's costs";
  const auto message = parse_message<wire::PatchCosts>(object, kWhat);
  column_length(kWhat, message.paths(), message.path_costs());
  Costs costs{message.total()};
  for (int i = 0; i < message.paths_size(); ++i) costs.by_path[message.paths(i)] = message.path_costs(i);
  column_length(kWhat, message.troubled_paths(), message.troubles());
  for (int i = 0; i < message.troubles_size(); ++i) {
    if (message.troubles(i) < container::kTroubleCount)
      costs.troubles[message.troubled_paths(i)] = static_cast<container::Trouble>(message.troubles(i));
  }
  return costs;
}

}  // namespace shoal
