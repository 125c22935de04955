#include "httpd/query.h"

#include <algorithm>
#include <array>

namespace shoal::httpd {
namespace {

constexpr uint8_t kNotHex = 0xff;
constexpr auto kHexValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNotHex);
  for (uint8_t value = 0; value < 16; ++value) {
    values[static_cast<uint8_t>("0123456789abcdef"[value])] = value;
    values[static_cast<uint8_t>("0123456789ABCDEF"[value])] = value;
  }
  return values;
}();

std::optional<std::string> decode(std::string_view escaped) {
  Bytes bytes(escaped.size());
  const std::optional<size_t> size = percent_decode(escaped, bytes);
  if (!size) return std::nullopt;
  return std::string(as_text(bytes).substr(0, *size));
}

}  // namespace

Parameter take_parameter(std::string_view& query) {
  const std::string_view pair = query.substr(0, query.find('&'));
  query.remove_prefix(std::min(query.size(), pair.size() + 1));
  const std::string_view name = pair.substr(0, pair.find('='));
  return {name, pair.substr(std::min(pair.size(), name.size() + 1))};
}

std::optional<size_t> percent_decode(std::string_view escaped, MutableBytes to) {
  const ByteView from = as_bytes(escaped);
  size_t size = 0;
  for (size_t at = 0; at < from.size(); ++at) {
    if (size == to.size()) return std::nullopt;
    uint8_t byte = from[at] == '+' ? ' ' : from[at];
    if (byte == '%') {
      if (from.size() - at < 3) return std::nullopt;
      const uint8_t high = kHexValues[from[++at]];
      const uint8_t low = kHexValues[from[++at]];
      if (high == kNotHex || low == kNotHex) return std::nullopt;
      byte = static_cast<uint8_t>(high << 4 | low);
    }
    to[size++] = byte;
  }
  return size;
}

std::vector<std::string> query_values(std::string_view query, std::string_view name) {
  std::vector<std::string> values;
  while (!query.empty()) {
    const Parameter parameter = take_parameter(query);
    if (decode(parameter.name) != name) continue;
    if (std::optional<std::string> value = decode(parameter.value)) values.push_back(std::move(*value));
  }
  return values;
}

std::optional<std::string> query_value(std::string_view query, std::string_view name) {
  std::vector<std::string> values = query_values(query, name);
  if (values.empty()) return std::nullopt;
  return std::move(values.front());
}

}  // namespace shoal::httpd
