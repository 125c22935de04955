#include "httpd/wire.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "protocol/text.h"

namespace shoal::httpd {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

// Each costs far more memory than its bytes on the wire.
constexpr size_t kMostHeaders = 100;

// Beast checks the syntax, and this keeps the parts. It is never given a body.
class HeadParser final : public http::basic_parser<true> {
 public:
  explicit HeadParser(Request& request) : request_(request) {}

 private:
  void on_request_impl(http::verb, Text method, Text target, int, error_code&) override {
    const size_t mark = std::min(target.find('?'), target.size());
    const Text query = target.substr(std::min(mark + 1, target.size()));
    request_.method.assign(method.data(), method.size());
    request_.path.assign(target.data(), mark);
    request_.query.assign(query.data(), query.size());
  }

  void on_field_impl(http::field, Text name, Text value, error_code& error) override {
    if (request_.headers.size() == kMostHeaders) {
      error = http::error::header_limit;
      return;
    }
    request_.headers.push_back({{name.data(), name.size()}, {value.data(), value.size()}});
    for (char& letter : request_.headers.back().name) {
      if (letter >= 'A' && letter <= 'Z') letter |= 0x20;
    }
  }

  void on_response_impl(int, Text, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  size_t on_body_impl(Text, error_code&) override { return 0; }
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  size_t on_chunk_body_impl(uint64_t, Text, error_code&) override { return 0; }
  void on_finish_impl(error_code&) override {}

  Request& request_;
};

ParsedRequest refuse(unsigned status, const char* reason) {
  return {.refusal = text_response(status, reason)};
}

ParsedRequest refuse_large_head() {
  return refuse(431, "The request's headers are too large.\n");
}

void append_printable(std::string& head, std::string_view text) {
  const bool is_plain = std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
  is_plain ? head.append(text) : head.append(printable(text));
}

}  // namespace

ParsedRequest parse_request(std::string_view input, const ServerLimits& limits, Request& request) {
  constexpr std::string_view kBlankLine = "\r\n\r\n";
  request.method.clear();
  const size_t blank_line = input.substr(0, limits.header_size).find(kBlankLine);
  if (blank_line == std::string_view::npos) {
    return input.size() < limits.header_size ? ParsedRequest() : refuse_large_head();
  }
  const size_t head_size = blank_line + kBlankLine.size();

  request.headers.clear();
  request.headers.reserve(8);
  HeadParser parser(request);
  parser.header_limit(limits.header_size);
  parser.body_limit(~uint64_t{0});
  error_code error;
  const size_t parsed = parser.put(boost::asio::buffer(input.data(), head_size), error);
  if (error == http::error::header_limit) return refuse_large_head();
  if (error || parsed != head_size || !parser.is_header_done())
    return refuse(400, "The request is malformed.\n");

  const bool is_post = request.method == "POST" && limits.body_size > 0;
  if (!is_post && request.method != "GET" && request.method != "HEAD") {
    ParsedRequest refused = refuse(405, "This method is not served.\n");
    refused.refusal->headers.push_back({"Allow", limits.body_size > 0 ? "GET, HEAD, POST" : "GET, HEAD"});
    return refused;
  }
  const uint64_t body_size = parser.content_length().value_or(0);
  const bool is_encoded = std::ranges::count(request.headers, "transfer-encoding", &Header::name) > 0;
  if (!is_post && (is_encoded || body_size > 0)) return refuse(400, "Only a POST may have a body.\n");
  if (is_encoded) return refuse(411, "Send the body as it is, with a Content-Length.\n");
  if (body_size > limits.body_size) return refuse(413, "The request's body is too large.\n");
  if (input.size() - head_size < body_size) return {};
  request.body = input.substr(head_size, body_size);
  return {.size = head_size + body_size, .keep_alive = parser.keep_alive()};
}

void format_head(const Response& response, bool keep_alive, std::string& head) {
  const Text reason = http::obsolete_reason(static_cast<http::status>(response.status));
  head.clear();
  head.reserve(256);
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
  head.append(reason.data(), reason.size());
  head.append("\r\nContent-Length: ").append(std::to_string(response.body.size));
  head.append(keep_alive ? "\r\nConnection: keep-alive\r\n" : "\r\nConnection: close\r\n");
  for (const Header& header : response.headers) {
    append_printable(head, header.name);
    head.append(": ");
    append_printable(head, header.value);
    head.append("\r\n");
  }
  head.append("\r\n");
}

}  // namespace shoal::httpd
