// A table of counters whose labels come from anyone, and which still keeps its size.
#pragma once

#include <map>

#include "tracker/fleet/tally.h"
#include "tracker/fleet/votes.h"

namespace shoal::tracker {

// A title, and up to two labels that depend on the table.
using Labels = std::array<std::string, 3>;

inline constexpr std::string_view kOther = "(other)";

template <typename Value>
struct Row {
  Labels labels;
  Value total;
  Value recent;
};

// What finds no place is counted in one row of "(other)". Once the table is full, the outsider with the most
// votes takes the place of the row with the fewest, if it has more. That happens once a round at most, since
// each new row is also new series for Prometheus to keep. One thread at a time.
template <typename Value>
class Roster {
 public:
  static constexpr std::chrono::seconds kRound{10};

  // `votes` must outlive it. Tables that share them need different names.
  Roster(std::string name, size_t capacity, Votes& votes)
      : name_(std::move(name)), capacity_(capacity), votes_(votes) {}

  void add(const Labels& labels, const Value& value, const Address& sender, Clock::time_point now) {
    if (labels != other_) votes_.cast(ballot_name(labels), sender, now);
    if (labels != other_ && !rows_.contains(labels)) apply(labels, now);
    const auto found = rows_.find(labels);
    (found != rows_.end() ? found->second : rows_[other_]).add(value, now);
  }

  std::vector<Row<Value>> rows(Span span, Clock::time_point now) const {
    std::vector<Row<Value>> copies;
    copies.reserve(rows_.size());
    for (const auto& [labels, counter] : rows_)
      copies.push_back({labels, counter.total(), counter.recent(span, now)});
    return copies;
  }

 private:
  std::string ballot_name(const Labels& labels) const {
    return fmt::format("{}\n{}\n{}\n{}", name_, labels[0], labels[1], labels[2]);
  }
  unsigned votes_for(const Labels& labels) const { return votes_.count(ballot_name(labels)); }

  void apply(const Labels& labels, Clock::time_point now) {
    if (rows_.size() - rows_.count(other_) < capacity_) {
      rows_.try_emplace(labels);
      return;
    }
    if (!challenger_ || votes_for(labels) > votes_for(*challenger_)) challenger_ = labels;
    if (now < next_round_) return;
    next_round_ = now + kRound;
    challenge(*challenger_);
    challenger_.reset();
  }

  void challenge(const Labels& challenger) {
    auto weakest = rows_.end();
    unsigned fewest = votes_for(challenger);
    for (auto row = rows_.begin(); row != rows_.end(); ++row) {
      const unsigned votes = votes_for(row->first);
      if (row->first == other_ || votes >= fewest) continue;
      weakest = row;
      fewest = votes;
    }
    if (weakest == rows_.end()) return;
    rows_.erase(weakest);
    rows_.try_emplace(challenger);
  }

  const Labels other_{std::string(kOther), std::string(kOther), std::string(kOther)};
  const std::string name_;
  const size_t capacity_;
  Votes& votes_;
  std::map<Labels, Counter<Value>> rows_;
  std::optional<Labels> challenger_;
  Clock::time_point next_round_;
};

}  // namespace shoal::tracker
