#include "httpd/address.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <charconv>

#include "protocol/error.h"
#include "protocol/text.h"

namespace shoal::httpd {

namespace ip = boost::asio::ip;

std::string Address::text() const {
  if (!is_v4()) return ip::address_v6(bytes).to_string();
  // Every connection asks for this, and the system's own routine goes through printf.
  std::array<char, 16> text{};
  char* end = text.data();
  for (const uint8_t byte : packed()) {
    end = std::to_chars(end, end + 3, byte).ptr;
    *end++ = '.';
  }
  return {text.data(), end - 1};
}

std::string Endpoint::text() const {
  return address.is_v4() ? fmt::format("{}:{}", address.text(), port)
                         : fmt::format("[{}]:{}", address.text(), port);
}

Endpoint parse_listen_address(const std::string& text) {
  const size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint16_t port = 0;
  const char* const end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + (colon + 1), end, port);
  if (colon == std::string::npos || host.empty() || read.ec != std::errc() || read.ptr != end ||
      (!bracketed && host.find(':') != std::string::npos)) {
    fail(ErrorCode::usage, "'{}' is not an address to listen on; write it like 127.0.0.1:8080 or [::1]:8080",
         printable(text));
  }
  boost::asio::io_context io;
  boost::system::error_code error;
  const auto found = ip::tcp::resolver(io).resolve(host, "0", ip::tcp::resolver::passive, error);
  if (error) {
    fail(ErrorCode::usage, "cannot listen on {}: {}; choose another address", printable(text),
         error.message());
  }
  const ip::address address = found.begin()->endpoint().address();
  return {address.is_v4() ? Address::from_bytes(address.to_v4().to_bytes())
                          : Address::from_bytes(address.to_v6().to_bytes()),
          port};
}

}  // namespace shoal::httpd
