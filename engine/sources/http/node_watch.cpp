#include "engine/sources/http/node_watch.h"

#include <utility>

namespace shoal {
namespace {

// Less than this is a trickle, and counts as silence.
constexpr uint64_t kFlow = 64 * kKiB;
// In bytes a second. Below it, the origin gets a try whatever the node claims.
constexpr double kSlow = 64 * kKiB;
constexpr size_t kLongestAnswer = 4 * kKiB;
constexpr unsigned kMostFailures = 3;

[[noreturn]] void give_up(std::string_view reason) {
  throw SourceFailure(false, printable(reason));
}

}  // namespace

std::unique_ptr<SmallRequest> ask_filled(WebClient& client) {
  Url url = client.mirrors[0].base;
  url.path += "/filled";
  return std::make_unique<SmallRequest>(client.transport(), HttpRequest{url.text()}, kLongestAnswer);
}

NodeWatch::NodeWatch(WebClient& client, std::chrono::milliseconds stall_timeout,
                     std::chrono::milliseconds period)
    : client_(client),
      stall_timeout_(stall_timeout),
      period_(period),
      received_(client.bytes_received),
      received_before_period_(received_) {}

void NodeWatch::check() {
  const Mirror& node = client_.mirrors[0];
  now_ = clock_.tick(client_.reading_time());
  if (node.failures >= kMostFailures) give_up(node.trouble);
  if (client_.bytes_received - received_ >= kFlow) {
    received_ = client_.bytes_received;
    flowed_at_ = now_;
  }
  if (question_ && question_->has_ended()) read_answer(*std::exchange(question_, nullptr));

  if (now_ - period_start_ >= period_) judge_rate();

  const Duration quiet = now_ - std::max(flowed_at_, asked_at_.value_or(Duration{}));
  // A node that has served this client is more likely busy than frozen.
  if (question_ && quiet > stall_timeout_ / (node.deliveries > 0 ? 3 : 6)) give_up("it does not answer");
  if (!question_ && (quiet > stall_timeout_ / 15 || (is_suspect_ && !asked_at_))) {
    asked_at_ = now_;
    question_ = ask_filled(client_);
  }
}

void NodeWatch::read_answer(const SmallRequest& question) {
  if (question.status() == 404) give_up("it does not have this title");
  if (question.status() != 200) give_up("it has stopped serving");
  if (question.body() != filled_) {
    if (!filled_.empty() && !std::exchange(said_waiting_, true)) {
      client_.context.log(LogLevel::step, "waiting for the node, which is still filling");
    }
    filled_ = question.body();
    filled_at_ = now_;
  }
  is_idle_ = now_ - std::max(flowed_at_, filled_at_) > stall_timeout_ / 3;
  if (is_idle_) give_up("it sends nothing and is not filling");
}

void NodeWatch::judge_rate() {
  const uint64_t received = client_.bytes_received;
  const double rate = static_cast<double>(received - std::exchange(received_before_period_, received)) /
                      std::chrono::duration<double>(now_ - std::exchange(period_start_, now_)).count();
  if (rate >= kSlow) return;
  slow_rate_ = rate;
  give_up("it is slow, so the origin gets a try");
}

}  // namespace shoal
