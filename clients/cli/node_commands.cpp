#include <iostream>

#include "clients/cli/commands.h"
#include "clients/cli/network_arguments.h"
#include "clients/cli/node_settings.h"
#include "clients/cli/peer_arguments.h"
#include "clients/cli/printer.h"
#include "engine/node/admin/admin_folder.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

Outcome run_node(Context& context, const Arguments& arguments, const NodeArguments& typed) {
  NodeSettings settings = read_node_settings(context, typed);
  NodeServerOptions& options = settings.server;
  const std::unique_ptr<Swarm> swarm = open_swarm(context, settings.peers);
  options.node.swarm = swarm.get();
  if (swarm) swarm->address();  // so that a busy port is reported before the node seems ready
  serve_node(context, options, [&](const std::string& url) {
    print_listening(url);
    if (swarm) print_seeding(*swarm);
    if (!options.token.empty()) return;
    std::cerr << fmt::format("That is the dashboard too. Its admin token is in {}\n",
                             printable(to_utf8(admin::token_path(options.node.cache))));
  });
  return {swarm ? format_seeded(arguments, swarm->bytes_uploaded()) : format_exit(arguments, 0, "")};
}

}  // namespace

void declare_title_options(Command& command, TitleArguments& to) {
  command
      .repeated("--origin", to.origins,
                "A URL or folder of the repository; may be repeated (default: the title file's URLs)")
      .repeated("--channel", to.channels, "A channel to preload; may be repeated (default: stable)")
      .flag("--pin", to.pin, "Never evict what those channels offer")
      .flag("--no-preload", to.no_preload, "Fetch nothing until a player asks for it");
}

void declare_node_commands(CommandLine& line, Arguments& arguments) {
  const auto typed = std::make_shared<NodeArguments>();
  Command node = line.add(
      "node", "Run a LAN cache node, or act on one",
      "--origin https://cdn.example.com/game --trust studio.key.pub --cache cache/ --listen 0.0.0.0:7462\n"
      "--trust game.title --cache cache/ --listen 0.0.0.0:7462 --disk-budget 500GB --peers lan\n"
      "--config node.toml\n"
      "status --config node.toml",
      [typed](Context& context, const Arguments& arguments) { return run_node(context, arguments, *typed); });
  node.text("--config", typed->config, "Settings for many titles; flags override them")
      .text("--cache", typed->cache, "A folder for the node alone")
      .text("--listen", typed->listen,
            "host:port; DNS discovery needs port 7462, and port 0 takes a free one")
      .text("--trust", typed->title.file, "A title file, or the studio's public key");
  declare_title_options(node, typed->title);
  declare_network_options(node, typed->title.network);
  node.reword("--limit", "Preloading keeps the uplink below this, such as 20MB/s; players are never slowed")
      .text("--disk-budget", typed->disk_budget,
            "The most to cache, such as 500GB (default: 90% of the room)")
      .text("--scrub-rate", typed->scrub_rate,
            "How fast to hash the cache again; 0 is never (default: 8MB/s)")
      .number("--check-interval", typed->check_seconds, 0.05, 86400,
              "Seconds between looks at each channel (default: 60)")
      .text("--token-file", typed->token_file,
            "Holds the admin token (default: one made in the cache folder)")
      .flag("--no-discovery", typed->no_discovery, "Answer no multicast query for a node");
  declare_peer_options(node, typed->peers);
  node.reword("--peer-listen", "host:port for peers (default: the host of --listen, and a free port)");
  declare_node_admin_commands(line, typed);
  declare_export_command(line, arguments);
}

}  // namespace shoal::cli
