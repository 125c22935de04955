#include "tracker/fleet/fleet_json.h"

#include <nlohmann/json.hpp>

namespace shoal::tracker {
namespace {

using Json = nlohmann::json;

bool is_empty(const Tally& tally) {
  return tally.counts == Tally().counts;
}

Json with_tally(Json row, const Tally& tally) {
  for (size_t event = 0; event < kEvents; ++event) {
    Json errors = Json::object();
    for (size_t error = 1; error < kErrorNames.size(); ++error) {
      if (tally.counts[event][error] > 0)
        errors[std::string(kErrorNames[error])] = tally.counts[event][error];
    }
    row[std::string(kHealthEventNames[event])] = {
        {"reports", tally.reports(event)}, {"failures", tally.failures(event)}, {"errors", errors}};
  }
  for (size_t source = 0; source < kByteSourceNames.size(); ++source)
    row["bytes"][std::string(kByteSourceNames[source])] = tally.bytes[source];
  return row;
}

}  // namespace

std::string format_fleet(const FleetFigures& figures) {
  std::map<std::string, Json> titles;
  const auto add = [&](const std::string& title, const char* list, Json row) {
    const Json none = Json::array();
    const Json empty{
        {"name", title}, {"releases", none}, {"devices", none}, {"mirrors", none}, {"files", none}};
    titles.try_emplace(title, empty).first->second[list].push_back(std::move(row));
  };
  for (const auto& [labels, total, recent] : figures.releases) {
    if (!is_empty(recent)) add(labels[0], "releases", with_tally({{"version", labels[1]}}, recent));
  }
  for (const auto& [labels, total, recent] : figures.devices) {
    if (!is_empty(recent))
      add(labels[0], "devices", with_tally({{"platform", labels[1]}, {"network", labels[2]}}, recent));
  }
  for (const auto& [labels, total, recent] : figures.mirrors) {
    if (recent > 0) add(labels[0], "mirrors", {{"host", labels[1]}, {"bytes", recent}});
  }
  for (const auto& [labels, total, recent] : figures.files) {
    if (recent > 0)
      add(labels[0], "files", {{"version", labels[1]}, {"path", labels[2]}, {"failures", recent}});
  }

  Json list = Json::array();
  for (auto& [name, title] : titles) list.push_back(std::move(title));
  return Json{{"ok", true}, {"titles", list}}.dump() + "\n";
}

}  // namespace shoal::tracker
