#include "engine/node/node.h"

#include "engine/node/routes.h"
#include "engine/runtime/parallel.h"
#include "engine/swarm/swarm.h"

namespace shoal {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 10ms;
// A kill loses only the order of use since then.
constexpr auto kIndexSavePeriod = 5min;

ReleaseWish to_wish(const ReleaseChoice& choice, bool pinned) {
  if (!choice.version.empty()) check_label(choice.version, "version");
  return {choice.channel.empty() ? "" : to_channel_name(choice.channel), choice.version, pinned};
}

}  // namespace

class Node::Parts {
 public:
  Parts(Context& context, const NodeOptions& options)
      : commons(context, options), scrubber(commons, titles, options.scrub_bytes_per_second) {}

  void tend() {
    while (!stop && !commons.context.cancel_requested) {
      titles.tend();
      routes.resume();
      std::this_thread::sleep_for(kTick);
    }
  }

  void keep_index() {
    report_disk_error([&] { commons.cache.reconcile(stop); });
    for (auto due = SteadyClock::now(); !stop; std::this_thread::sleep_for(5 * kTick)) {
      if (SteadyClock::now() < due) continue;
      save_index();
      due = SteadyClock::now() + kIndexSavePeriod;
    }
  }

  void save_index() {
    report_disk_error([&] { commons.cache.save_index(); });
  }

  caching::Commons commons;
  caching::Titles titles{commons};
  caching::Scrubber scrubber;
  caching::Routes routes{commons, titles, scrubber};
  std::atomic<bool> stop{false};

 private:
  void report_disk_error(const std::function<void()>& action) {
    if (const auto error = catch_error(ErrorCode::disk, action))
      commons.activity.note_error("", error->what());
  }
};

Node::Node(Context& context, const NodeOptions& options) {
  if (options.check_interval <= 0ms)
    fail(ErrorCode::usage, "the interval between checks must be more than zero");
  parts_ = std::make_unique<Parts>(context, options);
  for (const TitleOptions& title : options.titles) add_title(title);
}

Node::~Node() = default;

void Node::run() {
  Parts& parts = *parts_;
  const std::array<std::function<void()>, 3> jobs{[&] { parts.tend(); }, [&] { parts.keep_index(); },
                                                  [&] { parts.scrubber.run(parts.stop); }};
  std::exception_ptr failure;
  try {
    run_threads(jobs.size(), [&](unsigned worker) {
      try {
        jobs[worker]();
      } catch (...) {
        parts.stop = true;
        throw;
      }
      parts.stop = true;
    });
  } catch (...) {
    failure = std::current_exception();
  }
  parts.titles.stop();
  parts.save_index();
  if (failure) std::rethrow_exception(failure);
}

httpd::Response Node::respond(const httpd::Request& request) {
  return parts_->routes.respond(request);
}

NodeStatus Node::status() const {
  const caching::Commons& commons = parts_->commons;
  const CacheUsage usage = commons.cache.usage();
  NodeStatus status;
  commons.activity.describe(status);
  if (commons.swarm != nullptr) status.traffic.lan_bytes += commons.swarm->bytes_uploaded();
  status.disk = {.budget = usage.budget,
                 .used = usage.used,
                 .pinned = usage.pinned,
                 .objects = usage.objects,
                 .evicted_objects = usage.evicted,
                 .checked_objects = usage.checked,
                 .damaged_objects = usage.damaged,
                 .full = commons.spools.is_full()};
  catch_error(ErrorCode::disk,
              [&] { status.disk.free = commons.context.fs.free_space(commons.cache.root()); });
  for (const auto& title : parts_->titles.all()) {
    status.fetching += title->fills().count_active();
    status.titles.push_back(title->status());
  }
  return status;
}

std::string Node::add_title(const TitleOptions& title) {
  return parts_->titles.add(title)->surroundings.name();
}

void Node::remove_title(const std::string& title) {
  parts_->titles.remove(title);
}

void Node::preload(const ReleaseChoice& choice) {
  parts_->titles.require(choice.title)->wish(to_wish(choice, false));
}

void Node::pin(const ReleaseChoice& choice) {
  parts_->titles.require(choice.title)->wish(to_wish(choice, true));
}

void Node::unpin(const ReleaseChoice& choice) {
  parts_->titles.require(choice.title)->state().decide([&](caching::ReleasePolicy& policy) {
    policy.unpin(to_wish(choice, false));
  });
}

uint64_t Node::purge(const ReleaseChoice& choice) {
  return parts_->titles.require(choice.title)->purge(to_wish(choice, false));
}

void Node::check_now(const std::string& title) {
  parts_->titles.require(title)->hurry(SteadyClock::now());
}

}  // namespace shoal
