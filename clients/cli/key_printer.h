// What the commands for keys print, as in printer.h. docs/keys.md lists the fields.
#pragma once

#include "clients/cli/arguments.h"
#include "engine/keys/rotation.h"

namespace shoal::cli {

std::string format_new_key(const Arguments& arguments, const std::string& public_file, const PublicKey& key,
                           bool is_encrypted);
std::string format_keys(const Arguments& arguments, const KeyReport& report);
std::string format_request(const Arguments& arguments, const KeyRequest& request);
std::string format_refreshed(const Arguments& arguments, const std::map<std::string, Channel>& channels);

}  // namespace shoal::cli
