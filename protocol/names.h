// The rules for names that people choose. All functions are pure.
#pragma once

#include <string>
#include <string_view>

namespace shoal {

inline constexpr std::string_view kDefaultChannel = "stable";

// A title, version or key of metadata: 1 to 128 bytes of printable UTF-8.
bool is_label(std::string_view text);
// Throws `usage` otherwise. `what` is a noun, such as "version".
void check_label(std::string_view text, std::string_view what);

// A channel's name is a file's name on every disk and in every URL.
bool is_channel_name(std::string_view name);
// `typed` in lower case. Throws `usage` if that is no channel's name.
std::string to_channel_name(std::string_view typed);

// Throws `usage` unless `url` is an http(s) URL that is fit to publish: no password and no query.
void check_public_url(std::string_view url);

// `typed` as an announce URL: a bare http://host:port gets /announce. Throws `usage` unless it is an
// http(s) or udp URL with no password.
std::string to_tracker_url(std::string_view typed);

}  // namespace shoal
