// Finds the old streams that a new one resembles, by samples of their plain bytes. Names need not last.
#pragma once

#include "protocol/container/recipe.h"

namespace shoal::container {

// Its memory is bounded: more bytes are sampled more thinly. Once finished, any thread may read it.
class DonorIndex {
 public:
  using Keys = std::vector<uint64_t>;  // ascending and distinct

  struct Choice {
    std::vector<uint32_t> donors;
    bool is_alike = false;  // enough for a patch to pay
  };

  // `donors` ascend in the old stream.
  explicit DonorIndex(std::vector<Donor> donors);

  std::span<const Donor> donors() const { return donors_; }
  Keys sample(const patch::Stream& bytes, Extent extent) const;

  // Threads may add different donors at once. One that is never added is never chosen.
  void add(uint32_t donor, Keys keys) { keys_[donor] = std::move(keys); }
  void finish();

  // The fewest donors that hold most of what `plain_size` bytes with these keys share with the old release.
  // `namesake` comes first, if it is given.
  Choice choose(const Keys& keys, uint64_t plain_size, std::optional<uint32_t> namesake) const;

 private:
  struct Holder {
    uint64_t key;
    uint32_t donor;
  };

  std::vector<uint32_t> rank_holders(const Keys& keys) const;

  std::vector<Donor> donors_;
  uint64_t stride_;
  std::vector<std::optional<Keys>> keys_;  // of each donor
  std::vector<Holder> holders_;            // by key
};

}  // namespace shoal::container
