// Standard output: each command's result, as text for people or as one line of JSON. docs/cli.md lists the
// fields.
#pragma once

#include "clients/cli/arguments.h"
#include "engine/publish/publisher.h"
#include "engine/publish/torrents.h"
#include "engine/sync/client.h"

namespace shoal::cli {

// Each returns all that the command prints.
std::string format_keygen(const Arguments& arguments, const std::string& public_file);
std::string format_publish(const Arguments& arguments, const PublishReport& report);
std::string format_channel(const Arguments& arguments, const std::string& name, const Channel& channel);
std::string format_torrent(const Arguments& arguments, const TorrentFile& torrent);
std::string format_diff(const Arguments& arguments, const UpdateCosts& costs);
std::string format_title(const Arguments& arguments, const std::string& title_file);
std::string format_sync(const Arguments& arguments, const SyncReport& report);
std::string format_seeded(const Arguments& arguments, uint64_t bytes_uploaded);
std::string format_verify(const Arguments& arguments, const VerifyReport& report);
std::string format_status(const Arguments& arguments, const Status& status);
std::string format_unpin(const Arguments& arguments, bool was_pinned);
// For a command with nothing else to tell, or one that failed. Empty without --json.
std::string format_exit(const Arguments& arguments, int exit_code, const std::string& error);

// For a command that goes on running afterwards.
void print_now(std::string_view text);
void print_listening(const std::string& url);

}  // namespace shoal::cli
