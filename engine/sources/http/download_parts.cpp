#include <list>

#include "engine/runtime/parallel.h"
#include "engine/sources/http/downloads.h"
#include "engine/sources/http/exchange.h"
#include "engine/sources/http/part_queue.h"
#include "engine/sources/http/wanted_parts.h"

namespace shoal {
namespace {

// For the requests under way, each of which holds one part and one read.
constexpr uint64_t kMemoryForRequests = 21 * kMiB;
constexpr uint64_t kEagerRequestsAtOnce = 4;

// One request, and the parts that it is to bring.
struct Flight {
  WantedParts::Run run;
  size_t next = 0;  // in `run`
  Hash object;
  uint64_t memory = 0;
  bool has_reply = false;
  bool made_progress = false;
  std::optional<Exchange> request;

  std::span<const size_t> lacking() const { return std::span(run).subspan(next); }
  Exchange& exchange() { return *request; }  // NOLINT(bugprone-unchecked-optional-access): set at launch
};

class PartDownload {
 public:
  PartDownload(WebClient& client, std::span<const Part> parts, const PartOptions& options, PartQueue& queue)
      : client_(client),
        mirrors_(client.mirrors),
        parts_(parts),
        options_(options),
        queue_(queue),
        // A caller with another way to get the bytes is better served by hearing soon.
        max_tries_(options.on_unusable ? 2 : Mirrors::kMaxTries),
        wanted_(parts),
        unsettled_(parts.size()) {}

  // Takes back the progress of the parts that were not accepted. The workers have ended by now.
  ~PartDownload() {
    for (const PartJob& job : queue_.take_finished()) {
      if (!job.refusal) wanted_[job.index].filled = 0;
    }
    for (size_t index = 0; index < parts_.size(); ++index) count_progress(0 - wanted_[index].filled);
  }

  void run() {
    while (unsettled_ > 0 && !queue_.is_closed() && !(options_.is_moot && options_.is_moot())) {
      launch();
      if (unsettled_ == 0) break;
      client_.poll();
      flights_.remove_if([&](Flight& flight) { return flight.exchange().advance() && land(flight); });
      collect_verdicts();
      client_.window.update(SteadyClock::now(), client_.bytes_received, client_.held);
    }
    flights_.clear();
  }

 private:
  void launch() {
    for (auto next = wanted_.waiting().begin(); next != wanted_.waiting().end() && window_has_room();) {
      const size_t index = *next;
      const Attempts& attempts = wanted_[index].attempts;
      if (const std::optional<size_t> mirror = mirrors_.choose(attempts, max_tries_)) {
        if (may_get_whole_object(*mirror, parts_[index].object.id)) {
          ++next;
          continue;
        }
        if (!start(wanted_.run_around(index, allowed_at(*mirror), longest_request()), *mirror)) return;
      } else if (mirrors_.has_hope(attempts, max_tries_)) {
        return;
      } else {
        give_up(index);
      }
      next = wanted_.waiting().lower_bound(index);
    }
  }

  bool window_has_room() const {
    uint64_t weight = 0;
    for (const Flight& flight : flights_) {
      const uint64_t size = parts_[flight.run.back()].extent.end() - parts_[flight.run.front()].extent.offset;
      weight += std::min(size, RequestWindow::kFullWeight);
    }
    return client_.window.has_room(flights_.size(), weight);
  }

  // Whether a request under way may turn out to bring all of the object, so that another would be wasted.
  bool may_get_whole_object(size_t mirror, const Hash& object) {
    return !mirrors_[mirror].honours_ranges && std::ranges::any_of(flights_, [&](const Flight& flight) {
      return !flight.has_reply && flight.object == object;
    });
  }

  WantedParts::Filter allowed_at(size_t mirror) const {
    return
        [this, mirror](const WantedParts::State& state) { return state.attempts.allows(mirror, max_tries_); };
  }

  uint64_t memory_for_requests() const {
    const uint64_t memory = std::min(kMemoryForRequests, client_.context.memory / 4);
    // An eager transport keeps to a cap only by asking for no more than a second's worth.
    const uint64_t cap = client_.options.transport_is_eager ? client_.rate_limit.get() : 0;
    return cap == 0 ? memory : std::min(memory, cap);
  }

  uint64_t longest_request() const {
    return client_.options.transport_is_eager ? memory_for_requests() / kEagerRequestsAtOnce : ~uint64_t{0};
  }

  uint64_t memory_for(const WantedParts::Run& run) const {
    uint64_t largest = 0;
    uint64_t all = 0;
    for (const size_t index : run) {
      largest = std::max(largest, parts_[index].extent.size);
      all += parts_[index].extent.size;
    }
    return client_.options.transport_is_eager ? all : largest + client_.rate_limit.step_size();
  }

  // Returns false if memory does not allow it yet.
  bool start(WantedParts::Run run, size_t mirror) {
    uint64_t memory = memory_for(run);
    for (const Flight& flight : flights_) memory += flight.memory;
    if (memory > memory_for_requests() && !flights_.empty()) return false;

    const Part& first = parts_[run.front()];
    const WantedParts::State& state = wanted_[run.front()];
    const uint64_t offset = first.extent.offset + state.filled;
    Wish wish{object_path(first.object.id), Extent{offset, parts_[run.back()].extent.end() - offset},
              first.object.size, state.attempts.should_revalidate(mirror)};
    Flight& flight = flights_.emplace_back();
    flight.object = first.object.id;
    assign(flight, std::move(run));
    flight.request.emplace(client_, mirror, std::move(wish), [this, &flight](uint64_t at, ByteView bytes) {
      return receive(flight, at, bytes);
    });
    return true;
  }

  void assign(Flight& flight, WantedParts::Run run) {
    for (const size_t index : run) wanted_.take(index);
    flight.memory = memory_for(run);
    flight.run = std::move(run);
    flight.next = 0;
  }

  void release(Flight& flight) {
    for (const size_t index : flight.lacking()) wanted_.put_back(index);
    flight.next = flight.run.size();
  }

  // A server that ignores Range sends the whole object, so this request takes over all that is wanted of it.
  void take_over_object(Flight& flight) {
    for (Flight& other : flights_) {
      if (other.object != flight.object || other.has_reply) continue;
      release(other);
      if (&other != &flight) other.exchange().abandon();
    }
    assign(flight, wanted_.rest_of_object(flight.run.front(), allowed_at(flight.exchange().visit().mirror)));
  }

  bool receive(Flight& flight, uint64_t offset, ByteView bytes) {
    if (!flight.has_reply && flight.exchange().is_whole_file()) take_over_object(flight);
    flight.has_reply = true;
    const uint64_t end = offset + bytes.size();
    while (flight.next < flight.run.size()) {
      const size_t index = flight.run[flight.next];
      const Extent extent = parts_[index].extent;
      WantedParts::State& state = wanted_[index];
      const uint64_t from = extent.offset + state.filled;
      if (from >= end) return true;
      const uint64_t size = std::min(end, extent.end()) - from;
      if (state.filled == 0) {
        collect_verdicts();
        state.buffer = pool_.take(extent.size);
      }
      std::memcpy(&state.buffer.first(extent.size)[state.filled], &bytes[from - offset], size);
      state.filled += size;
      state.attempts.forgive_denials();
      count_progress(size);
      flight.made_progress = true;
      mirrors_.note_progress(flight.exchange().visit().mirror);
      if (state.filled < extent.size) return true;
      ++flight.next;
      hand_over({index, extent.size, std::move(state.buffer), flight.exchange().visit()});
    }
    // A reply that ends here keeps its connection; one that goes on is cut off.
    return end <= parts_[flight.run.back()].extent.end();
  }

  void hand_over(PartJob job) {
    if (queue_.try_push(job, {})) return;
    client_.hold([&] {
      while (!queue_.try_push(job, WebClient::kTick)) client_.context.check_cancelled();
    });
  }

  bool land(Flight& flight) {
    const Exchange& exchange = flight.exchange();
    const Fault fault = exchange.fault().value_or(Fault{Fault::Kind::wrong, "the reply ended too soon"});
    if (!flight.lacking().empty()) {
      if (flight.made_progress) {
        client_.context.log(LogLevel::step, "resuming url={} reason={}",
                            mirrors_[exchange.visit().mirror].shown(exchange.wish().path), fault.reason);
        ++mirrors_[exchange.visit().mirror].demerits;
      } else if (mirrors_.report(exchange.visit(), exchange.wish().path, fault)) {
        for (const size_t index : flight.lacking()) wanted_[index].attempts.charge(exchange.visit(), fault);
      } else if (fault.is_about_mirror()) {
        client_.window.shrink();
      }
    }
    release(flight);
    return true;
  }

  void collect_verdicts() {
    for (PartJob& job : queue_.take_finished()) {
      pool_.give_back(std::move(job.buffer));
      WantedParts::State& state = wanted_[job.index];
      state.filled = 0;
      if (!job.refusal) {
        --unsettled_;
        continue;
      }
      count_progress(0 - job.size);
      const Fault fault = Fault::from_refusal(*job.refusal);
      mirrors_.report(job.from, object_path(parts_[job.index].object.id), fault);
      state.attempts.charge(job.from, fault);
      wanted_.put_back(job.index);
    }
  }

  void give_up(size_t index) {
    WantedParts::State& state = wanted_[index];
    if (!options_.on_unusable || !state.attempts.any()) {
      throw mirrors_.failure(object_path(parts_[index].object.id), state.attempts);
    }
    wanted_.take(index);
    count_progress(0 - state.filled);
    pool_.give_back(std::move(state.buffer));
    state = {};
    --unsettled_;
    client_.hold([&] { options_.on_unusable(index); });
  }

  // Wraps around to subtract.
  void count_progress(uint64_t bytes) {
    if (options_.counts_as_progress) client_.context.progress.done += bytes;
  }

  WebClient& client_;
  Mirrors& mirrors_;
  const std::span<const Part> parts_;
  const PartOptions& options_;
  PartQueue& queue_;
  const unsigned max_tries_;
  BufferPool pool_{client_.context.memory / 4};
  WantedParts wanted_;
  size_t unsettled_;
  std::list<Flight> flights_;
};

}  // namespace

void download_parts(WebClient& client, std::span<const Part> parts, const Source::AcceptPart& accept,
                    const PartOptions& options) {
  client.begin_call();
  if (parts.empty()) return;
  const auto workers = static_cast<unsigned>(
      std::max<size_t>(1, std::min<size_t>({client.context.threads, options.max_workers, parts.size()})));
  HttpTransport& transport = client.transport();
  PartQueue queue(workers, client.context.memory / 8);
  PartDownload download(client, parts, options, queue);
  const auto work = [&](unsigned worker) {
    while (std::optional<PartJob> job = queue.pop()) {
      client.context.check_cancelled();
      job->refusal = refusal_from([&] { accept(job->index, job->buffer.first(job->size), worker); });
      if (queue.finish(std::move(*job))) transport.wake();
    }
  };
  run_threads(workers + 1, [&](unsigned thread) {
    try {
      thread == 0 ? download.run() : work(thread - 1);
    } catch (...) {
      queue.close();
      throw;
    }
    queue.close();
  });
}

}  // namespace shoal
