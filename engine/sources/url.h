// The http and https URLs that sources work with. All functions are pure.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shoal {

// A URL in parts, each escaped and ready to send. A fragment is dropped.
struct Url {
  std::string scheme;     // in lower case
  std::string user_info;  // without the '@'
  std::string host;       // in lower case, with the port unless it is the scheme's own
  std::string path;
  std::string query;  // without the '?'

  // Gives nothing unless `text` is a well-formed http or https URL within the size limit.
  static std::optional<Url> parse(std::string_view text);

  // Where a Location header leads from here. Gives nothing as parse() does.
  std::optional<Url> follow(std::string_view reference) const;

  bool same_server(const Url& other) const { return scheme == other.scheme && host == other.host; }
  void add_query(std::string_view more);
  // Removes `parameters` if the query holds all of them in a row.
  void remove_query(std::string_view parameters);

  std::string text() const;
  // Without what may be secret.
  std::string shown() const { return scheme + "://" + host + path; }
};

// `text` as one segment of a path, whatever bytes it holds.
std::string to_path_segment(std::string_view text);

// `text` with its ASCII letters in lower case.
std::string ascii_lower(std::string_view text);

}  // namespace shoal
