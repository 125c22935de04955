// One request whose whole reply fits in memory. Nothing is retried and no redirect is followed.
#pragma once

#include "engine/sources/http/transport.h"

namespace shoal {

// It moves on within `transport`'s poll(), which must outlive it. One thread at a time.
class SmallRequest final : private HttpReceiver {
 public:
  // A reply of more than `max_size` bytes is a failure.
  SmallRequest(HttpTransport& transport, const HttpRequest& request, size_t max_size)
      : max_size_(max_size), transfer_(transport.start(request, *this)) {}

  bool has_ended() const { return has_ended_; }
  // 0 until the whole reply is here. If it ended so, failure() says why.
  int status() const { return has_ended_ && failure_.empty() ? head_.status : 0; }
  const HttpHead& head() const { return head_; }
  const std::string& body() const { return body_; }
  const std::string& failure() const { return failure_; }
  TransferEnd end() const { return end_; }
  // Of both bodies so far.
  uint64_t bytes_moved() const { return transfer_->bytes_sent() + body_.size(); }

 private:
  bool on_head(const HttpHead& head) override {
    head_ = head;
    return true;
  }

  bool on_body(ByteView bytes) override {
    if (bytes.size() > max_size_ - body_.size()) return false;
    body_ += as_text(bytes);
    return true;
  }

  void on_end(TransferEnd end, std::string_view reason) override {
    has_ended_ = true;
    end_ = end;
    if (end != TransferEnd::complete) failure_ = reason;
  }

  const size_t max_size_;
  bool has_ended_ = false;
  TransferEnd end_ = TransferEnd::broken;
  HttpHead head_;
  std::string body_;
  std::string failure_;
  const std::unique_ptr<HttpTransfer> transfer_;
};

}  // namespace shoal
