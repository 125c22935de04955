// The command line as it was typed.
#pragma once

#include <string>
#include <vector>

#include "clients/cli/bucket_arguments.h"
#include "clients/cli/health_arguments.h"
#include "clients/cli/key_arguments.h"
#include "clients/cli/seal_arguments.h"

namespace shoal::cli {

struct NetworkArguments {
  std::vector<std::string> headers;
  std::string auth_command;
  std::string ca_file;
  std::string limit;
  double stall_seconds = 0;
};

struct PeerArguments {
  std::string reach = "off";
  std::string listen;
  std::vector<std::string> trackers;
  std::vector<std::string> lan_ranges;
  std::string upload_limit;
  std::string upload_per_month;
  bool metered = false;
  bool map_ports = false;
};

struct Arguments {
  std::string command;
  bool json = false;
  bool verbose = false;
  unsigned threads = 0;

  std::string folder;
  std::string repository;
  std::string version;
  std::string channel;

  // Publishing.
  KeyArguments signing;
  BucketArguments bucket;
  SealArguments seal;
  std::string config;
  std::string title;
  std::string effort = "default";
  std::string from_channel;
  std::string from_version;
  std::vector<std::string> meta;
  std::vector<std::string> urls;
  std::vector<std::string> requirements;
  std::string rollout;
  std::string replaces;
  std::string min_version;
  bool no_patch = false;
  std::string peer_switch;
  std::string listen;

  // Sharing.
  PeerArguments peers;
  std::vector<std::string> folders;
  double linger_seconds = 0;
  double refresh_seconds = 300;

  // Installing.
  std::string source;
  std::string trust;
  std::vector<std::string> mirrors;
  std::vector<std::string> reuse;
  std::string node;
  NetworkArguments network;
  HealthArguments health;
  std::vector<std::string> groups;
  std::vector<std::string> added_groups;
  std::vector<std::string> dropped_groups;
  std::vector<std::string> host;
  std::vector<std::string> bases;
  std::string device_id;
  std::string max_download;
  std::string retain;
  std::string prefer;
  std::vector<std::string> paths;  // within a release
  std::string path;
  bool required_only = false;
  bool fetch = false;
  bool hash_all = false;
  double confirm_seconds = 60;
  bool dry_run = false;
  bool stage = false;
  bool discard_changes = false;
  std::vector<std::string> game_command;
};

}  // namespace shoal::cli
