// The jobs of a game that is being played.
#include <utility>

#include "engine/library/game.h"

namespace shoal::library {
namespace {

void give_reload(Attempt& attempt, const Play& play, Reload reload, bool is_news) {
  const auto reloaded = std::make_shared<const Reloaded>(Reloaded{std::move(reload), play.meta()});
  attempt.result = reloaded;
  const Reload& told = reloaded->reload;
  if (!told.fell_back && !(is_news && (told.version != told.from_version || !told.changed_paths.empty())))
    return;
  attempt.raise({.type = told.fell_back ? EventType::fell_back : EventType::reload,
                 .message = told.version,
                 .reloaded = reloaded});
}

// Runs `action`. A download that is over the limit makes the job wait.
void unless_over_limit(Attempt& attempt, const std::function<void()>& action) {
  try {
    action();
  } catch (const AwaitsConsent& error) {
    attempt.wait = Wait::consent;
    attempt.awaited_size = error.size;
  }
}

}  // namespace

std::shared_ptr<Play> Game::playing() const {
  const std::lock_guard lock(mutex_);
  return play_;
}

std::shared_ptr<Play> Game::require_playing() const {
  if (auto play = playing()) return play;
  fail(ErrorCode::usage, "the game in {} is not being played; start to play it, and wait for that job",
       to_utf8(folder_));
}

JobPtr Game::play(const StartOptions& start_options) {
  const auto work = [this, start_options](Attempt& attempt) {
    Context& context = attempt.context;
    PlayOptions options{sync_options(attempt, read_state()), start_options.hash_everything,
                        start_options.counts_as_start};
    options.sync.network = network(nullptr);
    // The link may change while the game runs, so each call brings its own limit.
    options.sync.download_limit.reset();
    options.sync.metered = false;
    auto play = std::make_shared<Play>(context, folder_, std::move(options), attempt.terms.download_limit);
    // At once, since a second run would not fall back again.
    give_reload(attempt, *play, play->opening(), false);
    health().reloaded(play->opening());
    for (const auto& [path, moved_to] : play->displaced())
      context.log(LogLevel::warning, "{} is now {}", path, moved_to);
    if (start_options.check_critical) {
      const VerifyReport critical = play->check_critical(context, attempt.terms.download_limit);
      if (critical.files > 0) health().verified(critical);
    }
    if (start_options.share_with_children) play->share_with_children();
    const std::lock_guard lock(mutex_);
    play_ = std::move(play);
  };
  const std::lock_guard lock(opening_mutex_);
  if (playing() || (opening_ && !opening_->is_done))
    fail(ErrorCode::usage, "the game in {} is being played already; stop that first", to_utf8(folder_));
  // A fallback needs the folder, and an update that starts with every launch must not stand in its way.
  opening_ = start({.lane = Lane::play,
                    .claim = Claim::take_unless_playable,
                    .work = [work](Attempt& attempt) { unless_over_limit(attempt, [&] { work(attempt); }); },
                    .downloads = true});
  return opening_;
}

std::optional<Resolved> Game::resolve_ready(std::string_view path) const {
  return require_playing()->resolve_ready(path);
}

JobPtr Game::resolve(std::string path, bool may_wait) {
  const auto work = [this, path = std::move(path), may_wait](Attempt& attempt) {
    const auto fetch = [&] {
      try {
        attempt.result = require_playing()->resolve(attempt.context, path, attempt.terms.download_limit);
      } catch (const Error& error) {
        health().fetch_failed(error);
        throw;
      }
    };
    may_wait ? unless_over_limit(attempt, fetch) : fetch();
  };
  return start(
      {.lane = Lane::play, .claim = Claim::none, .work = work, .downloads = true, .halts_queue = true});
}

void Game::confirm() {
  const std::shared_ptr<Play> play = require_playing();
  play->confirm();
  health().loaded(play->version());
}

void Game::count_failure(std::string_view path) {
  const std::shared_ptr<Play> play = require_playing();
  Context context(library_.fs);
  context.log_sink = sink_for(library_.options.log, id_);
  play->count_failure(context);
  health().load_failed(play->version(), path);
}

JobPtr Game::report_failure(std::string path) {
  // Not in the job, since a game that fails often quits at once, which cancels that.
  count_failure(path);
  const auto work = [this, path = std::move(path)](Attempt& attempt) {
    const std::shared_ptr<Play> play = require_playing();
    Reload reload = play->recover(attempt.context, path, attempt.terms.download_limit);
    health().reloaded(reload);
    give_reload(attempt, *play, std::move(reload), true);
  };
  return start({.lane = Lane::play, .claim = Claim::take, .work = work, .downloads = true});
}

JobPtr Game::commit_staged() {
  require_playing();
  const auto work = [this](Attempt& attempt) {
    const std::shared_ptr<Play> play = require_playing();
    give_reload(attempt, *play, play->commit_staged(attempt.context), true);
  };
  return start({.lane = Lane::play, .claim = Claim::take, .work = work});
}

void Game::stop_playing() {
  end_jobs([](const Job& job) { return job.plan.lane == Lane::play; });
  std::shared_ptr<Play> ended;  // outside the lock, since that writes to the disk
  const std::lock_guard lock(mutex_);
  ended = std::exchange(play_, nullptr);
}

void Game::suspend() {
  if (const auto play = playing()) play->suspend();
}

void Game::resume() {
  if (const auto play = playing()) play->resume();
}

}  // namespace shoal::library
