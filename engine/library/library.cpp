#include "engine/library/library.h"

#include <utility>

#include "engine/discovery/find_node.h"
#include "engine/library/game.h"
#include "engine/sources/url.h"

namespace shoal::library {
namespace {

constexpr size_t kMostEvents = 1'000'000;

LibraryOptions checked(LibraryOptions options) {
  if (options.event_capacity > kMostEvents)
    fail(ErrorCode::usage, "an engine holds at most {} events; ask for fewer", kMostEvents);
  const bool searches = options.node == "auto";
  if (!options.node.empty() && !searches && options.node != "off" && !Url::parse(options.node))
    fail(ErrorCode::usage, "a node is a URL like http://10.0.0.2:8080, or 'auto' or 'off'");
  if ((options.sharing || searches) && (options.http != nullptr || options.threads != nullptr)) {
    fail(ErrorCode::usage,
         "{} the system's sockets and threads; turn that off, or leave out the host's HTTP and threads",
         searches ? "looking for a node uses" : "peers use");
  }
  return options;
}

}  // namespace

Library::Library(LibraryOptions given)
    : options(checked(std::move(given))),
      fs(options.files != nullptr ? *options.files : native_file_system()),
      threads(options.threads != nullptr ? *options.threads : native_threads()),
      events(options.event_capacity, options.wake),
      sharing(options.sharing ? std::make_unique<Sharing>(fs, options.log, *options.sharing) : nullptr),
      reporting(fs, threads, network(nullptr), sink_for(options.log, 0)),
      scheduler(fs, threads, events) {
  set_limits(options.limits);
}

void Library::set_limits(const Limits& limits) {
  const std::lock_guard lock(limits_mutex_);
  scheduler.set_limits(limits);
  limits_ = limits;
  rate.set(limits.download_rate);
  if (sharing) sharing->set_limits(limits_, is_metered_);
}

void Library::set_metered(bool metered) {
  const std::lock_guard lock(limits_mutex_);
  is_metered_ = metered;
  scheduler.set_metered(metered);
  if (sharing) sharing->set_limits(limits_, is_metered_);
}

void Library::suspend() {
  const std::lock_guard lock(life_mutex_);
  is_suspended_ = true;
  // First, since the app may be ended before the jobs have stopped; and again for a start that they made.
  tell_games(&Game::suspend);
  scheduler.suspend();
  tell_games(&Game::suspend);
  if (sharing) sharing->suspend();
  reporting.suspend();
}

void Library::resume() {
  const std::lock_guard lock(life_mutex_);
  if (!std::exchange(is_suspended_, false)) return;
  if (sharing) sharing->resume();
  scheduler.resume();
  tell_games(&Game::resume);
  reporting.resume();
}

void Library::tell_games(void (Game::*news)()) {
  const std::lock_guard lock(games_mutex_);
  for (Game* game : games_) (game->*news)();
}

uint64_t Library::add(Game& game) {
  const std::lock_guard lock(games_mutex_);
  games_.insert(&game);
  return ++last_game_;
}

void Library::remove(Game& game) {
  const std::lock_guard lock(games_mutex_);
  games_.erase(&game);
}

NetworkOptions Library::network(const std::atomic<bool>* paused) {
  NetworkOptions network = options.network;
  network.shared_rate = &rate;
  if (Url::parse(options.node)) network.node = options.node;
  if (options.http == nullptr) return network;
  network.open_transport = [http = options.http, paused](const TransportOptions&) {
    return http->open(paused);
  };
  network.transport_is_eager = true;
  return network;
}

std::string Library::find_node(Context& context, const std::function<std::string()>& title) const {
  return choose_node(context, options.node,
                     options.sharing ? std::optional(options.sharing->peers.listen) : std::nullopt, title);
}

}  // namespace shoal::library
