#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace shoal {

// Nothing unless all of `text` is a decimal number that fits. Pure.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace shoal
