#include "clients/c/boundary.h"

namespace shoal::c {
namespace {

constexpr size_t kLongestText = kMiB;
constexpr size_t kLongestList = 1024;
constexpr size_t kLargestStruct = 4 * kKiB;

}  // namespace

shoal_code tell(shoal_error* to, shoal_code code, std::string_view message) noexcept {
  if (to == nullptr) return code;
  to->code = code;
  write_text(message, to->message);
  return code;
}

shoal_code tell(shoal_error* to, const Error& error) noexcept {
  const auto code = static_cast<shoal_code>(error.code());
  try {
    return tell(to, code, printable(error.what()));
  } catch (...) {
    return tell(to, code, shoal_code_text(code));
  }
}

shoal_code tell_current_error(shoal_error* to) noexcept {
  try {
    return tell(to, library::current_error());
  } catch (...) {
    return tell(to, SHOAL_ERROR_INTERNAL, "out of memory");
  }
}

std::string to_text(const char* text, std::string_view name) {
  const std::string_view view = text == nullptr ? "" : text;
  if (view.size() > kLongestText) fail(ErrorCode::usage, "`{}` is longer than {} bytes", name, kLongestText);
  if (!is_utf8(view)) fail(ErrorCode::usage, "`{}` is not UTF-8; convert it", name);
  return std::string(view);
}

std::string to_required_text(const char* text, std::string_view name) {
  if (text == nullptr || *text == '\0') fail(ErrorCode::usage, "`{}` is empty, and is required", name);
  return to_text(text, name);
}

std::vector<std::string> to_texts(const char* const* list, std::string_view name) {
  std::vector<std::string> texts;
  for (; list != nullptr && *list != nullptr; ++list) {
    if (texts.size() == kLongestList)
      fail(ErrorCode::usage, "`{}` has over {} strings; end the list with NULL", name, kLongestList);
    texts.push_back(to_text(*list, name));
  }
  return texts;
}

void read_sized(const void* from, void* to, size_t size, std::string_view name) {
  uint32_t given = 0;
  std::memcpy(&given, from, sizeof given);
  if (given < sizeof given || given % sizeof given != 0 || given > kLargestStruct)
    fail(ErrorCode::usage, "the size of `{}` is {}; zero the struct and set `size` to its sizeof", name,
         given);
  const ByteView bytes(static_cast<const uint8_t*>(from), given);
  if (given > size && std::ranges::any_of(bytes.subspan(size), [](uint8_t byte) { return byte != 0; }))
    fail(ErrorCode::usage, "`{}` sets a field that this library lacks; use the library of that header", name);
  std::memcpy(to, from, std::min<size_t>(given, size));
}

void write_text(std::string_view text, std::span<char> to) noexcept {
  size_t size = std::min(text.size(), to.size() - 1);
  while (size > 0 && size < text.size() && (static_cast<uint8_t>(text[size]) & 0xc0U) == 0x80) --size;
  std::copy_n(text.begin(), size, to.begin());
  to[size] = '\0';
}

}  // namespace shoal::c
