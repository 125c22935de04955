#include "protocol/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>
#include <regex>
#include <utility>

#include "protocol/bytes.h"
#include "protocol/error.h"

namespace shoal {
namespace {

// The length of the character that starts `text`, or a negative number if it is not UTF-8.
utf8proc_ssize_t decode(std::string_view text, utf8proc_int32_t& character) {
  return utf8proc_iterate(as_bytes(text).data(), static_cast<utf8proc_ssize_t>(text.size()), &character);
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(as_bytes(text), [](uint8_t byte) { return byte < 0x80; });
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t cost = std::min({row[i] + 1, row[i + 1] + 1, diagonal + (letter == to[i] ? 0 : 1)});
      diagonal = std::exchange(row[i + 1], cost);
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t decoded = decode(text, character);
    const utf8proc_category_t category = decoded < 0 ? UTF8PROC_CATEGORY_CC : utf8proc_category(character);
    const std::string_view bytes = text.substr(0, decoded < 0 ? 1 : static_cast<size_t>(decoded));
    if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
        category == UTF8PROC_CATEGORY_ZP) {
      for (const uint8_t byte : as_bytes(bytes)) shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += bytes;
    }
    text.remove_prefix(bytes.size());
  }
  return shown;
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t decoded = decode(text, character);
    if (decoded < 0) return false;
    text.remove_prefix(static_cast<size_t>(decoded));
  }
  return true;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = text.find(separator); end != text.npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string fold_case(std::string_view text) {
  if (is_ascii(text)) {
    std::string folded(text);
    for (char& letter : folded) {
      if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return folded;
  }
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(as_bytes(text).data(), static_cast<utf8proc_ssize_t>(text.size()), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
  if (size < 0) fail(ErrorCode::usage, "'{}' is not UTF-8; rename it", printable(text));
  return std::string(as_text({mapped, static_cast<size_t>(size)}));
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double scaled = static_cast<double>(bytes) / 1000;
  std::string_view units = "kMGTPE";
  for (; scaled >= 999.5; scaled /= 1000) units.remove_prefix(1);
  return fmt::format("{:.{}f} {}B", scaled, scaled < 10 ? 2 : scaled < 100 ? 1 : 0, units.front());
}

uint64_t parse_size(std::string_view text) {
  const std::regex form(R"( *([0-9]+(?:\.[0-9]+)?) *(?:([kmgt])(i?))?b?(?:/s)? *)", std::regex::icase);
  std::match_results<std::string_view::const_iterator> parts;
  // "Mb" means bits to a network engineer and bytes to most others, so it is not guessed at.
  const bool might_be_bits = text.find('b') != std::string_view::npos && fold_case(printable(text)) != text;
  if (text.size() > 24 || might_be_bits || !std::regex_match(text.begin(), text.end(), parts, form)) {
    fail(ErrorCode::usage, "'{}' is not a number of bytes; write it like 500k, 20MB or 1.5 GiB",
         printable(text));
  }
  const std::string digits = parts.str(1);
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (parts.length(2) > 0) {
    const size_t power = std::string_view("kmgt").find(fold_case(parts.str(2))) + 1;
    value *= std::pow(parts.length(3) > 0 ? 1024.0 : 1000.0, static_cast<double>(power));
  }
  if (value > 1e18) fail(ErrorCode::usage, "'{}' is too large; the limit is 1,000,000 TB", text);
  return static_cast<uint64_t>(std::llround(value));
}

std::string_view closest_word(std::string_view word, std::span<const std::string_view> candidates) {
  std::string_view closest;
  size_t least = 4;
  for (const std::string_view candidate : candidates) {
    const size_t distance = edit_distance(word, candidate);
    if (distance < least) {
      least = distance;
      closest = candidate;
    }
  }
  return closest;
}

}  // namespace shoal
