// What one Shoal peer tells another about a torrent. Each note replaces the one before, so the same message
// claims, releases, acknowledges and shows life. Both functions are pure.
#pragma once

#include "protocol/bytes.h"

namespace shoal {

struct PeerNote {
  static constexpr size_t kMostClaims = 1024;
  static constexpr size_t kLargest = 8 * kKiB;

  uint64_t rank = 0;             // random; the higher wins where two proposals cross
  uint32_t serial = 0;           // rises with each proposal
  uint32_t seen = 0;             // the receiver's last serial
  std::vector<uint32_t> claims;  // pieces that the sender fetches from the origin, or proposes to
  bool started = false;          // so the claims are no longer a proposal
  bool downloading = false;
  bool withholds = false;  // it uploads nothing, whatever pieces it has

  // Pieces of the receiver's last proposal that a third peer holds or has the better claim to.
  std::vector<uint32_t> objections;

  bool is_proposal() const { return !claims.empty() && !started; }
};

Bytes encode_peer_note(const PeerNote& note);
// Throws `damaged`.
PeerNote decode_peer_note(ByteView bytes, uint32_t piece_count);

}  // namespace shoal
