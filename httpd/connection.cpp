#include "httpd/connection.h"

#include "httpd/late_reply.h"
#include "httpd/wire.h"

namespace shoal::httpd {
namespace {

using namespace std::chrono_literals;

// What a request counts as in a turn, so that a long pipeline does not hold a thread.
constexpr int64_t kRequestCost = 32 * kKiB;
// Up to this size, a copy that leaves together with the headers is cheaper than sending from the file.
constexpr uint64_t kLargestCopy = 4 * kKiB;
constexpr size_t kReceiveSize = 16 * kKiB;
constexpr auto kLinger = 1s;

Response failure() {
  return text_response(500, "The server failed.\n");
}

}  // namespace

Connection::Connection(Site& site, Socket socket, const Address& client)
    : site_(site),
      socket_(std::move(socket)),
      deadline_(now_ + site.limits.request_timeout),
      request_{.client = client.text(), .address = client} {}

Connection::~Connection() {
  while (response_.pending) response_ = response_.pending->close().value_or(Response());
  end_reply(false);
  site_.release(request_.address);
}

Need Connection::advance(uint64_t turn_bytes, MutableBytes scratch) {
  now_ = Clock::now();
  turn_bytes_ = turn_bytes;
  allowance_ = static_cast<int64_t>(turn_bytes);
  while (allowance_ > 0) {
    const std::optional<Need> need = step_ == Step::reading    ? read_request(scratch)
                                     : step_ == Step::deciding ? take_late_reply()
                                     : step_ == Step::sending  ? send_reply(scratch)
                                                               : linger(scratch);
    if (need) return *need;
  }
  return Need::turn;
}

void Connection::wake_when_produced(const std::shared_ptr<Arrival::Waker>& waker) {
  if (step_ == Step::deciding) return response_.pending->decided.wake_at(0, waker);
  response_.arrival->wake_at(response_.body.offset, waker);
}

bool Connection::is_overdue(Clock::time_point now) const {
  return now >= deadline_ || (awaits_producer_ && socket_.has_hung_up());
}

std::optional<Need> Connection::read_request(MutableBytes scratch) {
  std::string_view input = input_;
  if (input.empty() || !take_request(input)) {
    const Socket::Count count = socket_.receive(scratch.first(kReceiveSize));
    if (!count) return Need::close;
    // Most requests arrive whole, and are never copied.
    input = as_text(scratch.first(*count));
    if (!input_.empty()) input = input_.append(input);
    if (*count > 0) take_request(input);
  }
  input_ = std::string(input);
  if (step_ != Step::reading) return std::nullopt;
  if (now_ < deadline_) return Need::input;
  return input_.empty() ? Need::close : time_out();
}

// If `input` begins with a whole request, or a bad one, removes that and begins the reply.
bool Connection::take_request(std::string_view& input) {
  ParsedRequest parsed = parse_request(input, site_.limits, request_);
  if (parsed.size == 0 && !parsed.refusal) return false;
  input.remove_prefix(parsed.size);
  allowance_ -= kRequestCost;
  keep_alive_ = parsed.keep_alive;
  refused_ = parsed.refusal.has_value();
  try {
    begin_reply(parsed.refusal ? std::move(*parsed.refusal) : site_.handler(request_));
  } catch (const std::exception&) {
    begin_reply(failure());
  }
  return true;
}

void Connection::begin_reply(Response response) {
  response_ = std::move(response);
  awaits_producer_ = false;
  step_ = response_.pending ? Step::deciding : Step::sending;
  if (step_ == Step::deciding) return;
  format_head(response_, keep_alive_, head_);
  if (request_.method == "HEAD") response_.body = {};
  body_sent_ = 0;
  deadline_ = now_ + site_.limits.send_timeout;
}

std::optional<Need> Connection::take_late_reply() {
  const Arrival::State state = response_.pending->decided.state();
  const bool is_undecided = state.readable == 0 && !state.aborted;
  if (is_undecided && (!awaits_producer_ || now_ < deadline_)) return await_producer();
  std::optional<Response> response = response_.pending->close();
  if (!response) response = is_undecided ? text_response(504, "The reply took too long.\n") : failure();
  begin_reply(std::move(*response));
  return std::nullopt;
}

std::optional<Need> Connection::send_reply(MutableBytes scratch) {
  const Extent& body = response_.body;
  uint64_t ready = std::min(body.size, turn_bytes_);
  if (response_.arrival && body.size > 0) {
    const Arrival::State state = response_.arrival->state();
    if (state.aborted) return Need::close;
    ready = std::min(ready, state.readable - std::min(state.readable, body.offset));
  }
  if (head_.empty() && ready == 0) return await_producer();
  // The wait was not the client's fault.
  if (std::exchange(awaits_producer_, false)) deadline_ = now_ + site_.limits.send_timeout;

  const bool from_file = response_.native_file && ready > kLargestCopy;
  const uint64_t offered = head_.empty() ? ready : head_.size();
  const Socket::Count count = from_file ? send_from_file(ready) : send_copy(ready, scratch);
  if (!count) return Need::close;
  count_sent(*count);
  if (head_.empty() && body.size == 0) return finish_reply();
  // A socket that took only a part of a file is full, and asking again would be wasted.
  if (from_file ? *count == offered : *count > 0) return std::nullopt;
  return now_ < deadline_ ? Need::output : time_out();
}

// Sends some of the head or, after that, of the next `ready` bytes of the body.
Socket::Count Connection::send_from_file(uint64_t ready) {
  if (!head_.empty()) return socket_.send(as_bytes(head_), {}, true);
  return socket_.send_file(response_.native_file.value_or(-1), {response_.body.offset, ready});
}

// Sends some of both at once.
Socket::Count Connection::send_copy(uint64_t ready, MutableBytes scratch) {
  const uint64_t offset = response_.body.offset;
  ByteView piece;
  if (!response_.read) {
    if (response_.body.end() > response_.text.size()) return std::nullopt;
    piece = as_bytes(response_.text).subspan(offset, ready);
  } else if (ready > 0) {
    // What the socket does not take is read again, so that a waiting connection holds no buffer.
    const MutableBytes to = scratch.first(std::min<uint64_t>(ready, scratch.size()));
    try {
      response_.read(offset, to);
    } catch (const std::exception&) {
      return std::nullopt;
    }
    piece = to;
  }
  const bool close_follows = !keep_alive_ && piece.size() == response_.body.size;
  return socket_.send(as_bytes(head_), piece, close_follows);
}

void Connection::count_sent(size_t count) {
  const ServerLimits& limits = site_.limits;
  const std::chrono::microseconds earned(count * 1'000'000 / std::max<uint64_t>(limits.slowest_rate, 1));
  deadline_ = std::min(deadline_ + earned, now_ + limits.send_timeout);
  allowance_ -= static_cast<int64_t>(count);

  const size_t of_body = count - std::min(count, head_.size());
  head_.erase(0, count - of_body);
  response_.body = {response_.body.offset + of_body, response_.body.size - of_body};
  body_sent_ += of_body;
  if (of_body > 0 && response_.on_sent) response_.on_sent(of_body);
}

std::optional<Need> Connection::finish_reply() {
  end_reply(true);
  if (keep_alive_) {
    step_ = Step::reading;
    deadline_ = now_ + site_.limits.request_timeout;
    return input_.empty() ? std::optional(Need::input) : std::nullopt;
  }
  if (!refused_ && input_.empty()) return Need::close;
  // Closing with input unread would reset the connection, and the client might lose the reply.
  socket_.finish_sending();
  step_ = Step::lingering;
  deadline_ = now_ + kLinger;
  return std::nullopt;
}

Need Connection::linger(MutableBytes scratch) {
  return socket_.receive(scratch) && now_ < deadline_ ? Need::input : Need::close;
}

void Connection::end_reply(bool complete) {
  if (response_.on_end) response_.on_end(body_sent_, complete);
  response_ = {};
  body_sent_ = 0;
}

Need Connection::await_producer() {
  if (std::exchange(awaits_producer_, true)) return is_overdue(now_) ? Need::close : Need::producer;
  deadline_ = now_ + site_.limits.wait_timeout;
  return Need::producer;
}

Need Connection::time_out() {
  site_.count_timeout();
  socket_.discard_unsent();
  return Need::close;
}

}  // namespace shoal::httpd
