#include "httpd/server.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <charconv>

#include "protocol/error.h"
#include "protocol/text.h"

namespace shoal::httpd {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using beast::error_code;
using namespace std::chrono_literals;

constexpr uint64_t kPieceSize = 128 * kKiB;
constexpr auto kTick = 20ms;
constexpr auto kLinger = 1s;

// What all connections share. It outlives them.
struct Site {
  Server::Handler handler;
  ServerLimits limits;
  std::atomic<size_t> connections{0};
};

std::string format_head(const Response& response, bool keep_alive) {
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Length: {}\r\nConnection: {}\r\n", response.status,
                  std::string(http::obsolete_reason(http::int_to_status(response.status))),
                  response.body.size, keep_alive ? "keep-alive" : "close");
  for (const Header& header : response.headers) {
    head += fmt::format("{}: {}\r\n", printable(header.name), printable(header.value));
  }
  return head.append("\r\n");
}

// Each pending operation holds the connection, which closes when there is none.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Site& site)
      : site_(site), stream_(std::move(socket)), input_(site.limits.header_size) {
    ++site_.connections;
    error_code ignored;
    stream_.socket().set_option(tcp::no_delay(true), ignored);
    client_ = stream_.socket().remote_endpoint(ignored).address().to_string();
  }
  ~Connection() { --site_.connections; }

  void read_request() {
    Parser& parser = *(parser_ = std::make_unique<Parser>());
    parser.header_limit(site_.limits.header_size);
    stream_.expires_after(site_.limits.request_timeout);
    http::async_read_header(
        stream_, input_, parser,
        [self = shared_from_this()](error_code error, size_t size) { self->on_request(error, size); });
  }

 private:
  using Parser = http::request_parser<http::empty_body>;

  void on_request(error_code error, size_t size) {
    if (error == http::error::end_of_stream || !stream_.socket().is_open()) return;
    const http::verb method = parser_->get().method();
    keep_alive_ = false;
    if (error == http::error::header_limit || error == http::error::buffer_overflow ||
        size > site_.limits.header_size) {
      response_ = text_response(431, "The request's headers are too large.\n");
    } else if (!error && method != http::verb::get && method != http::verb::head) {
      response_ = text_response(405, "Only GET and HEAD are served.\n");
      response_.headers.push_back({"Allow", "GET, HEAD"});
    } else if (error || !parser_->is_done()) {
      response_ = text_response(400, "The request is malformed, or has a body.\n");
    } else {
      keep_alive_ = parser_->get().keep_alive();
      response_ = respond();
    }
    head_ = format_head(response_, keep_alive_);
    if (method == http::verb::head) response_.body = {};
    piece_.resize(std::min(response_.body.size, kPieceSize));
    send();
  }

  Response respond() const {
    const auto& message = parser_->get();
    const std::string target(message.target());
    Request request{std::string(message.method_string()), target.substr(0, target.find('?')), client_, {}};
    for (const auto& field : message) {
      request.headers.push_back({fold_case(std::string(field.name_string())), std::string(field.value())});
    }
    try {
      return site_.handler(request);
    } catch (const std::exception&) {
      return text_response(500, "The server failed.\n");
    }
  }

  // Returns false if the content cannot be read.
  bool read_piece() {
    const MutableBytes piece = MutableBytes(piece_).first(std::min(response_.body.size, kPieceSize));
    try {
      response_.read(response_.body.offset, piece);
    } catch (const std::exception&) {
      return false;
    }
    response_.body = {response_.body.offset + piece.size(), response_.body.size - piece.size()};
    unsent_ = piece;
    return true;
  }

  void send() {
    if (unsent_.empty() && response_.body.size > 0 && !read_piece()) return;
    if (head_.empty() && unsent_.empty()) return finish_reply();
    const std::array<asio::const_buffer, 2> buffers{asio::buffer(head_),
                                                    asio::buffer(unsent_.data(), unsent_.size())};
    stream_.expires_after(site_.limits.send_timeout);
    stream_.async_write_some(buffers, [self = shared_from_this()](error_code error, size_t sent) {
      if (error) return;
      const size_t of_head = std::min(sent, self->head_.size());
      self->head_.erase(0, of_head);
      self->unsent_ = self->unsent_.subspan(sent - of_head);
      self->send();
    });
  }

  void finish_reply() {
    response_ = {};
    if (keep_alive_) return read_request();
    error_code ignored;
    stream_.socket().shutdown(tcp::socket::shutdown_send, ignored);
    stream_.expires_after(kLinger);
    piece_.resize(4 * kKiB);
    drain();
  }

  // Closing with input unread would reset the connection, and the client might lose the reply.
  void drain() {
    stream_.async_read_some(asio::buffer(piece_), [self = shared_from_this()](error_code error, size_t) {
      if (!error) self->drain();
    });
  }

  Site& site_;
  beast::tcp_stream stream_;
  beast::flat_buffer input_;
  std::string client_;
  std::unique_ptr<Parser> parser_;
  bool keep_alive_ = false;
  Response response_;  // its body is what has not been read yet
  std::string head_;   // what has not been sent yet
  Bytes piece_;
  ByteView unsent_;  // of piece_
};

tcp::endpoint parse_address(asio::io_context& io, const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint16_t port = 0;
  const char* const end = address.data() + address.size();
  const auto read = std::from_chars(address.data() + (colon + 1), end, port);
  if (colon == std::string::npos || host.empty() || read.ec != std::errc() || read.ptr != end ||
      (!bracketed && host.find(':') != std::string::npos)) {
    fail(ErrorCode::usage, "'{}' is not an address to listen on; write it like 127.0.0.1:8080 or [::1]:8080",
         printable(address));
  }
  return {tcp::resolver(io).resolve(host, "0", tcp::resolver::passive).begin()->endpoint().address(), port};
}

}  // namespace

class Server::Listener {
 public:
  Listener(const std::string& address, Handler handler, ServerLimits limits)
      : site_{std::move(handler), limits}, acceptor_(io_, parse_address(io_, address)) {
    const tcp::endpoint endpoint = acceptor_.local_endpoint();
    const std::string host = endpoint.address().to_string();
    url_ = fmt::format("http://{}:{}", endpoint.address().is_v6() ? fmt::format("[{}]", host) : host,
                       endpoint.port());
    accept();
  }

  const std::string& url() const { return url_; }

  void run(const std::atomic<bool>& stop) {
    while (!stop) io_.run_for(kTick);
  }

 private:
  void accept() {
    acceptor_.async_accept(asio::make_strand(io_), [this](error_code error, tcp::socket socket) {
      if (error) {
        // Most likely out of descriptors, which takes a moment to pass.
        pause_.expires_after(kTick);
        pause_.async_wait([this](error_code) { accept(); });
        return;
      }
      if (site_.connections < site_.limits.connections) {
        const auto strand = socket.get_executor();
        asio::post(strand, [connection = std::make_shared<Connection>(std::move(socket), site_)] {
          connection->read_request();
        });
      }
      accept();
    });
  }

  Site site_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  std::string url_;
};

Server::Server(const std::string& address, Handler handler, ServerLimits limits) {
  try {
    listener_ = std::make_unique<Listener>(address, std::move(handler), limits);
  } catch (const boost::system::system_error& error) {
    fail(ErrorCode::usage, "cannot listen on {}: {}; choose another address or port", printable(address),
         error.code().message());
  }
}

Server::~Server() = default;

std::string Server::url() const {
  return listener_->url();
}

void Server::run(const std::atomic<bool>& stop) {
  listener_->run(stop);
}

}  // namespace shoal::httpd
