#include "engine/node/admin/status_json.h"

#include <span>

#include "engine/node/admin/json.h"
#include "engine/node/admin/summary.h"
#include "engine/sources/clock.h"

namespace shoal::admin {
namespace {

constexpr size_t kClientsListed = 100;

template <typename Items, typename Describe>
Json list_of(const Items& items, const Describe& describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

Json describe_traffic(const Traffic& traffic) {
  return {{"uplink_bytes", traffic.uplink_bytes},
          {"folder_bytes", traffic.folder_bytes},
          {"lan_bytes", traffic.lan_bytes},
          {"saved_bytes", traffic.lan_bytes - std::min(traffic.lan_bytes, traffic.uplink_bytes)},
          {"hits", traffic.hits},
          {"misses", traffic.misses}};
}

Json describe_channel(const ChannelStatus& channel, bool for_admin) {
  const std::string error = for_admin ? channel.error : "it cannot be checked; the admin token shows why";
  return {{"name", channel.name},
          {"version", channel.version.empty() ? Json() : Json(channel.version)},
          {"sequence", channel.sequence},
          {"checked_at", channel.checked_at},
          {"error", channel.error.empty() ? Json() : Json(error)}};
}

Json describe_release(const ReleaseStatus& release) {
  return {{"version", release.version},
          {"channel", release.channel},
          {"state", release.is_complete()      ? "complete"
                    : release.preloading       ? "preloading"
                    : release.cached_bytes > 0 ? "partial"
                                               : "absent"},
          {"current", release.current},
          {"pinned", release.pinned},
          {"total_bytes", release.total_bytes},
          {"cached_bytes", release.cached_bytes}};
}

Json describe_title(const TitleStatus& title, bool is_removable, bool for_admin) {
  const auto describe = [&](const ChannelStatus& channel) { return describe_channel(channel, for_admin); };
  return {{"name", title.name},
          {"origins", for_admin ? Json(title.upstreams) : Json()},
          {"pinned", title.pinned},
          {"removable", is_removable},
          {"cached_bytes", title.cached_bytes},
          {"cached_objects", title.cached_objects},
          {"traffic", describe_traffic(title.traffic)},
          {"channels", list_of(title.channels, describe)},
          {"releases", list_of(title.releases, describe_release)}};
}

Json describe_disk(const DiskStatus& disk) {
  return {{"budget", disk.budget},
          {"used", disk.used},
          {"pinned", disk.pinned},
          {"free", disk.free},
          {"full", disk.full},
          {"objects", disk.objects},
          {"evicted_objects", disk.evicted_objects},
          {"checked_objects", disk.checked_objects},
          {"damaged_objects", disk.damaged_objects}};
}

Json describe_client(const ClientStatus& client) {
  return {{"address", client.address},
          {"title", client.title},
          {"bytes", client.bytes},
          {"requests", client.requests},
          {"seen_at", client.seen_at}};
}

Json describe_error(const NodeError& error) {
  return {{"at", error.at}, {"title", error.title}, {"message", error.message}, {"count", error.count}};
}

}  // namespace

std::string format_status(const NodeStatus& status, const Rates& rates,
                          const std::set<std::string>& added_titles, bool for_admin) {
  const int64_t now = seconds_since_1970();
  Json traffic = describe_traffic(status.traffic);
  traffic["uplink_rate"] = rates.uplink.back();
  traffic["lan_rate"] = rates.lan.back();
  const auto latest = std::span(status.clients).first(std::min(status.clients.size(), kClientsListed));
  const Json titles = list_of(status.titles, [&](const TitleStatus& title) {
    return describe_title(title, added_titles.contains(title.name), for_admin);
  });
  return to_text({{"ok", true},
                  {"now", now},
                  {"started_at", status.started_at},
                  {"warnings", warnings(status)},
                  {"traffic", traffic},
                  {"fetching", status.fetching},
                  {"disk", describe_disk(status.disk)},
                  {"titles", titles},
                  {"clients",
                   {{"active", active_clients(status, now)},
                    {"seen", status.clients.size()},
                    {"latest", for_admin ? list_of(latest, describe_client) : Json()}}},
                  {"error_count", status.error_count},
                  {"errors", for_admin ? list_of(status.errors, describe_error) : Json()},
                  {"history", {{"uplink", rates.uplink}, {"lan", rates.lan}}}});
}

}  // namespace shoal::admin
