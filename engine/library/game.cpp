#include "engine/library/game.h"

#include "engine/play/view.h"
#include "engine/sources/http/mirrors.h"
#include "protocol/names.h"

namespace shoal::library {
namespace {

SyncOptions checked(SyncOptions sync, const TitleFile& trust, FileSystem& fs) {
  if (!sync.channel.empty()) sync.channel = to_channel_name(sync.channel);
  check_headers(sync.network.headers);
  std::vector<std::string> urls = sync.mirrors;
  urls.push_back(sync.source);
  std::erase_if(urls, [](const std::string& location) { return !is_url(location); });
  Context context(fs);
  if (!urls.empty()) open_source(context, urls, {});  // which refuses a malformed one
  sync.trust = trust;
  return sync;
}

// The host may change its working folder later. The host's own storage has none.
Path anchored(Path folder, const Library& library) {
  return library.options.files != nullptr ? std::move(folder) : std::filesystem::absolute(folder);
}

}  // namespace

Game::Game(Library& library, Path folder, TitleFile trust, SyncOptions sync)
    : library_(library),
      folder_(anchored(std::move(folder), library)),
      trust_(std::move(trust)),
      sync_(checked(std::move(sync), trust_, library.fs)),
      id_(library.add(*this)) {}

Game::~Game() {  // NOLINT(bugprone-exception-escape): only if memory runs out
  library_.remove(*this);
  end_jobs([](const Job&) { return true; });
  if (library_.sharing) library_.sharing->stop(id_);
}

JobPtr Game::start(JobPlan plan) {
  plan.game = id_;
  plan.work = [this, work = std::move(plan.work)](Attempt& attempt) {
    attempt.context.log_sink = sink_for(library_.options.log, id_);
    {
      const std::lock_guard lock(mutex_);
      attempt.context.held_keys = keys_;
    }
    work(attempt);
  };
  return library_.scheduler.add(std::move(plan));
}

void Game::add_key(const ReleaseKey& key) {
  const std::lock_guard lock(mutex_);
  HeldKeys held = keys_ ? *keys_ : HeldKeys();
  if (std::ranges::count(held.keys, key) == 0) held.keys.push_back(key);
  keys_ = std::make_shared<const HeldKeys>(std::move(held));
}

void Game::end_jobs(const Scheduler::Filter& filter) {
  const auto jobs =
      library_.scheduler.cancel([&](const Job& job) { return job.plan.game == id_ && filter(job); });
  for (const JobPtr& job : jobs) library_.scheduler.wait(*job, std::nullopt);
}

std::optional<State> Game::read_state() const {
  std::optional<State> state;
  catch_error(ErrorCode::damaged,
              [&] { state = shoal::read_state(library_.fs, InstallPaths(folder_).state); });
  return state;
}

NetworkOptions Game::network(const std::atomic<bool>* paused) const {
  NetworkOptions network = library_.network(paused);
  network.headers = sync_.network.headers;
  network.sign = sync_.network.sign;
  return network;
}

SyncOptions Game::sync_options(Attempt& attempt, const std::optional<State>& state) const {
  SyncOptions options = sync_;
  options.network = network(&attempt.paused_by_host);
  options.metered = attempt.terms.required_only;
  options.download_limit = attempt.terms.download_limit;
  if (attempt.terms.metered && options.preference == Preference::automatic)
    options.preference = Preference::bytes;
  if (!state && options.source.empty() && !trust_.urls.empty()) options.source = trust_.urls.front();
  if (!state) return options;
  // The player may have chosen other groups since.
  if (state->installed) options.groups.clear();
  // Only a source that is new has to answer before a staged release is committed.
  if (!options.source.empty() &&
      state->source ==
          (is_url(options.source) ? options.source : to_utf8(library_.fs.resolve(to_path(options.source)))))
    options.source.clear();
  return options;
}

JobPtr Game::unpin(const JobOptions& options) {
  const auto work = [this, options](Attempt& attempt) {
    const std::optional<State> state = read_state();
    const std::string version = state && state->installed ? state->installed->version : "";
    const bool was_pinned =
        options.dry_run ? state && !state->pinned_version.empty() : shoal::unpin(attempt.context, folder_);
    attempt.result = SyncReport{.version = version, .from_version = version, .changed = was_pinned};
  };
  return start({.work = work, .goes_first = options.goes_first});
}

JobPtr Game::verify(const JobOptions& options) {
  const auto work = [this](Attempt& attempt) {
    const VerifyReport report = shoal::verify(attempt.context, folder_, sync_);
    attempt.result = report;
    health().verified(report);
    if (!report.is_whole())
      fail(ErrorCode::damaged, "{} files of {} are missing and {} are changed; repair it",
           report.missing.size(), to_utf8(folder_), report.changed.size());
  };
  return start({.work = work, .goes_first = options.goes_first, .pauses_in_place = true});
}

// A launcher acts on a status, so it must not repeat what only the disk vouches for.
void Game::distrust_unless_signed(Status& status) const {
  if (status.version.empty()) return;
  const PlayOptions options{{.trust = trust_}};
  std::optional<Error> refusal;
  const auto damage = catch_error(ErrorCode::damaged, [&] {
    refusal = catch_error(ErrorCode::untrusted, [&] { const View view(library_.fs, folder_, options); });
  });
  if (damage) refusal = damage;
  if (!refusal) return;
  status.startable = false;
  status.verdict = Verdict::update_required;
  status.reason = refusal->what();
  if (status.offered_meta == status.meta) status.offered_meta.clear();
  status.meta.clear();
}

JobPtr Game::read_status(bool asks_channel) {
  const auto work = [this](Attempt& attempt) {
    if (!library_.fs.info(InstallPaths(folder_).state).exists()) {
      attempt.result = Status{.title = trust_.trust.title,
                              .source = redacted(sync_options(attempt, {}).source),
                              .channel = sync_.channel.empty() ? std::string(kDefaultChannel) : sync_.channel,
                              .verdict = Verdict::update_required,
                              .reason = "nothing is installed yet"};
      return;
    }
    Status found;
    if (attempt.has_folder) {
      try {
        found = check(attempt.context, folder_, sync_options(attempt, read_state()));
      } catch (const Error& error) {
        health().fetch_failed(error);
        throw;
      }
    } else {
      // A job that holds the folder has asked the channel itself.
      found = status(attempt.context, folder_, sync_.host);
    }
    distrust_unless_signed(found);
    attempt.result = std::move(found);
  };
  return start({.lane = Lane::inquiry, .claim = asks_channel ? Claim::if_free : Claim::none, .work = work});
}

void Game::seed(std::optional<std::chrono::seconds> duration) {
  if (!library_.sharing) fail(ErrorCode::usage, "peers are off; give the engine peer options to seed");
  if (duration == std::chrono::seconds(0)) return library_.sharing->stop(id_);
  library_.sharing->seed(id_, folder_, network(nullptr),
                         duration ? Sharing::Clock::now() + *duration : Sharing::Clock::time_point::max());
}

}  // namespace shoal::library
