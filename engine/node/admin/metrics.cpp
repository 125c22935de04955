#include "engine/node/admin/metrics.h"

#include "engine/node/admin/summary.h"
#include "engine/sources/clock.h"
#include "httpd/metrics.h"

namespace shoal::admin {
namespace {

void add_totals(httpd::MetricsPage& out, const NodeStatus& status, const httpd::ServerStats& server) {
  const Traffic& traffic = status.traffic;
  out.family("start_time_seconds", "When the node started.").sample(static_cast<uint64_t>(status.started_at));
  out.family("lan_bytes_total", "Bytes served to clients.").sample(traffic.lan_bytes);
  out.family("uplink_bytes_total", "Bytes fetched from origin URLs.").sample(traffic.uplink_bytes);
  out.family("folder_bytes_total", "Bytes read from origin folders.").sample(traffic.folder_bytes);
  out.family("hits_total", "Requests for an object that was cached.").sample(traffic.hits);
  out.family("misses_total", "Requests for an object that was not cached.").sample(traffic.misses);
  out.family("fetches", "Objects on their way from an origin.").sample(status.fetching);
  out.family("errors_total", "Failures that the dashboard lists.").sample(status.error_count);
  out.family("clients", "Addresses served in the last 30 seconds.")
      .sample(active_clients(status, seconds_since_1970()));
  out.family("connections", "Open HTTP connections.").sample(server.open_connections);
  out.family("refused_connections_total", "Connections over a limit.").sample(server.refused_connections);
  out.family("slow_clients_total", "Connections closed for being too slow.").sample(server.timeouts);
}

void add_disk(httpd::MetricsPage& out, const DiskStatus& disk) {
  out.family("disk_budget_bytes", "The most that the cache may hold.").sample(disk.budget);
  out.family("disk_used_bytes", "What the cache holds.").sample(disk.used);
  out.family("disk_pinned_bytes", "What the cache holds and may not evict.").sample(disk.pinned);
  out.family("disk_free_bytes", "Free space on the cache's disk.").sample(disk.free);
  out.family("disk_full", "1 if the last object could not be kept.").sample(disk.full ? 1 : 0);
  out.family("objects", "Verified objects in the cache.").sample(disk.objects);
  out.family("evicted_objects_total", "Objects dropped to make room.").sample(disk.evicted_objects);
  out.family("checked_objects_total", "Objects that were hashed again.").sample(disk.checked_objects);
  out.family("damaged_objects_total", "Objects that were found damaged.").sample(disk.damaged_objects);
}

void add_titles(httpd::MetricsPage& out, const std::vector<TitleStatus>& titles) {
  const auto for_titles = [&](std::string_view name, std::string_view help, const auto& value) {
    out.family(name, help);
    for (const TitleStatus& title : titles) out.sample(value(title), {{"title", title.name}});
  };
  for_titles("title_cached_bytes", "What the cache holds of a title.",
             [](const TitleStatus& title) { return title.cached_bytes; });
  for_titles("title_lan_bytes_total", "Bytes of a title served to clients.",
             [](const TitleStatus& title) { return title.traffic.lan_bytes; });
  for_titles("title_uplink_bytes_total", "Bytes of a title fetched from origin URLs.",
             [](const TitleStatus& title) { return title.traffic.uplink_bytes; });

  out.family("channel_checked_time_seconds", "When an origin last answered for a channel.");
  for (const TitleStatus& title : titles) {
    for (const ChannelStatus& channel : title.channels)
      out.sample(static_cast<uint64_t>(channel.checked_at),
                 {{"title", title.name}, {"channel", channel.name}});
  }

  const auto for_releases = [&](std::string_view name, std::string_view help,
                                uint64_t ReleaseStatus::*value) {
    out.family(name, help);
    for (const TitleStatus& title : titles) {
      for (const ReleaseStatus& release : title.releases) {
        out.sample(release.*value,
                   {{"title", title.name}, {"channel", release.channel}, {"version", release.version}});
      }
    }
  };
  for_releases("release_bytes", "The size of a release with its patches.", &ReleaseStatus::total_bytes);
  for_releases("release_cached_bytes", "What the cache holds of a release.", &ReleaseStatus::cached_bytes);
}

}  // namespace

httpd::Response metrics_response(const NodeStatus& status, const httpd::ServerStats& server) {
  httpd::MetricsPage out("shoal_node_");
  add_totals(out, status, server);
  add_disk(out, status.disk);
  add_titles(out, status.titles);
  return out.response();
}

}  // namespace shoal::admin
