#include "engine/swarm/patience.h"

#include <algorithm>
#include <cmath>

#include "protocol/torrent.h"

namespace shoal {
namespace {

constexpr Seconds kGrace{0.3};
constexpr Seconds kLongestGrace{3};
// Lets peers that were fast stumble, but not for long.
constexpr Seconds kLargestCredit{1.5};
constexpr Seconds kLongestLease{30};
// For leases, where too slow a guess costs a moment and too fast a guess costs a second copy.
constexpr double kModestRate = 4e6;
// Peers that fill most of a cap could do no better. Under a cap the origin crowds them out, so they get a
// new chance now and then.
constexpr double kShareOfCap = 0.7;
constexpr Seconds kBetweenPardons{10};
constexpr Seconds kBatchInCompany{0.5};
constexpr Seconds kBatchAlone{2};

// Without peers, every neighbour would be drawing on the same link.
double sharers(const Crowd::Outlook& outlook) {
  return static_cast<double>(1 + outlook.downloading_neighbours);
}

Seconds grace(const Crowd::Outlook& outlook) {
  return std::min(kGrace * sharers(outlook), kLongestGrace);
}

void raise_up_to(Seconds& debt, Seconds more, Seconds limit) {
  debt = std::max(debt, std::min(debt + more, limit));
}

}  // namespace

Patience::Patience(double assumed_rate, uint64_t cap)
    : assumed_rate_(assumed_rate),
      highest_rate_(cap == 0 ? HUGE_VAL : kShareOfCap * static_cast<double>(cap)),
      is_capped_(cap > 0),
      // Capped peers get their first bytes late.
      owed_by_holders_(is_capped_ ? -kGrace : Seconds()) {}

void Patience::note_waiting(Seconds time, const Crowd::Outlook& outlook) {
  if (outlook.held > 0) owed_by_holders_ += time;
  if (outlook.claimed > 0 || outlook.fetching_neighbours >= Crowd::kMostFetchers) owed_by_claimers_ += time;
}

void Patience::note_delivery(uint64_t bytes, const Crowd::Outlook& outlook) {
  const Seconds saved(
      static_cast<double>(bytes) /
      std::min((link_rate_ > 0 ? link_rate_ : assumed_rate_) / sharers(outlook), highest_rate_));
  owed_by_holders_ = std::max(owed_by_holders_ - saved, -kLargestCredit);
  owed_by_claimers_ = std::max(owed_by_claimers_ - saved, Seconds());
}

void Patience::note_batch(size_t pieces, uint64_t bytes, Seconds time, const Crowd::Outlook& outlook) {
  if (bytes == 0) return;
  largest_batch_ = std::max(largest_batch_, pieces);
  pieces_a_second_ = static_cast<double>(pieces) / time.count();
  link_rate_ = static_cast<double>(bytes * (1 + outlook.fetching_neighbours)) / time.count();
  if (is_capped_) {
    fetched_since_pardon_ += time;
    if (fetched_since_pardon_ >= kBetweenPardons) {
      owed_by_holders_ = std::min(owed_by_holders_, -kGrace);
      fetched_since_pardon_ = {};
    }
    return;
  }
  // Nothing was lost, but peers that brought nothing in all that time need not be waited for afterwards.
  if (outlook.held > 0) raise_up_to(owed_by_holders_, time / 2, 1.5 * grace(outlook));
  if (outlook.claimed > 0) raise_up_to(owed_by_claimers_, time / 2, 1.5 * lease(outlook));
}

std::chrono::milliseconds Patience::time_to_answer(const Crowd::Outlook& outlook) {
  const size_t asked = outlook.downloading_neighbours + outlook.strangers;
  return std::chrono::milliseconds(std::min<size_t>(50 + 50 * asked, 2000));
}

Seconds Patience::lease(const Crowd::Outlook& outlook) const {
  const Seconds round(static_cast<double>(outlook.fetching_peers * kPieceSize) /
                      (link_rate_ > 0 ? link_rate_ : kModestRate));
  return std::min(kGrace + 2 * round, kLongestLease);
}

Doubt Patience::doubt(const Crowd::Outlook& outlook) const {
  return {owed_by_holders_ >= grace(outlook), static_cast<unsigned>(owed_by_claimers_ / lease(outlook))};
}

size_t Patience::batch_size(const Crowd::Outlook& outlook) const {
  const bool is_alone = outlook.held + outlook.downloading_neighbours + outlook.fetching_peers == 0;
  if (largest_batch_ == 0) return is_alone ? 2 : 1;
  const auto fitting =
      static_cast<size_t>(pieces_a_second_ * (is_alone ? kBatchAlone : kBatchInCompany).count());
  return std::clamp<size_t>(fitting, 1, (is_alone ? Crowd::kFastestGrowth : 4) * largest_batch_);
}

}  // namespace shoal
