#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "httpd/connection.h"

namespace shoal::httpd {

// Lets Asio wait for a socket that it does not own. The socket must outlive it.
class Watch {
 public:
  Watch(boost::asio::io_context& io, const Socket& socket) : socket_(io.get_executor()) {
    boost::system::error_code ignored;  // every wait then fails
    socket_.assign(boost::asio::ip::tcp::v6(), socket.handle(), ignored);
  }
  ~Watch() {
    boost::system::error_code ignored;
    socket_.release(ignored);
  }

  template <typename Callback>
  void wait(Need need, Callback callback) {
    socket_.async_wait(
        need == Need::input ? boost::asio::socket_base::wait_read : boost::asio::socket_base::wait_write,
        std::move(callback));
  }

 private:
  boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type> socket_;
};

}  // namespace shoal::httpd
