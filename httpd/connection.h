// One client's requests and replies. It never waits: it does what it can, and says what it needs next.
#pragma once

#include "httpd/site.h"
#include "httpd/socket.h"

namespace shoal::httpd {

using Clock = std::chrono::steady_clock;

enum class Need {
  input,     // the socket to be readable
  output,    // the socket to be writable
  producer,  // see wake_when_produced()
  turn,      // only that others go first
  close,     // to be destroyed
};

// For one thread at a time.
class Connection {
 public:
  // Takes over a client that `site` has admitted.
  Connection(Site& site, Socket socket, const Address& client);
  ~Connection();

  // Goes on as far as it can, or for about `turn_bytes`. Calling it early is harmless. It keeps nothing in
  // `scratch`.
  Need advance(uint64_t turn_bytes, MutableBytes scratch);

  // After Need::producer: calls `waker` once, on any thread, when advance() can go on.
  void wake_when_produced(const std::shared_ptr<Arrival::Waker>& waker);

  // Call it a few times a second. Returns true if time is up, or the client left while a producer is awaited.
  // Then advance() must be called, whatever was needed.
  bool is_overdue(Clock::time_point now) const;

  const Socket& socket() const { return socket_; }

 private:
  enum class Step { reading, deciding, sending, lingering };

  // Each returns nothing if the next step can follow at once.
  std::optional<Need> read_request(MutableBytes scratch);
  std::optional<Need> take_late_reply();
  std::optional<Need> send_reply(MutableBytes scratch);
  std::optional<Need> finish_reply();
  Need linger(MutableBytes scratch);

  bool take_request(std::string_view& input);
  void begin_reply(Response response);
  Socket::Count send_from_file(uint64_t ready);
  Socket::Count send_copy(uint64_t ready, MutableBytes scratch);
  void count_sent(size_t count);
  void end_reply(bool complete);
  Need await_producer();
  Need time_out();

  Site& site_;
  Socket socket_;
  Step step_ = Step::reading;
  Clock::time_point now_ = Clock::now();  // when this turn began
  Clock::time_point deadline_;
  uint64_t turn_bytes_ = 0;
  int64_t allowance_ = 0;  // bytes left of this turn
  bool awaits_producer_ = false;

  std::string input_;  // received, and not yet part of a whole request
  Request request_;
  bool keep_alive_ = false;
  bool refused_ = false;

  Response response_;  // its body is what has not been sent yet
  std::string head_;   // likewise
  uint64_t body_sent_ = 0;
};

}  // namespace shoal::httpd
