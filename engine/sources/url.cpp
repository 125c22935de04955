#include "engine/sources/url.h"

#include <algorithm>
#include <charconv>

#include "engine/sources/open_source.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

struct Pieces {
  std::string_view scheme, user_info, host, path, query;
};

Pieces split(std::string_view url) {
  const auto take = [&url](size_t size) {
    const std::string_view taken = url.substr(0, size);
    url.remove_prefix(taken.size());
    return taken;
  };
  Pieces pieces;
  url = url.substr(0, url.find('#'));
  pieces.scheme = take(url.find("://"));
  take(3);
  pieces.host = take(url.find_first_of("/?"));
  if (const size_t at = pieces.host.rfind('@'); at != kNowhere) {
    pieces.user_info = pieces.host.substr(0, at);
    pieces.host.remove_prefix(at + 1);
  }
  pieces.path = take(url.find('?'));
  take(1);
  pieces.query = url;
  return pieces;
}

bool is_hex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdefABCDEF") == kNowhere;
}

// Escapes what cannot be sent as it is, and keeps the escapes that are there already.
std::string escaped(std::string_view text, std::string_view also = {}) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const auto byte = static_cast<uint8_t>(letter);
    const bool stray_percent = letter == '%' && (at + 2 >= text.size() || !is_hex(text.substr(at + 1, 2)));
    if (byte <= ' ' || byte >= 0x7f || stray_percent || also.find(letter) != kNowhere ||
        std::string_view("\"#<>\\^`{|}").find(letter) != kNowhere) {
      result += fmt::format("%{:02X}", byte);
    } else {
      result += letter;
    }
  }
  return result;
}

bool is_host(std::string_view host) {
  const bool bracketed = host.starts_with('[');
  const size_t name_end = bracketed ? host.find(']') + 1 : std::min(host.find(':'), host.size());
  const auto is_forbidden = [](char letter) {
    return static_cast<uint8_t>(letter) <= ' ' ||
           std::string_view("\"<>\\^`{|}\x7f").find(letter) != kNowhere;
  };
  if (name_end == 0 || std::ranges::any_of(host, is_forbidden)) return false;
  if (name_end == host.size()) return true;
  uint16_t port = 0;
  const char* const end = host.data() + host.size();
  const auto read = std::from_chars(host.data() + name_end + 1, end, port);
  return host[name_end] == ':' && read.ptr == end && port != 0;
}

}  // namespace

std::string to_path_segment(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  std::string segment;
  for (const char letter : text) {
    const bool is_plain = kPlain.find(letter) != kNowhere && !(letter == '.' && segment.empty());
    segment += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<uint8_t>(letter));
  }
  return segment;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text.size(), ' ');
  std::ranges::transform(text, lower.begin(), [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  });
  return lower;
}

bool is_url(std::string_view location) {
  const size_t end = location.find("://");
  // A single letter is a Windows drive.
  return end != kNowhere && end > 1 &&
         ascii_lower(location.substr(0, end)).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-") ==
             kNowhere;
}

std::string redacted(std::string_view location) {
  if (!is_url(location)) return std::string(location);
  const Pieces pieces = split(location);
  // A password with a slash in it looks like a host and a path.
  if (!is_host(pieces.host) && location.find('@') != kNowhere) return fmt::format("{}://...", pieces.scheme);
  return fmt::format("{}://{}{}", pieces.scheme, pieces.host, pieces.path);
}

std::optional<Url> Url::parse(std::string_view text) {
  if (text.size() > limits::kUrlSize || !is_url(text)) return std::nullopt;
  const Pieces pieces = split(text);
  Url url{ascii_lower(pieces.scheme), escaped(pieces.user_info, "@"), ascii_lower(pieces.host),
          escaped(pieces.path), escaped(pieces.query)};
  if ((url.scheme != "http" && url.scheme != "https") || !is_host(url.host)) return std::nullopt;
  const std::string_view usual_port = url.scheme == "http" ? ":80" : ":443";
  if (url.host.ends_with(usual_port)) url.host.erase(url.host.rfind(usual_port));
  return url;
}

std::optional<Url> Url::follow(std::string_view reference) const {
  if (reference.starts_with("//")) return parse(fmt::format("{}:{}", scheme, reference));
  if (const size_t end = reference.find_first_of(":/?#"); end != kNowhere && reference[end] == ':')
    return parse(reference);
  const std::string_view given = reference.substr(0, reference.find_first_of("?#"));
  std::string whole = given.empty()            ? path
                      : given.starts_with('/') ? ""
                                               : path.substr(0, path.rfind('/')) + "/";
  whole += given;
  Url target{scheme, user_info, host};
  for (const std::string_view name : shoal::split(whole, '/')) {
    if (name == "..") {
      target.path.erase(std::min(target.path.rfind('/'), target.path.size()));
    } else if (name != "." && name.data() != whole.data()) {
      target.path += fmt::format("/{}", name);
    }
  }
  return parse(target.text() + std::string(reference.substr(given.size())));
}

void Url::add_query(std::string_view more) {
  if (!query.empty() && !more.empty()) query += '&';
  query += escaped(more);
}

void Url::remove_query(std::string_view parameters) {
  const size_t at = fmt::format("&{}&", query).find(fmt::format("&{}&", parameters));
  if (parameters.empty() || at == kNowhere) return;
  query.erase(at, parameters.size() + 1);
  if (query.ends_with('&')) query.pop_back();
}

std::string Url::text() const {
  return fmt::format("{}://{}{}{}{}{}{}", scheme, user_info, user_info.empty() ? "" : "@", host, path,
                     query.empty() ? "" : "?", query);
}

}  // namespace shoal
