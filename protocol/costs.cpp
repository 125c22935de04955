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

Bytes encode_costs(const Costs& costs) {
  wire::PatchCosts message;
  message.set_total(costs.total);
  for (const auto& [path, cost] : costs.dearest(100)) {
    message.add_paths(path);
    message.add_path_costs(cost);
  }
  return serialize(message);
}

Costs decode_costs(ByteView object) {
  constexpr std::string_view kWhat = "list of a patch's costs";
  const auto message = parse_message<wire::PatchCosts>(object, kWhat);
  column_length(kWhat, message.paths(), message.path_costs());
  Costs costs{message.total()};
  for (int i = 0; i < message.paths_size(); ++i) costs.by_path[message.paths(i)] = message.path_costs(i);
  return costs;
}

}  // namespace shoal
