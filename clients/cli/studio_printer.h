// What the studio's commands print.
#pragma once

#include "clients/cli/arguments.h"
#include "engine/publish/publisher.h"
#include "engine/publish/torrents.h"

namespace shoal::cli {

std::string format_publish(const Arguments& arguments, const PublishReport& report);
std::string format_channel(const Arguments& arguments, const std::string& name, const Channel& channel);
std::string format_releases(const Arguments& arguments, std::span<const ChannelListing> listings);
std::string format_torrent(const Arguments& arguments, const TorrentFile& torrent);
std::string format_diff(const Arguments& arguments, const UpdateCosts& costs);
std::string format_title(const Arguments& arguments, const std::string& title_file);

}  // namespace shoal::cli
