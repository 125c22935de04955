#include "httpd/late_reply.h"

#include <utility>

namespace shoal::httpd {

struct LateReply::Sender {
  ~Sender() { pending->decided.abort(); }

  const std::shared_ptr<PendingReply> pending = std::make_shared<PendingReply>();
};

LateReply::LateReply() : sender_(std::make_shared<Sender>()) {}

Response LateReply::placeholder() const {
  return {.pending = sender_->pending};
}

void LateReply::send(Response response) const {
  PendingReply& pending = *sender_->pending;
  std::unique_lock lock(pending.mutex);
  if (!std::exchange(pending.wanted, false)) {
    lock.unlock();
    if (response.on_end) response.on_end(0, false);
    return;
  }
  pending.response = std::move(response);
  lock.unlock();
  pending.decided.advance(1);
}

bool LateReply::is_wanted() const {
  const std::lock_guard lock(sender_->pending->mutex);
  return sender_->pending->wanted;
}

std::optional<Response> PendingReply::close() {
  const std::lock_guard lock(mutex);
  wanted = false;
  return std::exchange(response, std::nullopt);
}

}  // namespace shoal::httpd
