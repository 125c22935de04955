#include "engine/health/reporter.h"

#include <utility>

#include "engine/health/anonymous.h"
#include "engine/health/outbox.h"
#include "engine/sources/refusal.h"
#include "engine/sources/url.h"
#include "engine/sync/session.h"

namespace shoal {
namespace {

// A command ends right after its last report, which must still cross a slow network.
constexpr std::chrono::seconds kCommandLastWait{1};

std::string to_tag(std::string_view typed, std::string_view what, std::string_view example) {
  std::string tag = ascii_lower(trimmed(typed));
  if (!is_health_tag(tag)) {
    fail(ErrorCode::usage,
         "'{:.60}' cannot be a {}; use up to {} letters, digits, '.', '_' and '-', as in {}",
         printable(typed), what, HealthReport::kTagSize, example);
  }
  return tag;
}

bool concerns_release(ErrorCode code) {
  return code != ErrorCode::cancelled && code != ErrorCode::usage && code != ErrorCode::busy &&
         code != ErrorCode::waiting;
}

// An install that cannot be read is worth a report too.
template <typename Read>
std::invoke_result_t<Read> or_empty(const Read& read) {
  try {
    return read();
  } catch (const Error&) {
    return {};
  }
}

// The release that a failed operation was after, as far as the install knows.
std::string wanted_version(const State& state, const Health& health) {
  if (state.staged) return state.staged->version;
  if (!state.pinned_version.empty()) return state.pinned_version;
  std::optional<Offer> offer = state.installed;
  if (const std::optional<Channel> channel = state.last_channel()) {
    const Choice choice = choose_offer(*channel, state, health);
    offer = choice.offer ? choice.offer : choice.locked;
  }
  return offer ? offer->version : "";
}

// A device that was handed the key must not name the files of a release that is still a secret.
bool is_locked_on_channel(const State& state, const std::string& version) {
  return std::ranges::any_of(state.last_channel().value_or(Channel()).offers, [&](const Offer& offer) {
    return offer.version == version && offer.is_locked();
  });
}

void add_failure(std::vector<HealthReport>& reports, const std::string& version, const Error& error) {
  reports.push_back({.event = HealthEvent::download, .error = error.code(), .version = version});
  // To a caller, wrong bytes from every source are `unavailable`. To a studio they are the news.
  const bool got_wrong_bytes = error.code() == ErrorCode::unavailable && SourceFailure::is_refusal(error);
  const ErrorCode cause = got_wrong_bytes ? ErrorCode::damaged : error.code();
  if (cause == ErrorCode::untrusted || cause == ErrorCode::damaged)
    reports.push_back({.event = HealthEvent::verification, .error = cause, .version = version});
}

std::vector<HealthReport> describe(const SyncReport& sync) {
  std::vector<HealthReport> reports;
  const bool is_in_place = !sync.staged && !sync.awaits_consent;
  const std::string& installed = is_in_place ? sync.version : sync.from_version;
  if (sync.channel_checked && !installed.empty())
    reports.push_back({.event = HealthEvent::check, .version = installed});

  // A call has one count of bytes, so a preload takes those of the update before it.
  HealthReport download{.event = HealthEvent::download,
                        .bytes = {sync.bytes_from_origin, sync.bytes_from_node, sync.bytes_from_peers,
                                  sync.changed ? sync.bytes_reused : 0},
                        .mirrors = anonymous_mirrors(sync.bytes_by_mirror)};
  const auto add_success = [&](const std::string& version) {
    reports.emplace_back(std::exchange(download, {.event = HealthEvent::download})).version = version;
    reports.push_back({.event = HealthEvent::verification, .version = version});
  };
  if (sync.preload_fetched) add_success(sync.locked_version);
  // A rollback changes files without asking any source.
  if (!sync.version.empty() && sync.changed && !sync.awaits_consent && sync.download_planned > 0)
    add_success(sync.version);
  try {
    if (sync.preload_failure) std::rethrow_exception(sync.preload_failure);
  } catch (const Error& error) {
    add_failure(reports, sync.locked_version, error);
  }
  return reports;
}

}  // namespace

class HealthReporter::Impl {
 public:
  Impl(FileSystem& fs, const Path& folder, const HealthOptions& options, std::shared_ptr<Outbox> outbox,
       std::string title)
      : fs_(fs),
        paths_(folder),
        title_(std::move(title)),
        platform_(to_tag(options.platform, "platform", "win64")),
        network_(to_tag(options.network, "kind of network", "wifi")),
        outbox_(std::move(outbox)) {}

  void send(std::vector<HealthReport> reports) {
    if (!reports.empty()) send(std::move(reports), state());
  }

  void send_failure(const Error& error) {
    const State known = state();
    const std::string version = or_empty([&] { return wanted_version(known, read_health(fs_, paths_)); });
    std::vector<HealthReport> reports;
    add_failure(reports, version, error);
    send(std::move(reports), known);
  }

 private:
  State state() const {
    return or_empty([&] { return read_state(fs_, paths_.state).value_or(State()); });
  }

  void send(std::vector<HealthReport> reports, const State& known) {
    for (HealthReport& report : reports) {
      report.title = known.keys.title.empty() ? title_ : known.keys.title;
      report.platform = platform_;
      report.network = network_;
      if (!report.files.empty() && is_locked_on_channel(known, report.version)) report.files.clear();
    }
    std::erase_if(reports, [](const HealthReport& report) { return !is_valid(report); });
    outbox_->add(reports);
  }

  FileSystem& fs_;
  const InstallPaths paths_;
  const std::string title_;
  const std::string platform_;
  const std::string network_;
  const std::shared_ptr<Outbox> outbox_;
};

HealthReporter::HealthReporter(const Context& context, const Path& folder, const HealthOptions& options,
                               const NetworkOptions& network, std::string title)
    : HealthReporter(context.fs, folder, options,
                     options.tracker.empty() ? nullptr
                                             : std::make_shared<Outbox>(context, options.tracker, network,
                                                                        native_threads(), kCommandLastWait),
                     std::move(title)) {}

HealthReporter::HealthReporter(FileSystem& fs, const Path& folder, const HealthOptions& options,
                               std::shared_ptr<Outbox> outbox, std::string title) {
  if (outbox) impl_ = std::make_unique<Impl>(fs, folder, options, std::move(outbox), std::move(title));
}

HealthReporter::~HealthReporter() = default;

SyncReport HealthReporter::watch(const SyncOptions& options, const std::function<SyncReport()>& sync) {
  if (!impl_ || options.dry_run) return sync();
  try {
    SyncReport report = sync();
    impl_->send(describe(report));
    return report;
  } catch (const Error& error) {
    fetch_failed(error);
    throw;
  }
}

void HealthReporter::fetch_failed(const Error& error) {
  if (impl_ && concerns_release(error.code())) impl_->send_failure(error);
}

void HealthReporter::verified(const VerifyReport& report) {
  if (!impl_) return;
  HealthReport result{.event = HealthEvent::verification, .version = report.version};
  if (!report.is_whole()) {
    std::vector<std::string> damaged = report.changed;
    damaged.insert(damaged.end(), report.missing.begin(), report.missing.end());
    result.error = ErrorCode::damaged;
    result.files = anonymous_files(damaged);
  }
  impl_->send({std::move(result)});
}

void HealthReporter::loaded(const std::string& version) {
  if (impl_) impl_->send({{.event = HealthEvent::load, .version = version}});
}

void HealthReporter::load_failed(const std::string& version, std::string_view path) {
  if (!impl_) return;
  impl_->send({{.event = HealthEvent::load,
                .error = ErrorCode::damaged,
                .version = version,
                .files = anonymous_files(std::array{std::string(path)})}});
}

void HealthReporter::reloaded(const Reload& reload) {
  if (impl_ && reload.fell_back)
    impl_->send({{.event = HealthEvent::fallback, .version = reload.from_version}});
}

}  // namespace shoal
