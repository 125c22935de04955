#include "httpd/message.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace shoal::httpd {
namespace {

// A number too large to hold counts as the largest.
std::optional<uint64_t> parse_number(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  uint64_t number = ~uint64_t{0};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Nothing if the header is to be ignored, and an empty extent if it selects no byte.
std::optional<Extent> select_range(std::string_view header, uint64_t size) {
  constexpr std::string_view kUnit = "bytes=";
  const size_t dash = header.find('-');
  if (!header.starts_with(kUnit) || dash == std::string_view::npos) return std::nullopt;
  const std::optional<uint64_t> first = parse_number(header.substr(kUnit.size(), dash - kUnit.size()));
  const std::optional<uint64_t> last =
      first && dash + 1 == header.size() ? ~uint64_t{0} : parse_number(header.substr(dash + 1));
  if (!last) return std::nullopt;
  if (dash == kUnit.size()) return Extent{size - std::min(size, *last), std::min(size, *last)};
  if (!first || *last < *first) return std::nullopt;
  if (*first >= size) return Extent{};
  return Extent{*first, std::min(*last, size - 1) - *first + 1};
}

}  // namespace

std::string_view Request::header(std::string_view lower_case_name) const {
  const auto found = std::ranges::find(headers, lower_case_name, &Header::name);
  return found == headers.end() ? std::string_view() : found->value;
}

Response string_response(unsigned status, std::string content_type, std::string text) {
  Response response{.status = status, .body = {0, text.size()}};
  response.text = std::move(text);
  response.headers.reserve(2);
  response.headers.push_back({"Content-Type", std::move(content_type)});
  response.headers.push_back({"Cache-Control", "no-cache"});
  return response;
}

Response text_response(unsigned status, std::string text) {
  return string_response(status, "text/plain; charset=utf-8", std::move(text));
}

Response content_response(const Request& request, uint64_t size, Response::Reader read) {
  const std::optional<Extent> range =
      request.header("if-range").empty() ? select_range(request.header("range"), size) : std::nullopt;
  if (range && range->size == 0) {
    Response refusal = text_response(416, "The range lies outside the file.\n");
    refusal.headers.push_back({"Content-Range", fmt::format("bytes */{}", size)});
    return refusal;
  }
  Response response{200, {{"Accept-Ranges", "bytes"}}, {0, size}, std::move(read)};
  if (range) {
    response.status = 206;
    response.body = *range;
    response.headers.push_back(
        {"Content-Range", fmt::format("bytes {}-{}/{}", range->offset, range->end() - 1, size)});
  }
  return response;
}

}  // namespace shoal::httpd
