// How widely each name is in use. A network has one vote a minute for a name, however much it sends, so
// no single sender can outvote a real fleet.
#pragma once

#include "tracker/keyed_hash.h"
#include "tracker/messages.h"

namespace shoal::tracker {

// One thread at a time. It stores neither names nor addresses, only fixed tables that a secret hash indexes.
// So a count may be a little too high, by chance.
class Votes {
 public:
  static constexpr std::chrono::minutes kHalfLife{10};

  void cast(std::string_view name, const Address& voter, Clock::time_point now);
  unsigned count(std::string_view name) const;

 private:
  static constexpr size_t kSlots = 1 << 18;

  std::array<size_t, 2> slots_of(std::string_view name) const;
  void decay(Clock::time_point now);

  const KeyedHash hash_;
  std::vector<uint32_t> counts_ = std::vector<uint32_t>(kSlots);
  std::vector<uint32_t> ballots_ = std::vector<uint32_t>(kSlots);  // hashes of name, network and minute
  std::optional<Clock::time_point> decayed_at_;
};

}  // namespace shoal::tracker
