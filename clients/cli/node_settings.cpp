#include "clients/cli/node_settings.h"

#include "clients/cli/network_arguments.h"
#include "clients/cli/typed_file.h"
#include "engine/node/admin/token.h"
#include "protocol/settings_file.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

constexpr std::array<std::string_view, 13> kNodeKeys{
    "listen",    "cache", "disk_budget", "uplink_limit", "check_interval", "scrub_rate",  "token_file",
    "discovery", "peers", "peer_listen", "trackers",     "lan_ranges",     "upload_limit"};
constexpr std::array<std::string_view, 8> kTitleKeys{"file", "origins", "channels",     "preload",
                                                     "pin",  "headers", "auth_command", "ca_file"};
constexpr int64_t kLongestCheckSeconds = 24 * 60 * 60;

// A handful of bytes is a unit that was left out.
uint64_t parse_amount(const std::string& text) {
  const uint64_t bytes = parse_size(text);
  if (bytes > 0 && bytes < 10'000)
    fail(ErrorCode::usage, "'{}' is only {} bytes; add a unit, as in 20MB or 500GB", text, bytes);
  return bytes;
}

// Runs `action`, and tells in any error where the value came from.
using Blame = std::function<void(const char* key, const std::function<void()>& action)>;

TitleOptions title_options(Context& context, const TitleArguments& typed, const Blame& blame) {
  TitleOptions title{.upstreams = typed.origins,
                     .preload = !typed.no_preload,
                     .pinned = typed.pin,
                     .network = network_options(typed.network)};
  blame("file", [&] { title.title_file = read_typed_file(typed.file, parse_title_file); });
  blame("channels", [&] {
    if (!typed.channels.empty()) title.channels.clear();
    for (const std::string& channel : typed.channels) title.channels.push_back(to_channel_name(channel));
  });
  // Opening a source checks it and asks it nothing.
  blame("origins", [&] {
    if (!title.upstreams.empty()) {
      open_source(context, title.upstreams, {});
    } else if (title.title_file.urls.empty()) {
      fail(ErrorCode::usage, "{} names no URL; give the title an origin: a URL or a repository folder",
           typed.file);
    }
  });
  blame("headers", [&] { open_source(context, std::array{std::string(".")}, title.network); });
  return title;
}

// Paths in it start from its own folder, so that it works wherever the node is started.
class ConfigFile {
 public:
  ConfigFile(const std::string& path, std::string_view text)
      : folder_(to_path(path).parent_path()), file_(text, kNodeKeys, {"title", kTitleKeys}) {}

  NodeFiles files() const { return {path_at(file_, "cache"), path_at(file_, "token_file")}; }

  NodeServerOptions options(Context& context) const {
    NodeServerOptions options{.node = {.listen = file_.text("listen").value_or("")},
                              .discovery = file_.flag("discovery").value_or(true)};
    NodeOptions& node = options.node;
    read_amount("disk_budget", node.disk_budget);
    read_amount("uplink_limit", node.uplink_bytes_per_second);
    read_amount("scrub_rate", node.scrub_bytes_per_second);
    if (const std::optional<int64_t> seconds = file_.number("check_interval")) {
      file_.blame("check_interval", [&] {
        if (*seconds < 1 || *seconds > kLongestCheckSeconds)
          fail(ErrorCode::usage, "'check_interval' takes 1 to {} seconds", kLongestCheckSeconds);
      });
      node.check_interval = std::chrono::seconds(*seconds);
    }
    for (const SettingsFile& section : file_.sections()) {
      node.titles.push_back(
          title_options(context, title_at(section),
                        [&](const char* key, const auto& action) { section.blame(key, action); }));
    }
    return options;
  }

  PeerArguments peers() const {
    PeerArguments peers{.reach = fold_case(file_.text("peers").value_or("off")),
                        .listen = file_.text("peer_listen").value_or(""),
                        .trackers = file_.list("trackers"),
                        .lan_ranges = file_.list("lan_ranges"),
                        .upload_limit = file_.text("upload_limit").value_or("")};
    file_.blame("peers", [&] {
      if (peers.reach != "off" && peers.reach != "lan" && peers.reach != "internet")
        fail(ErrorCode::usage, R"('peers' takes "off", "lan" or "internet")");
    });
    if (!peers.upload_limit.empty()) file_.blame("upload_limit", [&] { parse_amount(peers.upload_limit); });
    return peers;
  }

 private:
  std::string from_folder(const std::string& path) const {
    return path.empty() ? path : to_utf8(folder_ / to_path(path));
  }

  std::string path_at(const SettingsFile& table, const char* key) const {
    return from_folder(table.text(key).value_or(""));
  }

  void read_amount(const char* key, uint64_t& amount) const {
    if (const auto text = file_.text(key)) amount = file_.blame(key, [&] { return parse_amount(*text); });
  }

  TitleArguments title_at(const SettingsFile& section) const {
    TitleArguments title{.file = path_at(section, "file"),
                         .origins = section.list("origins"),
                         .channels = section.list("channels"),
                         .pin = section.flag("pin").value_or(false),
                         .no_preload = !section.flag("preload").value_or(true),
                         .network = {.headers = section.list("headers"),
                                     .auth_command = section.text("auth_command").value_or(""),
                                     .ca_file = path_at(section, "ca_file")}};
    section.blame("file", [&] {
      if (title.file.empty())
        fail(ErrorCode::usage, "this title needs its title file; add a line like file = \"game.title\"");
    });
    for (std::string& origin : title.origins) {
      if (!is_url(origin)) origin = from_folder(origin);
    }
    return title;
  }

  Path folder_;
  SettingsFile file_;
};

void override_amount(const char* flag, const std::string& text, uint64_t& amount) {
  if (text.empty()) return;
  if (const auto error = catch_error(ErrorCode::usage, [&] { amount = parse_amount(text); }))
    fail(ErrorCode::usage, "{}: {}", flag, error->what());
}

void add_title_of_flags(Context& context, const TitleArguments& title, NodeOptions& node) {
  const NetworkArguments& network = title.network;
  if (!title.file.empty()) {
    node.titles.push_back(title_options(context, title, [](const char*, const auto& action) { action(); }));
  } else if (!title.origins.empty() || !title.channels.empty() || title.pin || title.no_preload ||
             !network.headers.empty() || !network.auth_command.empty() || !network.ca_file.empty()) {
    fail(ErrorCode::usage, "these options describe a title; give its title file or public key with --trust");
  }
}

NodeFiles override_files(NodeFiles files, const NodeArguments& typed) {
  if (!typed.cache.empty()) files.cache = typed.cache;
  if (!typed.token_file.empty()) files.token_file = typed.token_file;
  return files;
}

PeerArguments override_peers(const PeerArguments& file, PeerArguments typed) {
  if (typed.reach.empty()) typed.reach = file.reach;
  if (typed.listen.empty()) typed.listen = file.listen;
  if (typed.trackers.empty()) typed.trackers = file.trackers;
  if (typed.lan_ranges.empty()) typed.lan_ranges = file.lan_ranges;
  if (typed.upload_limit.empty()) typed.upload_limit = file.upload_limit;
  return typed;
}

// An admin who narrows either address to one interface means the node to be there alone.
void share_interface(NodeServerOptions& options, PeerArguments& peers) {
  const std::string host = options.node.listen.substr(0, options.node.listen.rfind(':'));
  if (host == "0.0.0.0" || host == "[::]") {
    if (!peers.listen.starts_with(':')) options.discovery_address = peers.listen;
  } else if (peers.listen.empty()) {
    peers.listen = (host == "localhost" ? "127.0.0.1" : host) + ":0";
  }
}

}  // namespace

NodeSettings read_node_settings(Context& context, const NodeArguments& typed) {
  NodeServerOptions options;
  PeerArguments peers;
  NodeFiles files;
  if (!typed.config.empty()) {
    read_typed_file(typed.config, [&](std::string_view text) {
      const ConfigFile config(typed.config, text);
      files = config.files();
      options = config.options(context);
      peers = config.peers();
    });
  }
  files = override_files(files, typed);
  NodeOptions& node = options.node;
  if (!typed.listen.empty()) node.listen = typed.listen;
  if (files.cache.empty())
    fail(ErrorCode::usage, "name a folder for the cache with --cache, or with `cache` in node.toml");
  if (node.listen.empty())
    fail(ErrorCode::usage,
         "name an address with --listen, or with `listen` in node.toml; most use 0.0.0.0:7462");
  node.cache = to_path(files.cache);
  if (!files.token_file.empty()) options.token = read_typed_file(files.token_file, admin::parse_token);

  override_amount("--disk-budget", typed.disk_budget, node.disk_budget);
  override_amount("--limit", typed.title.network.limit, node.uplink_bytes_per_second);
  override_amount("--scrub-rate", typed.scrub_rate, node.scrub_bytes_per_second);
  if (typed.check_seconds > 0)
    node.check_interval = std::chrono::milliseconds(static_cast<int64_t>(typed.check_seconds * 1000));
  if (typed.no_discovery) options.discovery = false;
  add_title_of_flags(context, typed.title, node);
  peers = override_peers(peers, typed.peers);
  share_interface(options, peers);
  return {std::move(options), std::move(peers)};
}

NodeFiles node_files(const NodeArguments& typed) {
  const auto read = [&](std::string_view text) { return ConfigFile(typed.config, text).files(); };
  return override_files(typed.config.empty() ? NodeFiles{} : read_typed_file(typed.config, read), typed);
}

}  // namespace shoal::cli
