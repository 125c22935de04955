#include "protocol/seal_text.h"

#include <charconv>

#include "protocol/error.h"

namespace shoal {
namespace {

constexpr std::string_view kSecretPrefix = "shoal-secret-";
constexpr std::string_view kKeyPrefix = "shoal-key-";
constexpr size_t kDigits = 2 * sizeof(Hash);

std::optional<Hash> from_digits(std::string_view digits) {
  if (digits.size() != kDigits) return std::nullopt;
  Hash value;
  const char* next = digits.data();
  for (uint8_t& byte : value.bytes) {
    if (std::from_chars(next, next + 2, byte, 16).ptr != next + 2) return std::nullopt;
    next += 2;
  }
  return value;
}

std::optional<Hash> read_value(std::string_view text, std::string_view prefix) {
  // Windows PowerShell redirects output as UTF-16, which only adds zeros and a mark to these characters.
  constexpr std::string_view kIgnored{" \t\r\n\0\xEF\xBB\xBF\xFF\xFE", 10};
  std::string word;
  for (const char letter : text) {
    if (kIgnored.find(letter) == kIgnored.npos)
      word += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return word.starts_with(prefix) ? from_digits(std::string_view(word).substr(prefix.size())) : std::nullopt;
}

}  // namespace

std::string to_text(const StudioSecret& secret) {
  return std::string(kSecretPrefix) + secret.value.hex();
}

std::string to_text(const ReleaseKey& key) {
  return std::string(kKeyPrefix) + key.value.hex();
}

StudioSecret parse_secret(std::string_view text) {
  if (const auto value = read_value(text, kSecretPrefix)) return {*value};
  fail(ErrorCode::usage, "this is not a studio's secret; give what `shoal secret` wrote");
}

ReleaseKey parse_release_key(std::string_view text) {
  if (const auto value = read_value(text, kKeyPrefix)) return {*value};
  if (read_value(text, kSecretPrefix))
    fail(ErrorCode::usage,
         "this is the studio's secret, which players must never get; use `shoal release-key`");
  fail(ErrorCode::usage, "this is not a release's key; give what `shoal release-key` printed");
}

bool mentions_secret(std::string_view text) {
  for (size_t at = text.find(kSecretPrefix); at != text.npos; at = text.find(kSecretPrefix, at + 1)) {
    if (from_digits(text.substr(at + kSecretPrefix.size(), kDigits))) return true;
  }
  return false;
}

}  // namespace shoal
