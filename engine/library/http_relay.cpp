#include "engine/library/http_relay.h"

#include <deque>
#include <utility>
#include <variant>

#include "engine/sources/url.h"
#include "protocol/limits.h"
#include "protocol/parse_integer.h"
#include "protocol/text.h"

namespace shoal::library {
namespace {

constexpr size_t kHeadSize = 64 * kKiB;
constexpr size_t kReasonSize = 300;
// A download asks for less than this at once, so only a server that sends too much can reach it.
constexpr size_t kMostUnread = 2 * limits::kObjectSize;

struct Ending {
  TransferEnd end = TransferEnd::complete;
  std::string reason;
};

struct Delivery {
  uint64_t id = 0;
  std::variant<Bytes, HttpHead, Ending> what;

  size_t size() const { return sizeof(Delivery) + (what.index() == 0 ? std::get<Bytes>(what).size() : 0); }
};

HttpHead parse_head(int status, std::string_view lines, const std::string& url) {
  HttpHead head{.status = status};
  for (std::string_view line : split(lines, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (const size_t colon = line.find(':'); colon != std::string_view::npos)
      head.headers.emplace_back(ascii_lower(trimmed(line.substr(0, colon))), trimmed(line.substr(colon + 1)));
  }
  const std::string encoding = ascii_lower(head.header("content-encoding"));
  head.encoded = !encoding.empty() && encoding != "identity";
  head.content_length = parse_integer<uint64_t>(head.header("content-length"));
  head.content_type = head.header("content-type");
  head.content_range = head.header("content-range");
  head.retry_after = std::chrono::seconds(parse_integer<uint32_t>(head.header("retry-after")).value_or(0));
  if (const std::string location = head.header("location"); !location.empty()) {
    const std::optional<Url> from = Url::parse(url);
    if (const std::optional<Url> to = from ? from->follow(location) : std::nullopt)
      head.location = to->text();
  }
  return head;
}

}  // namespace

class HttpRelay::Transport final : public HttpTransport {
 public:
  Transport(HttpRelay& relay, const std::atomic<bool>* paused) : relay_(relay), paused_(paused) {}

  std::unique_ptr<HttpTransfer> start(const HttpRequest& request, HttpReceiver& receiver) override;

  void poll(std::chrono::milliseconds timeout) override {
    std::unique_lock lock(relay_.mutex_);
    has_news_.wait_for(lock, timeout, [&] { return is_woken_ || !inbox_.empty(); });
    is_woken_ = false;
    for (size_t left = inbox_.size(); left > 0; --left) {
      const Delivery delivery = std::move(inbox_.front());
      inbox_.pop_front();
      unread_ -= delivery.size();
      lock.unlock();
      hand_over(delivery);
      lock.lock();
    }
  }

  void wake() override {
    const std::lock_guard lock(relay_.mutex_);
    is_woken_ = true;
    has_news_.notify_one();
  }

  // The receiver hears no more of it.
  void forget(uint64_t id) {
    receivers_.erase(id);
    std::unique_lock lock(relay_.mutex_);
    const bool was_open = relay_.open_.erase(id) > 0;
    lock.unlock();
    if (was_open) relay_.cancel_(id);
  }

  // These three are called under the relay's lock.
  bool is_paused() const { return paused_ != nullptr && *paused_; }
  bool has_room_for(size_t size) const { return unread_ + size <= kMostUnread; }
  template <typename What>
  void deliver(uint64_t id, What what) {
    Delivery& delivery = inbox_.emplace_back();
    delivery.id = id;
    delivery.what.emplace<What>(std::move(what));
    unread_ += delivery.size();
    has_news_.notify_one();
  }

 private:
  void hand_over(const Delivery& delivery) {
    const auto found = receivers_.find(delivery.id);
    if (found == receivers_.end()) return;
    HttpReceiver& receiver = *found->second;
    const auto* bytes = std::get_if<Bytes>(&delivery.what);
    const auto* head = std::get_if<HttpHead>(&delivery.what);
    if ((bytes != nullptr && receiver.on_body(*bytes)) || (head != nullptr && receiver.on_head(*head)))
      return;
    forget(delivery.id);
    const auto* ending = std::get_if<Ending>(&delivery.what);
    if (ending == nullptr) return receiver.on_end(TransferEnd::broken, "the reply was cut off");
    receiver.on_end(ending->end, ending->reason);
  }

  HttpRelay& relay_;
  const std::atomic<bool>* const paused_;
  std::map<uint64_t, HttpReceiver*> receivers_;

  std::condition_variable has_news_;
  std::deque<Delivery> inbox_;
  size_t unread_ = 0;
  bool is_woken_ = false;
};

class HttpRelay::Transfer final : public HttpTransfer {
 public:
  Transfer(Transport& transport, uint64_t id) : transport_(transport), id_(id) {}
  ~Transfer() override { transport_.forget(id_); }

 private:
  Transport& transport_;
  const uint64_t id_;
};

std::unique_ptr<HttpTransfer> HttpRelay::Transport::start(const HttpRequest& request,
                                                          HttpReceiver& receiver) {
  std::unique_lock lock(relay_.mutex_);
  const uint64_t id = ++relay_.last_id_;
  lock.unlock();
  auto transfer = std::make_unique<Transfer>(*this, id);
  receivers_[id] = &receiver;
  lock.lock();
  relay_.open_[id] = {this, request.url};
  lock.unlock();
  relay_.start_(id, request);
  return transfer;
}

std::unique_ptr<HttpTransport> HttpRelay::open(const std::atomic<bool>* paused) {
  return std::make_unique<Transport>(*this, paused);
}

bool HttpRelay::head(uint64_t id, int status, std::string_view headers) {
  const std::lock_guard lock(mutex_);
  const auto request = open_.find(id);
  if (request == open_.end()) return false;
  Open& open = request->second;
  if (status >= 100 && status < 200) return true;
  if (open.has_head || status < 100 || status > 999 || headers.size() > kHeadSize)
    return close(request, TransferEnd::broken, "the host's HTTP gave a malformed head");
  open.has_head = true;
  open.transport->deliver(id, parse_head(status, headers, open.url));
  return true;
}

bool HttpRelay::body(uint64_t id, ByteView bytes) {
  Bytes copy = to_bytes(bytes.first(std::min(bytes.size(), kMostUnread)));
  const std::lock_guard lock(mutex_);
  const auto request = open_.find(id);
  if (request == open_.end()) return false;
  Transport& transport = *request->second.transport;
  if (!request->second.has_head) return close(request, TransferEnd::broken, "the host's HTTP gave no head");
  if (!transport.has_room_for(bytes.size()))
    return close(request, TransferEnd::broken, "more arrived than was asked for");
  if (!copy.empty()) transport.deliver(id, std::move(copy));
  return !transport.is_paused() || close(request, TransferEnd::broken, "the download was paused");
}

void HttpRelay::end(uint64_t id, TransferEnd end, std::string_view reason) {
  const std::lock_guard lock(mutex_);
  if (const auto request = open_.find(id); request != open_.end()) close(request, end, reason);
}

bool HttpRelay::close(OpenRequests::iterator request, TransferEnd end, std::string_view reason) {
  request->second.transport->deliver(request->first, Ending{end, printable(reason.substr(0, kReasonSize))});
  open_.erase(request);
  return false;
}

}  // namespace shoal::library
