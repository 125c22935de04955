#include "protocol/names.h"

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/path_rules.h"
#include "protocol/text.h"

namespace shoal {

bool is_label(std::string_view text) {
  return !text.empty() && text.size() <= limits::kNameSize && printable(text) == text;
}

void check_label(std::string_view text, std::string_view what) {
  if (is_label(text)) return;
  fail(ErrorCode::usage, "'{}' cannot be a {}; use 1 to {} bytes of printable text",
       printable(text.substr(0, limits::kNameSize)), what, limits::kNameSize);
}

bool is_channel_name(std::string_view name) {
  constexpr std::string_view kPunctuation = "._-";
  return is_label(name) && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == name.npos &&
         kPunctuation.find(name.front()) == name.npos && is_windows_name(name);
}

std::string to_channel_name(std::string_view typed) {
  std::string name = fold_case(printable(typed));
  if (!is_channel_name(name)) {
    fail(ErrorCode::usage,
         "'{}' cannot be a channel; use letters, digits, '.', '_' and '-', as in win64-beta", name);
  }
  return name;
}

void check_public_url(std::string_view url) {
  const std::string folded = fold_case(printable(url));
  const size_t host = folded.starts_with("http://") ? 7 : folded.starts_with("https://") ? 8 : url.size();
  const std::string_view authority = url.substr(host, url.find('/', host) - host);
  if (url.find_first_of("?#") != url.npos || authority.find('@') != url.npos) {
    fail(ErrorCode::usage,
         "a URL that is published must hold no query or password; players pass those themselves");
  }
  if (authority.empty() || url.size() > limits::kUrlSize || printable(url) != url) {
    fail(ErrorCode::usage, "'{}' is not a URL; write it like https://cdn.example.com/game", printable(url));
  }
}

std::string to_tracker_url(std::string_view typed) {
  const size_t separator = std::min(typed.find("://"), typed.size());
  const std::string scheme = fold_case(printable(typed.substr(0, separator)));
  const std::string_view rest = typed.substr(std::min(separator + 3, typed.size()));
  const std::string_view authority = rest.substr(0, rest.find('/'));
  if (authority.find('@') != rest.npos)
    fail(ErrorCode::usage, "a tracker's URL must hold no password; leave it out");
  if ((scheme != "http" && scheme != "https" && scheme != "udp") || authority.empty() ||
      typed.size() + 16 > limits::kUrlSize || printable(typed) != typed || typed.find(' ') != typed.npos) {
    fail(ErrorCode::usage,
         "'{}' is not a tracker; write it like http://tracker.example.com/announce or "
         "udp://tracker.example.com:6969",
         printable(typed.substr(0, 200)));
  }
  const bool is_bare = rest.size() <= authority.size() + 1;
  return fmt::format("{}://{}{}", scheme, is_bare ? authority : rest, is_bare ? "/announce" : "");
}

}  // namespace shoal
