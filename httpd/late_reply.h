// Replies that are decided after the handler has returned.
#pragma once

#include "httpd/message.h"

namespace shoal::httpd {

// Answers one request from any thread, while no thread of the server waits:
//
//   LateReply reply;
//   queue.push([reply] { reply.send(text_response(200, "done")); });
//   return reply.placeholder();
//
// Copies stand for the same reply, and may outlive the server. If the last is destroyed before send(), the
// client gets a 500; if send() takes longer than the server's wait_timeout, a 504.
class LateReply {
 public:
  LateReply();

  // What the handler returns, once.
  Response placeholder() const;

  // Thread-safe, and returns at once. If the client has gone or this is not the first call, the response is
  // dropped, and its on_end is called on this thread.
  void send(Response response) const;

  // False once the reply was sent, or the client has gone.
  bool is_wanted() const;

 private:
  struct Sender;
  std::shared_ptr<Sender> sender_;
};

// The server's end of a LateReply.
struct PendingReply {
  // Returns the response if it has been sent. Either way, no later one is accepted.
  std::optional<Response> close();

  Arrival decided;  // its first byte stands for the response
  std::mutex mutex;
  bool wanted = true;
  std::optional<Response> response;
};

}  // namespace shoal::httpd
