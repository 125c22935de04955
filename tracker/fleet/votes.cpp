#include "tracker/fleet/votes.h"

#include <utility>

namespace shoal::tracker {

void Votes::cast(std::string_view name, const Address& voter, Clock::time_point now) {
  decay(now);
  Bytes ballot(sizeof(int64_t));
  store_le<int64_t>(ballot.data(), now.time_since_epoch() / std::chrono::minutes(1));
  append(ballot, voter.prefix(kNetwork).bytes);
  append(ballot, as_bytes(name));
  const uint64_t hash = hash_(ballot);
  const auto mark = static_cast<uint32_t>(hash >> 32);
  if (std::exchange(ballots_[hash % kSlots], mark) == mark) return;
  // A slot that is higher already owes that to another name.
  const unsigned raised = count(name) + 1;
  for (const size_t slot : slots_of(name)) counts_[slot] = std::max(counts_[slot], raised);
}

unsigned Votes::count(std::string_view name) const {
  const auto [first, second] = slots_of(name);
  return std::min(counts_[first], counts_[second]);
}

std::array<size_t, 2> Votes::slots_of(std::string_view name) const {
  const uint64_t hash = hash_(as_bytes(name));
  return {static_cast<size_t>(hash % kSlots), static_cast<size_t>((hash >> 32) % kSlots)};
}

void Votes::decay(Clock::time_point now) {
  const int64_t halvings = (now - decayed_at_.value_or(now)) / kHalfLife;
  decayed_at_ = decayed_at_.value_or(now) + halvings * kHalfLife;
  if (halvings <= 0) return;
  for (uint32_t& votes : counts_) votes = halvings < 32 ? votes >> halvings : 0;
}

}  // namespace shoal::tracker
