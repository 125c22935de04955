#include "protocol/patch/address_map.h"

#include <algorithm>

namespace shoal::patch {
namespace {

constexpr uint32_t kNone = UINT32_MAX;
constexpr int64_t kStepBits = 24;

// A step, which may start anywhere from `earliest` to `latest`, and the step before it.
struct Choice {
  uint32_t earliest, latest, shift, previous;
};

// The best series of steps that ends with a given shift.
struct Series {
  int64_t saving = INT64_MIN;
  uint32_t shift = 0;
  uint32_t last_choice = kNone;
};

// Dynamic programming over the addresses. Returns the choices last to first.
std::vector<Choice> choose_steps(std::span<const Vote> votes, int64_t step_cost) {
  constexpr unsigned kSeriesBits = 12;
  std::vector<Series> by_shift(1U << kSeriesBits);
  std::vector<Choice> choices;
  Series best{.saving = 0};
  by_shift[0] = best;
  uint32_t earliest = 0;
  for (size_t i = 0; i < votes.size();) {
    const uint32_t address = votes[i].address;
    const Series before = best;
    for (; i < votes.size() && votes[i].address == address; ++i) {
      const Vote& vote = votes[i];
      Series& series = by_shift[vote.shift * 0x9e3779b1U >> (32 - kSeriesBits)];
      if (vote.shift == before.shift) {
        series = before;
      } else if (series.shift != vote.shift || series.saving < before.saving - step_cost) {
        series = {before.saving - step_cost, vote.shift, static_cast<uint32_t>(choices.size())};
        choices.push_back({earliest, address, vote.shift, before.last_choice});
      }
      series.saving += vote.weight;
      if (series.saving > best.saving) best = series;
    }
    earliest = address + 1;
  }
  std::vector<Choice> chosen;
  for (uint32_t i = best.last_choice; i != kNone; i = choices[i].previous) chosen.push_back(choices[i]);
  return chosen;
}

// The number from `low` to `high` that ends in most zero bits, since those compress best.
uint32_t roundest(uint32_t low, uint32_t high) {
  return low == 0 ? 0 : high & ~(std::bit_floor((low - 1) ^ high) - 1);
}

}  // namespace

AddressMap::AddressMap(std::span<const MapStep> steps) : steps_{{0, 0}} {
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  const uint32_t last = steps_.back().start;
  while (last >> bucket_bits_ > 2 * steps_.size()) ++bucket_bits_;
  first_step_.resize((last >> bucket_bits_) + 2);
  uint32_t step = 0;
  for (uint64_t bucket = 0; bucket < first_step_.size(); ++bucket) {
    while (step + 1 < steps_.size() && steps_[step + 1].start <= bucket << bucket_bits_) ++step;
    first_step_[bucket] = step;
  }
}

void tally(std::vector<Vote>& votes, size_t limit) {
  const auto key = [](const Vote& vote) { return uint64_t{vote.address} << 32U | vote.shift; };
  std::stable_sort(votes.begin(), votes.end(), [&](const Vote& a, const Vote& b) { return key(a) < key(b); });
  size_t kept = 0;
  for (const Vote& vote : votes) {
    if (kept > 0 && key(votes[kept - 1]) == key(vote))
      votes[kept - 1].weight = std::min(votes[kept - 1].weight + vote.weight, 1U << 30U);
    else
      votes[kept++] = vote;
  }
  votes.resize(kept);
  for (uint32_t least = 2; votes.size() > limit; least *= 2)
    std::erase_if(votes, [&](const Vote& vote) { return vote.weight < least; });
  votes.shrink_to_fit();
}

AddressMap elect_map(std::vector<Vote> votes, size_t max_steps) {
  if (max_steps == 0) return AddressMap();
  tally(votes, votes.size());
  int64_t step_cost = kStepBits;
  std::vector<Choice> chosen = choose_steps(votes, step_cost);
  while (chosen.size() > max_steps) chosen = choose_steps(votes, step_cost *= 4);
  std::vector<MapStep> steps;
  uint32_t start = 0;
  for (auto choice = chosen.rbegin(); choice != chosen.rend(); ++choice) {
    start += roundest(choice->earliest - start, choice->latest - start);
    steps.push_back({start, choice->shift});
  }
  return AddressMap(steps);
}

}  // namespace shoal::patch
