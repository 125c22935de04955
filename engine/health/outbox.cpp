#include "engine/health/outbox.h"

#include "engine/sources/http/small_request.h"
#include "engine/sources/url.h"
#include "protocol/names.h"

namespace shoal {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 10s;
constexpr auto kTick = 20ms;
constexpr size_t kLongestReply = 4 * kKiB;

// Any announce URL will do, since a tracker serves HTTP on the port of its UDP.
std::string to_report_url(const std::string& tracker) {
  constexpr std::string_view kAnnounce = "/announce";
  std::string text = to_tracker_url(tracker);
  if (text.starts_with("udp:")) text.replace(0, 3, "http");
  std::optional<Url> url = Url::parse(text);
  if (!url)
    fail(ErrorCode::usage, "'{}' is not a tracker; write it like http://tracker.example.com:6969",
         printable(redacted(tracker)));
  while (url->path.ends_with('/')) url->path.pop_back();
  if (url->path.ends_with(kAnnounce)) url->path.resize(url->path.size() - kAnnounce.size());
  if (!url->path.ends_with(kHealthPath)) url->path += kHealthPath;
  return url->text();
}

}  // namespace

Outbox::Outbox(const Context& context, const std::string& tracker, NetworkOptions network,
               ThreadSource& threads, std::chrono::milliseconds last_wait)
    : context_(context.fs),
      url_(to_report_url(tracker)),
      network_(std::move(network)),
      last_wait_(last_wait) {
  context_.log_sink = context.log_sink;
  thread_ = threads.start([this] { run(); });
}

Outbox::~Outbox() {
  const std::lock_guard lock(mutex_);
  closes_at_ = Clock::now() + last_wait_;
  changed_.notify_one();
}

void Outbox::add(std::span<const HealthReport> reports) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() + reports.size() > kCapacity) return;
  queue_.insert(queue_.end(), reports.begin(), reports.end());
  changed_.notify_one();
}

void Outbox::run() {
  keep_sigpipe_away();
  const auto open = network_.open_transport ? network_.open_transport : open_curl_transport;
  std::unique_ptr<HttpTransport> transport;
  for (auto batch = wait_for_batch(); !batch.empty() && !is_out_of_time(); batch = wait_for_batch()) {
    try {
      if (!transport) transport = open(TransportOptions{network_.ca_file, kLongestReply});
      post(*transport, batch);
    } catch (const std::exception& error) {
      context_.log(LogLevel::step, "health report lost url={} reason={}", redacted(url_), error.what());
    }
  }
}

std::vector<HealthReport> Outbox::wait_for_batch() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !queue_.empty() || closes_at_; });
  std::vector<HealthReport> batch;
  for (; !queue_.empty() && batch.size() < kMostHealthReports; queue_.pop_front())
    batch.push_back(std::move(queue_.front()));
  return batch;
}

void Outbox::post(HttpTransport& transport, std::span<const HealthReport> batch) {
  const SmallRequest request(transport,
                             {.url = url_,
                              .headers = {"Content-Type: application/octet-stream"},
                              .body = std::string(as_text(encode_health_reports(batch)))},
                             kLongestReply);
  for (const auto deadline = Clock::now() + kPatience; !request.has_ended(); transport.poll(kTick)) {
    if (Clock::now() > deadline || is_out_of_time()) fail(ErrorCode::unavailable, "no answer came in time");
  }
  if (request.status() == 0) fail(ErrorCode::unavailable, "{}", request.failure());
  if (request.status() / 100 != 2)
    fail(ErrorCode::unavailable, "HTTP {}: {:.200}", request.status(), split(request.body(), '\n').front());
  context_.log(LogLevel::step, "health reported url={} reports={}", redacted(url_), batch.size());
}

bool Outbox::is_out_of_time() const {
  const std::lock_guard lock(mutex_);
  return closes_at_ && Clock::now() > *closes_at_;
}

}  // namespace shoal
