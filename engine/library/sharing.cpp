#include "engine/library/sharing.h"

#include <utility>

#include "engine/library/job.h"
#include "store/install_paths.h"

namespace shoal::library {

std::function<void(LogLevel, const std::string&)> sink_for(const LogSink& log, uint64_t game) {
  if (!log) return {};
  return [&log, game](LogLevel level, const std::string& line) { log(level, game, line); };
}

Sharing::Sharing(FileSystem& fs, const LogSink& log, SharingOptions options)
    : context_(fs), log_(log), options_(std::move(options)) {
  context_.log_sink = sink_for(log, 0);
  resume();
}

Sharing::~Sharing() {  // NOLINT(bugprone-exception-escape): only if memory runs out
  suspend();
}

std::shared_ptr<Swarm> Sharing::swarm() const {
  const std::lock_guard lock(mutex_);
  return swarm_;
}

SharingStatus Sharing::status() const {
  const std::lock_guard lock(mutex_);
  SharingStatus status{.bytes_uploaded = uploaded_before_ + (swarm_ ? swarm_->bytes_uploaded() : 0)};
  for (const auto& [game, seeded] : games_) status.games += seeded.is_shared ? 1 : 0;
  if (status.games > 0) status.address = address_;
  return status;
}

void Sharing::set_limits(const Limits& limits, bool metered) {
  const std::lock_guard lock(mutex_);
  options_.peers.upload_rate = limits.upload_rate;
  options_.peers.download_rate = limits.download_rate;
  options_.peers.metered = metered;
  if (swarm_) swarm_->set_limits(limits.upload_rate, limits.download_rate, metered);
}

Sharing::Seeded& Sharing::enrol(uint64_t game, const Path& folder, const NetworkOptions& network) {
  const auto [entry, is_new] = games_.try_emplace(game, context_.fs);
  Seeded& seeded = entry->second;
  if (!is_new) return seeded;
  seeded.context.threads = 1;
  seeded.context.log_sink = sink_for(log_, game);
  seeded.folder = folder;
  seeded.options.network = network;
  return seeded;
}

void Sharing::seed(uint64_t game, const Path& folder, const NetworkOptions& network,
                   Clock::time_point until) {
  const std::lock_guard lock(mutex_);
  enrol(game, folder, network).until = until;
  wake();
}

void Sharing::linger(uint64_t game, const Path& folder, const NetworkOptions& network,
                     bool channel_is_fresh) {
  const std::lock_guard lock(mutex_);
  if (options_.linger.count() == 0 && !games_.contains(game)) {
    if (swarm_) swarm_->drop_kept();
    return;
  }
  const bool is_new = !games_.contains(game);
  Seeded& seeded = enrol(game, folder, network);
  if (is_new) seeded.options.channel_is_fresh = channel_is_fresh;
  seeded.until = std::max(seeded.until, Clock::now() + options_.linger);
  wake();
}

void Sharing::stop(uint64_t game) {
  std::unique_lock lock(mutex_);
  for (auto found = games_.find(game); found != games_.end(); found = games_.find(game)) {
    if (stepping_ == &found->second) {
      found->second.context.cancel_requested = true;
      changed_.wait(lock);
    } else {
      games_.erase(found);
    }
  }
  if (swarm_) swarm_->drop_kept();
  changed_.notify_all();
}

void Sharing::suspend() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Swarm> swarm = std::exchange(swarm_, nullptr);
  for (auto& [game, seeded] : games_) seeded.context.cancel_requested = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !is_running_; });
  thread_.reset();
  for (auto& [game, seeded] : games_) {
    seeded.seeder.reset();
    seeded.is_shared = seeded.options.channel_is_fresh = false;
    seeded.context.cancel_requested = false;
  }
  if (swarm) uploaded_before_ += swarm->bytes_uploaded();
  lock.unlock();  // saying goodbye to a tracker takes a moment
}

void Sharing::resume() {
  const std::lock_guard lock(mutex_);
  if (!swarm_) swarm_ = open_swarm(context_, options_.peers);
  wake();
}

void Sharing::wake() {
  changed_.notify_all();
  if (is_running_ || !swarm_ || games_.empty()) return;
  thread_ = native_threads().start([this] { run(); });
  is_running_ = true;
}

void Sharing::run() {
  keep_sigpipe_away();
  std::unique_lock lock(mutex_);
  while (swarm_ && !games_.empty()) {
    const auto next = std::ranges::min_element(games_, {}, [](const auto& game) { return game.second.due; });
    Seeded& seeded = next->second;
    if (const auto due = seeded.due; Clock::now() < due) {
      changed_.wait_until(lock, due);
      continue;
    }
    bool goes_on = Clock::now() < seeded.until;
    if (goes_on) {
      Swarm& swarm = *swarm_;
      stepping_ = &seeded;
      lock.unlock();
      goes_on = step(seeded, swarm);
      lock.lock();
      stepping_ = nullptr;
      seeded.due = Clock::now() + Seeder::kPeriod;
    }
    if (!goes_on) {
      games_.erase(next);
      if (swarm_) swarm_->drop_kept();
    }
    changed_.notify_all();
  }
  is_running_ = false;
  changed_.notify_all();
}

bool Sharing::step(Seeded& seeded, Swarm& swarm) {
  try {
    if (!seeded.seeder && !context_.fs.info(InstallPaths(seeded.folder).state).exists()) return true;
    if (!seeded.seeder) seeded.seeder = open_seeder(seeded.context, swarm, seeded.folder, seeded.options);
    seeded.seeder->step();
    std::string address = swarm.address();
    const std::lock_guard lock(mutex_);
    address_ = std::move(address);
    seeded.is_shared = true;
  } catch (...) {
    const Error error = current_error();
    if (error.code() == ErrorCode::cancelled) return true;
    seeded.context.log(LogLevel::warning, "not seeding: {}", error.what());
    return false;
  }
  return true;
}

}  // namespace shoal::library
