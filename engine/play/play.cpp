#include "engine/play/play.h"

#include <shared_mutex>

#include "engine/play/fetch_early.h"
#include "store/kept_releases.h"

namespace shoal {

class Play::Impl {
 public:
  Impl(Context& context, const Path& folder, PlayOptions options, std::optional<uint64_t> limit)
      : fs_(context.fs), paths_(fs_.resolve(folder)), options_(std::move(options)) {
    // A game changes neither what the install follows nor what it holds.
    SyncOptions& sync = options_.sync;
    sync.channel.clear();
    sync.groups.clear();
    sync.dry_run = sync.stage_only = false;
    sync.required_only = true;

    open();
    displaced = view()->lease().displaced;
    opening = unchanged();
    begin_start();
    if (has_tripped()) opening = fall_back(context, limit);
    require_startable(*view());
  }

  std::shared_ptr<View> view() const {
    const std::lock_guard lock(mutex_);
    if (!view_) fail(ErrorCode::busy, "the release in {} is being changed; ask again", to_utf8(paths_.root));
    return view_;
  }

  std::optional<Resolved> resolve_ready(std::string_view path) const {
    const std::lock_guard lock(mutex_);
    return view_ ? view_->known_place(view_->find_file(path)) : std::nullopt;
  }

  ReleaseHeader header() const {
    const std::lock_guard lock(mutex_);
    return header_;
  }

  Resolved resolve(Context& context, std::string_view path, std::optional<uint64_t> limit) {
    const std::shared_lock no_trade(trade_mutex_);
    const auto held = view();
    return resolve(context, *held, held->find_file(path), limit);
  }

  VerifyReport check_critical(Context& context, std::optional<uint64_t> limit) {
    const std::shared_lock no_trade(trade_mutex_);
    const auto held = view();
    std::vector<uint32_t> critical;
    for (uint32_t i = 0; i < held->entries().size(); ++i) {
      if (held->entries()[i].critical && held->holds(i) && !held->known_place(i)) critical.push_back(i);
    }
    held->search(context, critical);
    VerifyReport report{held->offer().version, critical.size()};
    for (const uint32_t index : critical) {
      const Entry entry = held->entries()[index];
      report.size += entry.size;
      if (!held->known_place(index)) report.changed.push_back(entry.path);
    }
    // A program opens its files by itself, so a right copy elsewhere would not help it.
    if (!report.is_whole()) repair(context, *held, {report.changed.begin(), report.changed.end()}, limit);
    return report;
  }

  void confirm() {
    const std::lock_guard lock(verdict_mutex_);
    const Hash release = view()->offer().release;
    change_health(fs_, paths_, [&](Health& health) { health.confirm(release); });
    end_start();
  }

  void count_failure(const Context& context) {
    attempt(context, "count the failure", [&] {
      const std::lock_guard lock(verdict_mutex_);
      const auto held = view();
      if (!is_confirmed(*held))
        change_health(fs_, paths_, [&](Health& health) { health.count_failure(held->offer().release); });
      end_start();
    });
  }

  Reload recover(Context& context, std::string_view path, std::optional<uint64_t> limit) {
    const std::unique_lock trade(trade_mutex_);
    Reload reload = unchanged();
    {
      const auto held = view();
      // A path that the release lacks may be the very fault.
      std::optional<uint32_t> index;
      catch_error(ErrorCode::usage, [&] { index = held->find_file(path); });
      if (index) held->forget(*index);
      if (index || path.empty())
        attempt(context, "repair", [&] {
          reload.changed_paths =
              repair(context, *held, index ? std::set{held->entries()[*index].path} : std::set<std::string>(),
                     limit);
        });
    }
    if (!has_tripped()) return reload;
    Reload fallback = fall_back(context, limit);
    return fallback.fell_back ? fallback : reload;
  }

  Reload commit_staged(Context& context) {
    const std::unique_lock trade(trade_mutex_);
    return trade_lease(context, std::nullopt, [](Session& session) { return session.ready_offline(); });
  }

  bool has_had(std::string_view path) const {
    const auto held = view();
    if (held->entries().find(path)) return true;
    const auto confirmed = last_confirmed(held->state(), read_health(fs_, paths_));
    const auto release = confirmed ? read_kept_entry_list(fs_, paths_, confirmed->release) : std::nullopt;
    return release && EntryTable(release->manifest.entry_list).find(path);
  }

  void begin_start() {
    const auto held = view();
    const std::lock_guard lock(start_mutex_);
    if (start_ || !options_.counts_as_start || is_confirmed(*held)) return;
    // A full or read-only disk must not keep the game from starting.
    catch_error(ErrorCode::disk,
                [&] { start_ = std::make_unique<Start>(fs_, paths_, held->offer().release); });
  }

  void end_start() {
    const std::lock_guard lock(start_mutex_);
    start_.reset();
  }

  Reload opening;
  std::vector<Displacement> displaced;

 private:
  void open() {
    auto opened = std::make_shared<View>(fs_, paths_.root, options_);
    const std::lock_guard lock(mutex_);
    header_ = opened->header();
    view_ = std::move(opened);
  }

  void close() {
    const std::lock_guard lock(mutex_);
    view_.reset();
  }

  SyncOptions options_within(std::optional<uint64_t> limit) const {
    SyncOptions options = options_.sync;
    if (limit) options.download_limit = limit;
    return options;
  }

  Reload unchanged() const { return {header().version, header().version}; }

  static void require_startable(const View& view) {
    if (const auto obstacle = find_obstacle(view.state(), view.offer()))
      fail(ErrorCode::no_release, "{}; update the game (`shoal update`){}", obstacle->reason,
           obstacle->host_is_too_old ? ", or the app" : "");
  }

  template <typename Action>
  static void attempt(const Context& context, std::string_view what, Action action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::cancelled) throw;
      context.log(LogLevel::warning, "cannot {} now: {}", what, error.what());
    }
  }

  bool is_confirmed(const View& view) const {
    return last_confirmed(view.state(), read_health(fs_, paths_)).value_or(Offer()).release ==
           view.offer().release;
  }

  bool has_tripped() const {
    return read_health(fs_, paths_).failures_of(view()->offer().release) >= kFailuresToFallBack;
  }

  Resolved resolve(Context& context, View& view, uint32_t index, std::optional<uint64_t> limit) {
    const auto search = [&] {
      view.refresh();
      if (!view.known_place(index)) view.search(context, {&index, 1});
      return view.known_place(index);
    };
    if (auto place = search()) return *place;
    if (view.holds(index)) {
      // An updater may have the folder, or another file be beyond repair.
      attempt(context, "repair", [&] { repair(context, view, {view.entries()[index].path}, limit); });
      if (auto place = search()) return *place;
    }
    fetch_early(context, view, index, options_within(limit));
    if (auto place = search()) return *place;
    fail(ErrorCode::damaged, "{} keeps changing; check the disk, and other programs that use it",
         printable(view.entries()[index].path));
  }

  static void heed(const Context& context, std::string_view what, const SyncReport& report) {
    for (const auto& [path, moved_to] : report.displaced)
      context.log(LogLevel::warning, "{} is now {}", path, moved_to);
    if (report.awaits_consent)
      throw AwaitsConsent(fmt::format("{} needs a download of {}, which is over the limit; allow it", what,
                                      format_size(report.download_planned)),
                          report.download_planned);
  }

  // With no suspects, it hashes every file. Returns the paths that it restored.
  std::vector<std::string> repair(Context& context, View& view, std::set<std::string> suspects,
                                  std::optional<uint64_t> limit) {
    std::vector<std::string> restored;
    const SyncOptions options = options_within(limit);
    Install install(fs_, paths_.root);
    Session session(context, install, install.require_state(), options);
    session.goal().hash_everything = suspects.empty();
    session.goal().suspects = std::move(suspects);
    session.goal().changed_paths = &restored;
    heed(context, "the repair", session.sync_to(require_installed(paths_, session.state())));
    for (const std::string& file : restored)
      context.log(LogLevel::warning, "{} was damaged, and is repaired", file);
    view.refresh();
    return restored;
  }

  // `choose` gives the release to move to, if there is one.
  template <typename Choose>
  Reload trade_lease(Context& context, std::optional<uint64_t> limit, Choose choose) {
    const SyncOptions options = options_within(limit);
    Reload reload = unchanged();
    const Hash before = view()->offer().release;
    std::exception_ptr failure;
    bool is_traded = false;
    try {
      Install install(fs_, paths_.root);
      Session session(context, install, install.require_state(), options);
      std::unique_lock no_verdict(verdict_mutex_);
      const std::optional<Offer> target = choose(session);
      if (!target) return reload;
      session.goal().changed_paths = &reload.changed_paths;
      close();
      is_traded = true;
      no_verdict.unlock();
      heed(context, "version " + target->version, session.sync_offline_to(*target));
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard no_verdict(verdict_mutex_);
    if (is_traded) open();
    if (view()->offer().release != before) {
      end_start();
      begin_start();
    }
    if (failure) std::rethrow_exception(failure);
    reload.version = header().version;
    return reload;
  }

  Reload fall_back(Context& context, std::optional<uint64_t> limit) {
    const Offer bad = view()->offer();
    Reload reload = unchanged();
    attempt(context, "go back to the confirmed release", [&] {
      reload = trade_lease(context, limit, [&](Session& session) {
        // The release may have been confirmed since.
        std::optional<Offer> good = has_tripped() ? session.fallback() : std::nullopt;
        // Before the commit, or a crash between the two would let the next update bring it back.
        if (good) change_health(fs_, paths_, [&](Health& health) { health.quarantine(bad); });
        return good;
      });
    });
    reload.version = header().version;
    reload.fell_back = view()->offer().release != bad.release;
    if (!reload.fell_back) return reload;
    context.log(LogLevel::warning, "version {} failed {} times, so version {} is back until the next release",
                bad.version, kFailuresToFallBack, reload.version);
    return reload;
  }

  FileSystem& fs_;
  InstallPaths paths_;
  PlayOptions options_;

  std::shared_mutex trade_mutex_;  // held alone while the release may change
  // Keeps a confirmation or a failure with its release. Never held over a download, which may need the
  // caller's frame loop.
  std::mutex verdict_mutex_;
  mutable std::mutex mutex_;
  std::shared_ptr<View> view_;  // null during a trade
  ReleaseHeader header_;
  std::mutex start_mutex_;
  std::unique_ptr<Start> start_;
};

Play::Play(Context& context, const Path& folder, PlayOptions options, std::optional<uint64_t> limit)
    : impl_(std::make_unique<Impl>(context, folder, std::move(options), limit)) {}

Play::~Play() = default;

const Reload& Play::opening() const {
  return impl_->opening;
}

const std::vector<Displacement>& Play::displaced() const {
  return impl_->displaced;
}

std::string Play::version() const {
  return impl_->header().version;
}

std::map<std::string, std::string> Play::meta() const {
  return impl_->header().meta;
}

bool Play::has_had(std::string_view path) const {
  return impl_->has_had(path);
}

std::optional<Resolved> Play::resolve_ready(std::string_view path) const {
  return impl_->resolve_ready(path);
}

Resolved Play::resolve(Context& context, std::string_view path, std::optional<uint64_t> limit) {
  return impl_->resolve(context, path, limit);
}

VerifyReport Play::check_critical(Context& context, std::optional<uint64_t> limit) {
  return impl_->check_critical(context, limit);
}

void Play::confirm() {
  impl_->confirm();
}

Reload Play::report_failure(Context& context, std::string_view path, std::optional<uint64_t> limit) {
  count_failure(context);
  return recover(context, path, limit);
}

void Play::count_failure(const Context& context) {
  impl_->count_failure(context);
}

Reload Play::recover(Context& context, std::string_view path, std::optional<uint64_t> limit) {
  return impl_->recover(context, path, limit);
}

Reload Play::commit_staged(Context& context) {
  return impl_->commit_staged(context);
}

void Play::suspend() {
  impl_->end_start();
}

void Play::resume() {
  catch_error(ErrorCode::busy, [&] { impl_->begin_start(); });
}

void Play::share_with_children() {
  impl_->view()->lease().lock->share_with_children();
}

}  // namespace shoal
