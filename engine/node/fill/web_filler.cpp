#include "engine/node/fill/web_filler.h"

#include <cmath>
#include <utility>

namespace shoal::caching {
namespace {

using namespace std::chrono_literals;

// Beyond what the uplink carries in a second.
constexpr uint64_t kLeastInFlight = 2 * kMiB;
constexpr double kShortestMeasure = 0.05;  // in seconds
constexpr uint64_t kRequestsPerSecond = 16;
constexpr uint64_t kSmallestRequest = 256 * kKiB;
constexpr size_t kMostRequests = 32;
// For bytes that a player needs next.
constexpr size_t kMostRequestsForPlayers = 48;
constexpr unsigned kTriesPerMirror = 2;
constexpr auto kTidyPeriod = 100ms;

}  // namespace

WebFiller::WebFiller(Surroundings& title, std::span<const Url> urls, NetworkOptions options)
    : title_(title), client_(title.context, std::move(options)), transport_(client_.transport()) {
  for (const Url& url : urls) client_.mirrors.add(url, true);
}

void WebFiller::wake() {
  if (!has_news_.exchange(true)) transport_.wake();
}

void WebFiller::run(Fills& fills) {
  while (!title_.is_stopping()) step(fills);
  requests_.clear();
  note_demand(false);
}

void WebFiller::step(Fills& fills) {
  transport_.poll(has_work_ || !requests_.empty() ? WebClient::kTick : kTidyPeriod);
  const size_t landed = requests_.remove_if([&](WebRequest& request) {
    if (!request.advance()) return false;
    request.land(client_.mirrors);
    return true;
  });
  const auto now = SteadyClock::now();
  if (!has_news_.exchange(false) && landed == 0 && now - planned_at_ < WebClient::kTick) return;
  planned_at_ = now;
  measure(now);

  const auto old_count = static_cast<ptrdiff_t>(requests_.size());
  plan(fills);
  was_busy_ = !requests_.empty();
  for (auto request = std::next(requests_.begin(), old_count); request != requests_.end(); ++request) {
    try {
      request->start(client_);
    } catch (const Error& error) {
      // The host gave no credentials.
      title_.report(error.what());
      const auto lock = fills.lock();
      request->fill().give_up({Refusal::Kind::unavailable, error.what()}, 1s);
    }
  }
}

void WebFiller::measure(SteadyClock::time_point now) {
  const double seconds = std::chrono::duration<double>(now - std::exchange(measured_at_, now)).count();
  if (was_busy_) {
    recent_bytes_ *= std::exp(-seconds);
    recent_seconds_ = recent_seconds_ * std::exp(-seconds) + seconds;
  }
  const uint64_t received = client_.bytes_received;
  recent_bytes_ += static_cast<double>(received - std::exchange(measured_bytes_, received));
}

void WebFiller::plan(Fills& fills) {
  const auto lock = fills.lock();
  if (planned_at_ - tidied_at_ >= kTidyPeriod) {
    tidied_at_ = planned_at_;
    fills.tidy();
  }
  std::vector<Candidate> candidates;
  bool players_wait = false;
  has_work_ = false;
  for (const auto& [id, fill] : fills.table()) {
    if (fill->stage != Fill::Stage::fetching) continue;
    // Asking for what does not exist must not hold the preloading back.
    players_wait = players_wait || ((fill->size || fill->spool) && fill->has_urgent_claim());
    if (requests_.size() >= kMostRequestsForPlayers) continue;
    if (std::optional<Candidate> candidate = consider(fill)) candidates.push_back(std::move(*candidate));
  }
  note_demand(players_wait);
  if (!has_work_ && requests_.empty()) client_.mirrors.reconsider();

  uint64_t bytes_to_come = 0;
  for (const WebRequest& request : requests_) bytes_to_come += request.bytes_to_come();
  while (!candidates.empty()) {
    const auto best = std::min_element(
        candidates.begin(), candidates.end(),
        [](const auto& left, const auto& right) { return left.demand.precedes(right.demand); });
    if (!admit(best->demand, bytes_to_come)) return;
    best->fill->note_asked(best->demand, fills.next_turn());
    requests_.emplace_back(title_, fills, best->fill, best->demand, best->mirror);
    bytes_to_come += best->demand.extent.size;
    // One request at a time finds out whether an outage is over.
    if (client_.mirrors[best->mirror].failures > 0) return;
    if (std::optional<Candidate> next = consider(best->fill)) {
      *best = std::move(*next);
    } else {
      candidates.erase(best);
    }
  }
}

std::optional<WebFiller::Candidate> WebFiller::consider(const std::shared_ptr<Fill>& fill) {
  Mirrors& mirrors = client_.mirrors;
  for (const Visit& visit : std::exchange(fill->blamed, {})) {
    const Fault fault{Fault::Kind::wrong, "its bytes do not have the hash that names them"};
    mirrors.report(visit, object_path(fill->id), fault);
    fill->attempts.charge(visit, fault);
  }
  const std::optional<Demand> demand = fill->next_demand();
  if (!demand) return std::nullopt;
  if (!mirrors.has_hope(fill->attempts, kTriesPerMirror)) {
    if (fill->requests == 0) give_up(*fill);
    return std::nullopt;
  }
  has_work_ = true;
  const std::optional<size_t> mirror = mirrors.choose(fill->attempts, kTriesPerMirror);
  if (!mirror || planned_at_ < fill->resume_at) return std::nullopt;
  // The first reply tells whether the server sends the whole object whatever is asked, and where that ends.
  const bool may_overlap = mirrors[*mirror].honours_ranges && (fill->size || demand->is_closed);
  if (fill->requests > 0 && !may_overlap) return std::nullopt;
  return Candidate{fill, *demand, *mirror};
}

// Cuts the demand down to one request, and says whether that may start now.
bool WebFiller::admit(Demand& demand, uint64_t bytes_to_come) const {
  const uint64_t window =
      kLeastInFlight + static_cast<uint64_t>(recent_bytes_ / std::max(recent_seconds_, kShortestMeasure));
  const bool has_room = requests_.size() < kMostRequests && bytes_to_come < window;
  uint64_t largest = std::max(kSmallestRequest, window / kRequestsPerSecond);
  if (!demand.is_urgent) largest = std::min(largest, title_.node.uplink.largest_background_request());
  if (demand.extent.size > largest + largest / 4) demand.extent.size = largest;
  if (!demand.is_urgent) return has_room && title_.node.uplink.allows_background();
  return has_room || (demand.lead == 0 && requests_.size() < kMostRequestsForPlayers);
}

void WebFiller::give_up(Fill& fill) {
  if (client_.mirrors.is_missing_everywhere(fill.attempts)) {
    return fill.give_up({Refusal::Kind::missing, fmt::format("no upstream has {}", object_path(fill.id))},
                        1s);
  }
  // An outage is reported once, and not for each object.
  const bool is_outage = !fill.attempts.any();
  const std::string reason =
      client_.mirrors.failure(is_outage ? "objects" : object_path(fill.id), fill.attempts).what();
  title_.report(reason);
  // Asking again for a bad copy would use the uplink for nothing.
  fill.give_up({Refusal::Kind::unavailable, reason}, is_outage ? 0s : 10s);
}

void WebFiller::note_demand(bool players_wait) {
  title_.node.uplink.titles_in_demand += int{players_wait} - int{std::exchange(is_in_demand_, players_wait)};
}

}  // namespace shoal::caching
