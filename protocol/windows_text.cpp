#include "protocol/windows_text.h"

#include <fmt/core.h>
#include <windows.h>

#include <array>
#include <bit>

namespace shoal::windows {
namespace {

constexpr char32_t kReplacement = 0xfffd;
// The first code point that needs 1, 2, 3 and 4 bytes, and the end of all.
constexpr std::array<char32_t, 5> kFirstOfSize{0, 0x80, 0x800, 0x10000, 0x110000};

char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<size_t>(std::countl_one(lead));
  const std::string_view rest = text.substr(1);
  text = rest;
  if (size == 0) return lead;
  if (size == 1 || size > 4 || rest.size() < size - 1) return kReplacement;
  char32_t point = lead & (0x7fU >> size);
  for (const char byte : rest.substr(0, size - 1)) {
    if ((byte & 0xc0) != 0x80) return kReplacement;
    point = point << 6 | (byte & 0x3fU);
  }
  // An overlong form could smuggle a slash past the path rules.
  if (point < kFirstOfSize[size - 1] || point >= kFirstOfSize[size]) return kReplacement;
  text = rest.substr(size - 1);
  return point;
}

void append_code_point(std::string& text, char32_t point) {
  unsigned more = 0;
  while (point >= kFirstOfSize[more + 1]) ++more;
  text += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | point >> 6 * more);
  while (more-- > 0) text += static_cast<char>(0x80 | (point >> 6 * more & 0x3f));
}

}  // namespace

std::wstring widen(std::string_view utf8) {
  std::wstring text;
  text.reserve(utf8.size());
  while (!utf8.empty()) {
    const char32_t point = take_code_point(utf8);
    if (point >= 0x10000) text += static_cast<wchar_t>(0xd800 | (point - 0x10000) >> 10);
    text += static_cast<wchar_t>(point >= 0x10000 ? 0xdc00 | (point & 0x3ff) : point);
  }
  return text;
}

std::string narrow(std::wstring_view utf16) {
  std::string text;
  text.reserve(utf16.size());
  for (size_t at = 0; at < utf16.size(); ++at) {
    char32_t point = utf16[at];
    if (at + 1 < utf16.size() && IS_SURROGATE_PAIR(utf16[at], utf16[at + 1]))
      point = 0x10000 + ((point & 0x3ff) << 10 | (utf16[++at] & 0x3ffU));
    append_code_point(text, point);
  }
  return text;
}

std::string describe_error(unsigned long code) {
  std::array<wchar_t, 512> words{};
  const DWORD flags =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  const DWORD size = ::FormatMessageW(flags, nullptr, code, 0, words.data(), DWORD{words.size()}, nullptr);
  std::string text = narrow({words.data(), size});
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return text.empty() ? fmt::format("Windows error {}", code) : text;
}

}  // namespace shoal::windows
