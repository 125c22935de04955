// `shoal tracker`. It joins the tracker, which reads no disk, to the repositories that feed its allow-list.
#include <utility>

#include "clients/cli/commands.h"
#include "clients/cli/printer.h"
#include "engine/health/recent_versions.h"
#include "engine/publish/torrents.h"
#include "engine/runtime/parallel.h"
#include "store/files.h"
#include "tracker/service.h"

namespace shoal::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kRefreshInterval = 2s;
constexpr auto kTick = 20ms;

httpd::Address to_viewer(const std::string& typed) {
  httpd::Endpoint viewer;
  const bool needs_brackets = typed.find(':') != typed.npos && !typed.starts_with('[');
  const auto parse = [&] {
    viewer = httpd::parse_listen_address(needs_brackets ? "[" + typed + "]:0" : typed + ":0");
  };
  if (typed.find('/') != typed.npos || catch_error(ErrorCode::usage, parse))
    fail(ErrorCode::usage, "'{}' cannot be a viewer; give one address, such as 203.0.113.7, or 'anyone'",
         printable(typed));
  return viewer.address;
}

struct TrackerArguments {
  std::vector<std::string> repositories;
  std::vector<std::string> viewers;
  double interval = static_cast<double>(tracker::Settings().interval.count());
  double most_peers = tracker::Settings().most_peers;
  double peers_per_address = tracker::Settings().peers_per_address;
  double requests_per_second = tracker::Settings().requests_per_second;
  double reports_per_second = tracker::Settings().reports_per_second;

  tracker::Settings settings() const {
    tracker::Settings chosen{.interval = std::chrono::seconds(static_cast<int64_t>(interval)),
                             .most_peers = static_cast<uint32_t>(most_peers),
                             .peers_per_address = static_cast<uint32_t>(peers_per_address),
                             .requests_per_second = static_cast<uint32_t>(requests_per_second),
                             .reports_per_second = static_cast<uint32_t>(reports_per_second)};
    for (const std::string& viewer : viewers) {
      if (fold_case(printable(viewer)) == "anyone") {
        chosen.anyone_may_view = true;
      } else {
        chosen.viewers.push_back(to_viewer(viewer));
      }
    }
    return chosen;
  }
};

class AllowList {
 public:
  // Throws if a repository cannot be read, so that a mistyped path shows at once.
  AllowList(Context& context, const std::vector<std::string>& repositories, tracker::Service& service)
      : context_(context), service_(service) {
    for (const std::string& repository : repositories)
      read(feeds_.emplace_back(Feed{repository_address(repository, {})}));
    apply();
  }

  void keep_fresh() {
    while (!feeds_.empty()) {
      for (auto waited = 0ms; waited < kRefreshInterval; waited += kTick) {
        if (context_.cancel_requested) return;
        std::this_thread::sleep_for(kTick);
      }
      for (Feed& feed : feeds_) refresh(feed);
      apply();
    }
  }

 private:
  struct Feed {
    RepositoryAddress repository;
    std::vector<InfoHash> torrents;
    RecentVersions releases;
    bool is_failing = false;
  };

  void read(Feed& feed) {
    feed.releases = list_recent_versions(context_, feed.repository);
    feed.torrents = list_info_hashes(context_, feed.repository);
  }

  void refresh(Feed& feed) {
    try {
      read(feed);
      feed.is_failing = false;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::cancelled || std::exchange(feed.is_failing, true)) return;
      context_.log(LogLevel::warning, "keeping the last list of torrents from {}: {}",
                   feed.repository.location, error.what());
    }
  }

  void apply() {
    if (feeds_.empty()) return;
    std::vector<InfoHash> all;
    tracker::VersionsByTitle versions;
    for (const Feed& feed : feeds_) {
      all.insert(all.end(), feed.torrents.begin(), feed.torrents.end());
      versions[feed.releases.title].insert(feed.releases.versions.begin(), feed.releases.versions.end());
    }
    service_.allow_only(std::move(all), std::move(versions));
  }

  Context& context_;
  tracker::Service& service_;
  std::vector<Feed> feeds_;
};

Outcome run_tracker(Context& context, const Arguments& arguments, const TrackerArguments& own) {
  tracker::Service service(arguments.listen, own.settings());
  AllowList allow_list(context, own.repositories, service);
  std::atomic<bool>& stop = context.cancel_requested;
  std::vector<std::function<void()>> jobs{[&] { allow_list.keep_fresh(); },
                                          [&] { service.expire_peers(stop); }};
  jobs.insert(jobs.end(), context.threads, [&] { service.serve_http(stop); });
  jobs.insert(jobs.end(), context.threads, [&] { service.serve_udp(stop); });

  print_listening(service.url());
  run_until_stopped(stop, jobs);
  return {format_exit(arguments, 0, "")};
}

}  // namespace

void declare_tracker_commands(CommandLine& line, Arguments& arguments) {
  const auto own = std::make_shared<TrackerArguments>();
  line.add("tracker", "Help peers find each other, and gather the fleet's health",
           "--listen '[::]:6969'\n--listen 0.0.0.0:6969 --allow repo/",
           [own](Context& context, const Arguments& parsed) { return run_tracker(context, parsed, *own); })
      .required("--listen", arguments.listen, "host:port, for both HTTP and UDP; port 0 takes a free one")
      .repeated("--allow", own->repositories, "Serve only this repository's title; may be repeated")
      .repeated("--viewer", own->viewers,
                "A public address that may read the fleet's figures, or 'anyone'; may be repeated")
      .number("--interval", own->interval, 1, tracker::kLongestInterval.count(),
              "Seconds between a client's announces")
      .number("--max-peers", own->most_peers, 2, 1e9, "The most peers to remember")
      .number("--address-peers", own->peers_per_address, 1, 1e9, "The most peers to remember of one address")
      .number("--address-rate", own->requests_per_second, 1, 1e8,
              "The most requests a second from one address")
      .number("--report-rate", own->reports_per_second, 1, 1e8, "The same for health reports");
}

}  // namespace shoal::cli
