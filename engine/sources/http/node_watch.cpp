#include "engine/sources/http/node_watch.h"

#include <utility>

namespace shoal {
namespace {

// Less than this is a trickle, and counts as silence.
constexpr uint64_t kFlow = 64 * kKiB;
constexpr unsigned kMostFailures = 3;

[[noreturn]] void give_up(std::string_view reason) {
  throw SourceFailure(false, printable(reason));
}

}  // namespace

NodeWatch::NodeWatch(WebClient& client, std::chrono::milliseconds stall_timeout)
    : client_(client), stall_timeout_(stall_timeout), received_(client.bytes_received) {}

void NodeWatch::check() {
  const Mirror& node = client_.mirrors[0];
  now_ = clock_.tick(client_.reading_time());
  if (node.failures >= kMostFailures) give_up(node.trouble);
  if (client_.bytes_received - received_ >= kFlow) {
    received_ = client_.bytes_received;
    flowed_at_ = now_;
  }
  if (question_ && question_->is_over()) read_answer(*std::exchange(question_, nullptr));

  const Duration quiet = now_ - std::max(flowed_at_, asked_at_.value_or(Duration{}));
  // A node that has served this client is more likely busy than frozen.
  if (question_ && quiet > stall_timeout_ / (node.deliveries > 0 ? 3 : 6)) give_up("it does not answer");
  if (!question_ && (quiet > stall_timeout_ / 15 || (is_suspect_ && !asked_at_))) {
    asked_at_ = now_;
    question_ = std::make_unique<NodeQuestion>(client_);
  }
}

void NodeWatch::read_answer(const NodeQuestion& question) {
  if (question.status() == 404) give_up("it does not have this title");
  if (question.status() != 200) give_up("it has stopped serving");
  if (question.answer() != filled_) {
    if (!filled_.empty() && !std::exchange(said_waiting_, true)) {
      client_.context.log(LogLevel::step, "waiting for the node, which is still filling");
    }
    filled_ = question.answer();
    filled_at_ = now_;
  }
  const bool is_slow = now_ - flowed_at_ > kLongestWait * stall_timeout_;
  is_idle_ = is_slow || now_ - std::max(flowed_at_, filled_at_) > stall_timeout_ / 3;
  if (is_idle_) give_up(is_slow ? "it has been filling for too long" : "it sends nothing and is not filling");
}

}  // namespace shoal
