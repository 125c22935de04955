// What all of a host's games share: the queue, the limits, the link and the peers.
#pragma once

#include <set>

#include "engine/library/http_relay.h"
#include "engine/library/reporting.h"
#include "engine/library/scheduler.h"
#include "engine/library/sharing.h"
#include "engine/sources/shared_rate.h"

namespace shoal::library {

class Game;

// What the pointers lead to must outlive the library. Null is the system's own.
struct LibraryOptions {
  FileSystem* files = nullptr;
  ThreadSource* threads = nullptr;
  HttpRelay* http = nullptr;
  LogSink log;
  std::function<void()> wake;
  size_t event_capacity = 1024;
  Limits limits;
  std::optional<SharingOptions> sharing;
  std::string node;        // as for choose_node()
  NetworkOptions network;  // of which `ca_file` and `stall_timeout` count
};

// Thread-safe. Its games must be destroyed before it.
class Library {
 public:
  // Starts no thread. Throws `usage` for options that are malformed or exclude each other.
  explicit Library(LibraryOptions options);

  // Throws as divide(), and then changes nothing.
  void set_limits(const Limits& limits);
  void set_metered(bool metered);
  // Waits until no job runs and no connection is open.
  void suspend();
  void resume();

  // For the games. `paused` is as for HttpRelay::open().
  uint64_t add(Game& game);
  void remove(Game& game);
  NetworkOptions network(const std::atomic<bool>* paused);
  std::string find_node(Context& context, const std::function<std::string()>& title) const;

  const LibraryOptions options;
  FileSystem& fs;
  ThreadSource& threads;
  SharedRate rate;
  Events events;
  const std::unique_ptr<Sharing> sharing;  // null with peers off
  Reporting reporting;
  Scheduler scheduler;

 private:
  void tell_games(void (Game::*news)());

  std::mutex limits_mutex_;
  Limits limits_;
  bool is_metered_ = false;

  std::mutex life_mutex_;  // over a suspend or a resume
  bool is_suspended_ = false;
  std::mutex games_mutex_;
  std::set<Game*> games_;
  uint64_t last_game_ = 0;
};

}  // namespace shoal::library
