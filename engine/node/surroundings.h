// What a title's workers share with each other and with the rest of the node.
#pragma once

#include "engine/node/activity.h"
#include "engine/node/fill/spools.h"
#include "engine/node/fill/uplink.h"
#include "engine/node/node_options.h"

namespace shoal::caching {

// One for each node. Its members are thread-safe.
struct Commons {
  Commons(Context& host, const NodeOptions& options)
      : context(host),
        check_interval(options.check_interval),
        swarm(options.swarm),
        cache(host.fs, options.cache, options.disk_budget),
        uplink(options.uplink_bytes_per_second) {}

  Context& context;
  const std::chrono::milliseconds check_interval;
  Swarm* const swarm;  // may be null
  Activity activity{context};
  ObjectCache cache;
  Spools spools{cache};
  Uplink uplink;
};

// One for each title. Its members are thread-safe.
struct Surroundings {
  Surroundings(Commons& commons, uint32_t owner_id) : node(commons), owner(owner_id) {
    context.threads = 1;
    context.log_sink = commons.context.log_sink;
  }

  Commons& node;
  const uint32_t owner;              // stands for the title in the cache
  Context context{node.context.fs};  // cancelled when the title stops
  Meter meter{&node.activity.meter};
  std::atomic<uint64_t> filled{
      0};  // bytes of objects that have come, which tell clients that waiting is of use

  bool is_stopping() const { return context.cancel_requested; }
  void report(std::string_view error) const {
    if (!is_stopping()) node.activity.note_error(name(), error);
  }

  std::string name() const {
    const std::lock_guard lock(mutex_);
    return name_;
  }
  void rename(std::string name) {
    const std::lock_guard lock(mutex_);
    name_ = std::move(name);
  }

 private:
  mutable std::mutex mutex_;
  std::string name_;
};

}  // namespace shoal::caching
