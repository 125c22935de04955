#include "engine/node/follow/follower.h"

#include <utility>

#include "engine/sync/channel_check.h"
#include "protocol/limits.h"
#include "protocol/signed_document.h"

namespace shoal::caching {
namespace {

using namespace std::chrono_literals;

// However many players ask.
constexpr auto kShortestInterval = 250ms;
// For a folder, whose disk may just have been attached, and after a failure.
constexpr std::chrono::milliseconds kEagerInterval = 5s;

// Notes the files that its caller accepts.
class RecordingSource final : public Source {
 public:
  explicit RecordingSource(Source& source) : source_(source) {}

  SignedFiles files;

  bool read_file(const std::string& path, size_t max_size, Presence presence,
                 const AcceptFile& accept) override {
    return source_.read_file(path, max_size, presence, [&](ByteView bytes) {
      accept(bytes);
      files[path] = to_bytes(bytes);
    });
  }
  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    source_.read_parts(parts, accept, options);
  }
  void add_mirrors(std::span<const std::string> /*urls*/) override {}
  uint64_t bytes_received() const override { return source_.bytes_received(); }
  uint64_t requests_made() const override { return source_.requests_made(); }

 private:
  Source& source_;
};

}  // namespace

Follower::Follower(Surroundings& title, TitleState& state, std::span<const std::string> locations,
                   NetworkOptions options)
    : title_(title),
      state_(state),
      location_(locations.front()),
      source_(open_source(title.context, locations, std::move(options))) {}

void Follower::run() {
  const std::chrono::milliseconds interval = title_.node.check_interval;
  while (!title_.is_stopping()) {
    const auto began_at = SteadyClock::now();
    look();
    wakeup_.wait(is_url(location_) && !is_cut_off() ? interval : std::min(interval, kEagerInterval));
    while (!title_.is_stopping() && SteadyClock::now() < began_at + kShortestInterval)
      std::this_thread::sleep_for(10ms);
  }
}

void Follower::look() {
  std::unique_lock lock(mutex_);
  began_at_ = SteadyClock::now();
  lock.unlock();
  const uint64_t received = source_->bytes_received();
  const std::vector<std::string> configured = state_.policy().configured_channels();
  std::map<std::string, ChannelStatus> results;
  SignedFiles found;
  std::optional<Error> outage;
  bool has_answered = false;
  const std::set<std::string> followed = state_.followed_channels(false);
  const std::set<std::string> with_sought = state_.followed_channels();
  std::vector<std::string> names(with_sought.begin(), with_sought.end());
  const auto is_configured = [&](const std::string& name) {
    return std::ranges::count(configured, name) > 0;
  };
  std::stable_partition(names.begin(), names.end(),
                        [&](const std::string& name) { return followed.contains(name); });
  std::stable_partition(names.begin(), names.end(), is_configured);
  for (const std::string& name : names) {
    const std::optional<Error> error = outage ? outage : read_channel(name, found);
    // One bad file is no outage.
    has_answered =
        has_answered || (!outage && (!error || error->code() != ErrorCode::unavailable || answers()));
    if (!has_answered) outage = error;
    ChannelStatus& result = results[name] = status_of(name);
    const std::string last_error = std::exchange(result.error, error ? printable(error->what()) : "");
    if (!error) result.checked_at = seconds_since_1970();
    // Players may ask for any channel, and a folder need not hold all.
    const bool is_expected = !followed.contains(name) || (error && error->code() == ErrorCode::no_release &&
                                                          (!is_url(location_) || !is_configured(name)));
    if (error && !is_expected && result.error != last_error) title_.report(result.error);
  }
  title_.meter.add(is_url(location_) ? &Traffic::uplink_bytes : &Traffic::folder_bytes,
                   source_->bytes_received() - received);
  lock.lock();
  results_ = std::move(results);
  found_ = std::move(found);
  finished_from_ = began_at_;
  // What could not be preloaded may be there now.
  if (std::exchange(is_cut_off_, outage.has_value()) && !outage) state_.news.ring();
}

bool Follower::answers() {
  try {
    return source_->read_file(key_set_path(1), limits::kSignedDocumentSize, Presence::likely_absent,
                              [](ByteView file) { SignedDocument::parse(file); });
  } catch (const Error&) {
    return false;
  }
}

std::optional<Error> Follower::read_channel(const std::string& name, SignedFiles& found) {
  const TitleTrust trust = state_.trust();
  RecordingSource source(*source_);
  std::optional<Error> failure;
  try {
    // It has seen no channel, because an upstream that lags behind the others is not at fault.
    State client{.source = location_, .channel = name, .keys = trust.keys()};
    check_channel(title_.context, source, client);
    for (uint32_t number = 1; number <= trust.earlier_key_sets_lacking(); ++number) {
      if (!source.read_file(key_set_path(number), limits::kSignedDocumentSize, Presence::likely_absent,
                            [](ByteView) {}))
        break;
    }
  } catch (const Error& error) {
    failure = error;
  }
  state_.take(source.files);
  found.merge(source.files);
  return failure;
}

void Follower::hurry(SteadyClock::time_point since) {
  const std::lock_guard lock(mutex_);
  if (began_at_ < since) wakeup_.ring();
}

bool Follower::has_looked(SteadyClock::time_point since) const {
  const std::lock_guard lock(mutex_);
  return finished_from_ >= since;
}

bool Follower::is_cut_off() const {
  const std::lock_guard lock(mutex_);
  return is_cut_off_;
}

bool Follower::can_supply(const std::string& channel, SteadyClock::time_point since) const {
  const std::optional<Bytes> newest = state_.signed_file(channel_path(channel));
  const std::lock_guard lock(mutex_);
  if (is_cut_off_ || finished_from_ < since) return false;
  // A web cache may lag with its channel and have the objects all the same.
  const auto copy = found_.find(channel_path(channel));
  return is_url(location_) || (copy != found_.end() && copy->second == newest);
}

ChannelStatus Follower::status_of(const std::string& channel) const {
  const std::lock_guard lock(mutex_);
  const auto result = results_.find(channel);
  return result == results_.end() ? ChannelStatus{} : result->second;
}

}  // namespace shoal::caching
