#include "engine/node/fill/fill.h"

#include "protocol/limits.h"

namespace shoal::caching {

void Fill::add(std::shared_ptr<Claim> claim, uint64_t turn) {
  idle_since = SteadyClock::now();
  if (stage == Stage::failed) return claim->refuse(refusal);
  if (!claim->is_urgent && spool && !spool->draft) {
    return claim->refuse({Refusal::Kind::no_room, "the cache has no room"});
  }
  Waiter waiter{std::move(claim), turn};
  if (!serve(waiter)) waiters_.push_back(std::move(waiter));
}

// Returns whether the waiter has all that it wants.
bool Fill::serve(Waiter& waiter) const {
  if (!size || !spool) return false;
  if (!waiter.extent) waiter.extent = waiter.claim->select(*size);
  const Extent wanted = *waiter.extent;
  uint64_t readable = arrived.end_of_run(wanted.offset);
  if (stage != Stage::verified) {
    if (waiter.claim->trust == Claim::Trust::all_checked) return false;
    if (waiter.claim->trust == Claim::Trust::last_checked && wanted.size > 0)
      readable = std::min(readable, wanted.end() - 1);
  }
  if (readable == wanted.offset && wanted.size > 0) return false;
  const bool is_first = waiter.arrival == nullptr;
  if (is_first) waiter.arrival = std::make_shared<httpd::Arrival>();
  waiter.arrival->advance(readable);
  if (is_first) waiter.claim->supply(spool->file, *size, waiter.arrival);
  return readable >= wanted.end();
}

void Fill::publish() {
  if (waiters_.empty()) return;
  idle_since = SteadyClock::now();
  for (Waiter& waiter : waiters_) {
    if (!waiter.claim->is_wanted() || serve(waiter)) waiter.claim.reset();
  }
  std::erase_if(waiters_, [](const Waiter& waiter) { return waiter.claim == nullptr; });
}

bool Fill::has_urgent_claim() const {
  return std::ranges::any_of(waiters_, [](const Waiter& waiter) { return waiter.claim->is_urgent; });
}

std::optional<Demand> Fill::next_demand() const {
  // Only a range without an end reaches past the largest object.
  const Extent whole{0, size.value_or(limits::kObjectSize + 1)};
  std::optional<Demand> best;
  for (size_t index = 0; index < waiters_.size(); ++index) {
    const Waiter& waiter = waiters_[index];
    if (!waiter.claim->is_urgent) continue;
    Extent wanted = whole;
    if (waiter.claim->trust == Claim::Trust::any) {
      wanted = waiter.extent ? *waiter.extent : waiter.claim->select(whole.size);
    }
    // One byte is enough to learn the size, or to have a place for a reply that holds none.
    if (!spool && (wanted.size == 0 || (!size && asks_from_start))) wanted = {0, 1};
    const Extent gap = asked.first_gap(wanted);
    const Demand demand{gap,         true,  gap.offset - arrived.first_gap(wanted).offset,
                        waiter.turn, index, wanted.end() < whole.size};
    if (gap.size > 0 && (!best || demand.precedes(*best))) best = demand;
  }
  if (best || (spool ? !spool->draft : waiters_.empty())) return best;
  const Extent gap = asked.first_gap(whole);
  return gap.size > 0 ? std::optional(Demand{.extent = gap, .is_urgent = must_finish, .turn = turn_})
                      : std::nullopt;
}

void Fill::note_asked(const Demand& demand, uint64_t turn) {
  asked.add(demand.extent);
  ++requests;
  if (demand.claim) waiters_[*demand.claim].turn = turn;
}

void Fill::release(Extent extent) {
  for (Extent gap = arrived.first_gap(extent); gap.size > 0;
       gap = arrived.first_gap({gap.end(), extent.end() - gap.end()})) {
    asked.remove(gap);
  }
}

void Fill::restart() {
  for (Waiter& waiter : waiters_) {
    if (waiter.arrival) waiter.arrival->abort();
    waiter.extent.reset();
  }
  std::erase_if(waiters_, [](const Waiter& waiter) { return waiter.arrival != nullptr; });
  stage = Stage::fetching;
  if (!size_is_signed) size.reset();
  spool.reset();
  arrived = asked = {};
  suppliers.clear();
  requests = 0;
  ++restarts;
}

void Fill::give_up(Refusal why, SteadyClock::duration rest) {
  restart();
  stage = Stage::failed;
  refusal = std::move(why);
  resume_at = SteadyClock::now() + rest;
  for (const Waiter& waiter : waiters_) waiter.claim->refuse(refusal);
  waiters_.clear();
}

}  // namespace shoal::caching
