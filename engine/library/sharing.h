// An engine's presence among peers: one swarm for all downloads, and one thread that seeds all games.
#pragma once

#include <condition_variable>
#include <map>

#include "engine/library/budget.h"
#include "engine/runtime/thread.h"
#include "engine/sync/seeding.h"

namespace shoal::library {

// Gets single printable lines from any thread. `game` is 0 for the engine's own.
using LogSink = std::function<void(LogLevel, uint64_t game, const std::string&)>;

// A sink for one game's contexts. It is empty if `log` is.
std::function<void(LogLevel, const std::string&)> sink_for(const LogSink& log, uint64_t game);

struct SharingOptions {
  PeerOptions peers;
  std::chrono::seconds linger{0};
};

struct SharingStatus {
  size_t games = 0;
  uint64_t bytes_uploaded = 0;
  std::string address;
};

// Thread-safe.
class Sharing {
 public:
  using Clock = std::chrono::steady_clock;

  // Opens no socket yet. `fs` and `log` must outlive it. Throws as open_swarm().
  Sharing(FileSystem& fs, const LogSink& log, SharingOptions options);
  ~Sharing();

  // Null while it is suspended.
  std::shared_ptr<Swarm> swarm() const;
  SharingStatus status() const;
  void set_limits(const Limits& limits, bool metered);

  // Seeds the game until then, from whenever its folder holds an install.
  void seed(uint64_t game, const Path& folder, const NetworkOptions& network, Clock::time_point until);
  // The same after a download, for as long as the options say, unless it is seeded for longer already.
  void linger(uint64_t game, const Path& folder, const NetworkOptions& network, bool channel_is_fresh);
  // Waits until nothing of the game's is in use.
  void stop(uint64_t game);

  // Waits until the port is closed. No job may be running, and one thread at a time calls these two.
  void suspend();
  void resume();

 private:
  struct Seeded {
    explicit Seeded(FileSystem& fs) : context(fs) {}

    Context context;
    Path folder;
    SeedOptions options;
    Clock::time_point until, due;
    std::unique_ptr<Seeder> seeder;  // the thread's
    bool is_shared = false;
  };

  Seeded& enrol(uint64_t game, const Path& folder, const NetworkOptions& network);
  void wake();
  void run();
  bool step(Seeded& seeded, Swarm& swarm);

  Context context_;
  const LogSink& log_;
  SharingOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Swarm> swarm_;
  uint64_t uploaded_before_ = 0;  // by swarms that a suspend ended
  std::string address_;
  std::map<uint64_t, Seeded> games_;
  const Seeded* stepping_ = nullptr;
  bool is_running_ = false;
  std::unique_ptr<Thread> thread_;
};

}  // namespace shoal::library
