#include "engine/sources/http/node_watch.h"

#include <utility>

namespace shoal {
namespace {

// Less than this is a trickle, and counts as silence.
constexpr uint64_t kFlow = 64 * kKiB;
constexpr size_t kLongestAnswer = 32;
constexpr unsigned kMostFailures = 3;

}  // namespace

NodeWatch::NodeWatch(WebClient& client, std::chrono::milliseconds stall_timeout)
    : client_(client), stall_timeout_(stall_timeout), received_(client.bytes_received) {}

void NodeWatch::check() {
  now_ = clock_.tick(client_.reading_time());
  if (client_.mirrors[0].failures >= kMostFailures) give_up(client_.mirrors[0].trouble);
  if (client_.bytes_received - received_ >= kFlow) {
    received_ = client_.bytes_received;
    flowed_at_ = now_;
  }
  if (question_ && is_answered_) read_answer();

  const Duration silence = now_ - flowed_at_;
  const Duration since_asked = now_ - asked_at_.value_or(Duration{});
  // A node that has served this client is more likely busy than frozen.
  const Duration time_to_answer = stall_timeout_ / (client_.mirrors[0].deliveries > 0 ? 3 : 10);
  if (question_ && std::min(silence, since_asked) > time_to_answer) give_up("it does not answer");
  if (silence > kLongestWait * stall_timeout_) give_up("it has been filling for too long");
  const bool is_due = std::min(silence, since_asked) > stall_timeout_ / 15 || (is_suspect_ && !asked_at_);
  if (!question_ && is_due) ask();
}

void NodeWatch::ask() {
  Url url = client_.mirrors[0].base;
  url.path += "/filled";
  status_ = 0;
  answer_.clear();
  is_answered_ = false;
  asked_at_ = now_;
  question_ = client_.transport().start({url.text(), {}}, *this);
}

void NodeWatch::read_answer() {
  question_.reset();
  if (status_ == 404) give_up("it does not have this title");
  if (status_ != 200) give_up("it has stopped serving");
  if (answer_ != filled_) {
    if (!filled_.empty() && !std::exchange(said_waiting_, true)) {
      client_.context.log(LogLevel::step, "waiting for the node, which is still filling");
    }
    filled_ = answer_;
    filled_at_ = now_;
  }
  if (now_ - std::max(flowed_at_, filled_at_) > stall_timeout_ / 3)
    give_up("it sends nothing and is not filling");
}

void NodeWatch::give_up(std::string_view reason) const {
  throw SourceFailure(false, printable(reason));
}

bool NodeWatch::on_head(const HttpHead& head) {
  status_ = head.status;
  return true;
}

bool NodeWatch::on_body(ByteView bytes) {
  answer_ += as_text(bytes).substr(0, kLongestAnswer);
  return answer_.size() < kLongestAnswer;
}

void NodeWatch::on_end(TransferEnd /*end*/, std::string_view /*reason*/) {
  is_answered_ = true;
}

}  // namespace shoal
