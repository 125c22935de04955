// A repository's record of what it has given up. It is not signed, so that upkeep needs no key: the worst
// that a false one does is to make a publisher upload again, or to reword a client's failure.
#pragma once

#include <map>
#include <set>

#include "protocol/offer.h"

namespace shoal {

inline constexpr const char* kLedgerPath = "upkeep/ledger.bin";

struct Ledger {
  static constexpr size_t kMostCondemned = 1'000'000;
  static constexpr size_t kMaxSize = 128 * kMiB;
  // The time that an object gets before it is deleted, so that no other collection counts on it.
  static constexpr int64_t kBeingDeleted = 1;
  // The epoch of the empty ledger that stands in for one that cannot be read.
  static constexpr const char* kDamaged = "damaged";

  std::string epoch;       // random, and new whenever a collection changes anything
  std::set<Hash> dropped;  // the layouts of releases that a history names but the repository does not keep
  std::map<Hash, int64_t> condemned;  // objects that will be deleted, each with when that was decided

  bool has_dropped(const Offer& offer) const { return dropped.contains(offer.layout.id); }
  // Throws `no_release` if it has.
  void require_kept(const Offer& offer) const;

  bool operator==(const Ledger&) const = default;
};

// Pure. decode_ledger throws `damaged`.
Bytes encode_ledger(const Ledger& ledger);
Ledger decode_ledger(ByteView file);

}  // namespace shoal
