#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/windows/object_handle.hpp>
#include <functional>

#include "httpd/connection.h"
#include "httpd/native_socket.h"

namespace shoal::httpd {

// Lets Asio wait for a socket that it does not own. The socket must outlive it. It goes through an event,
// because a socket that has joined a completion port can never move to another loop.
class Watch {
 public:
  using Callback = std::function<void(boost::system::error_code)>;

  Watch(boost::asio::io_context& io, const Socket& socket) : socket_(socket), event_(io.get_executor()) {
    boost::system::error_code ignored;  // every wait then fails
    event_.assign(::WSACreateEvent(), ignored);
    ::WSAEventSelect(socket.handle(), event_.native_handle(), FD_ACCEPT | FD_READ | FD_WRITE | FD_CLOSE);
  }
  ~Watch() { ::WSAEventSelect(socket_.handle(), nullptr, 0); }

  // The callback may come too early, and does not come once the watch is gone.
  void wait(Need need, Callback callback) {
    waiting_->push_back(std::move(callback));
    // The event tells only of changes.
    if (becomes_ready(socket_, need == Need::input ? Direction::in : Direction::out, {}))
      ::WSASetEvent(event_.native_handle());
    if (waiting_->size() > 1) return;
    event_.async_wait([this, weak = std::weak_ptr(waiting_)](boost::system::error_code error) {
      if (weak.expired()) return;
      WSANETWORKEVENTS unused;
      ::WSAEnumNetworkEvents(socket_.handle(), event_.native_handle(), &unused);
      for (const Callback& each : std::exchange(*waiting_, {})) {
        if (!weak.expired()) each(error);
      }
    });
  }

 private:
  const Socket& socket_;
  boost::asio::windows::basic_object_handle<boost::asio::io_context::executor_type> event_;
  const std::shared_ptr<std::vector<Callback>> waiting_ = std::make_shared<std::vector<Callback>>();
};

}  // namespace shoal::httpd
