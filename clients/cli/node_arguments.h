// The command lines of `shoal node` and of the commands below it, as they were typed.
#pragma once

#include <memory>

#include "clients/cli/command_line.h"

namespace shoal::cli {

// One title, from flags or from a [[title]] section.
struct TitleArguments {
  std::string file;
  std::vector<std::string> origins;
  std::vector<std::string> channels;
  bool pin = false;
  bool no_preload = false;
  NetworkArguments network;
};

struct NodeArguments {
  std::string config;
  std::string cache;
  std::string token_file;

  // Running a node.
  std::string listen;
  std::string disk_budget;
  std::string scrub_rate;
  double check_seconds = 0;
  bool no_discovery = false;
  TitleArguments title;
  PeerArguments peers{.reach = ""};  // so that node.toml decides unless --peers is given

  // Acting on one.
  std::string url;
  std::string title_name;
  std::string channel;
  std::string version;
};

// --origin, --channel, --pin and --no-preload.
void declare_title_options(Command& command, TitleArguments& to);

// `shoal node status` and its kin. Their actions keep `typed` alive.
void declare_node_admin_commands(CommandLine& line, const std::shared_ptr<NodeArguments>& typed);

void declare_export_command(CommandLine& line, Arguments& to);

}  // namespace shoal::cli
