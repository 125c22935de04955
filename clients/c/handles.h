// What the header's opaque handles are.
#pragma once

#include <unordered_map>

#include "clients/c/boundary.h"
#include "clients/c/views.h"
#include "engine/library/game.h"

namespace shoal::c {

// The handles that a host has not freed yet. Thread-safe.
template <typename Handle>
class Handles {
 public:
  template <typename... Args>
  Handle* make(Args&&... args) {
    auto handle = std::make_unique<Handle>(std::forward<Args>(args)...);
    const std::lock_guard lock(mutex_);
    return all_.emplace(handle.get(), std::move(handle)).first->first;
  }

  void free(Handle* handle) {
    std::unique_lock lock(mutex_);
    const auto owner = all_.extract(handle);
    lock.unlock();  // destroying it may take a while
  }

 private:
  std::mutex mutex_;
  std::unordered_map<Handle*, std::unique_ptr<Handle>> all_;
};

}  // namespace shoal::c

struct shoal_job {
  explicit shoal_job(shoal_engine& owner) : engine(owner) {}

  shoal_engine& engine;
  shoal::library::JobPtr job;
  std::mutex mutex;
  std::unique_ptr<shoal::c::View> view;  // made when it is first asked for
};

struct shoal_game {
  shoal_game(shoal_engine& owner, const shoal_game_options& options);

  shoal_engine& engine;
  shoal::library::Game game;
};

struct shoal_engine {
  explicit shoal_engine(const shoal_engine_options& options);

  const std::unique_ptr<shoal::FileSystem> files;
  const std::unique_ptr<shoal::ThreadSource> threads;
  const std::unique_ptr<shoal::library::HttpRelay> http;
  shoal::library::Library library;
  shoal::c::Handles<shoal_job> jobs;
  shoal::c::Handles<shoal_game> games;

  // What the last event that was polled points to.
  std::mutex event_mutex;
  shoal::library::Event event;
  std::optional<shoal::c::View> event_view;
};

namespace shoal::c {

// Calls start(library::Game&), and gives the host a handle on the job if it wants one.
template <typename Start>
shoal_code start_job(shoal_game* game, shoal_job** job, shoal_error* error, const Start& start) noexcept {
  if (job != nullptr) *job = nullptr;
  shoal_job* handle = nullptr;
  const shoal_code code = guarded(error, [&] {
    shoal_game& owner = required(game, "game");
    // The handle comes first, so that a failure leaves no job running.
    if (job != nullptr) handle = owner.engine.jobs.make(owner.engine);
    library::JobPtr started = start(owner.game);
    if (job == nullptr) return;
    handle->job = std::move(started);
    *job = handle;
  });
  if (code != SHOAL_OK) shoal_job_release(handle);
  return code;
}

}  // namespace shoal::c
