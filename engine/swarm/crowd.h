// The peers of one torrent: what each holds, and which pieces each fetches from the origin for all.
//
// A downloader proposes claims, waits until its neighbours have answered, and starts on those that no rival
// took. A connection keeps its order, so an answer proves that any earlier claim of that peer has arrived.
// An answer also objects on behalf of third peers, whom the proposer may not reach or may hear late.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "protocol/peer_note.h"

namespace shoal {

// How far a download has lost patience with its peers.
struct Doubt {
  bool in_holders = false;  // so pieces that peers hold are fetched too
  unsigned in_claims = 0;   // a piece with this many claims still counts as unclaimed

  bool any() const { return in_holders || in_claims > 0; }
};

// Thread-safe.
class Crowd {
 public:
  using PeerId = uint64_t;

  // Neighbours share one link to the origin, so more at once would only make each piece come later.
  static constexpr size_t kMostFetchers = 16;

  // Of one batch of claims over the largest before it.
  static constexpr size_t kFastestGrowth = 8;

  // More claims on a piece count as this many, so that no number of liars holds it for long.
  static constexpr unsigned kMostClaims = 3;

  struct Outlook {
    size_t held = 0;     // of the pieces asked about, by any peer
    size_t claimed = 0;  // likewise
    size_t downloading_neighbours = 0;
    size_t fetching_neighbours = 0;
    size_t fetching_peers = 0;
    size_t strangers = 0;  // among the neighbours
  };

  struct Claim {
    std::vector<uint32_t> pieces;
    Doubt doubt;  // no more than it took to find any
    bool was_contested = false;
  };

  Crowd(uint32_t piece_count, std::function<void()> tell_wire);

  // For a download.

  void set_downloading(bool downloading);
  Outlook outlook(std::span<const uint32_t> pieces) const;
  uint32_t pieces_held_nearby() const;
  // Claims up to `count` of `wanted`, which ascends. Waits at most `patience` for neighbours to object, and
  // returns what it won. The claims last until the next call, or until the download ends.
  Claim claim(std::span<const uint32_t> wanted, size_t count, Doubt doubt,
              std::chrono::milliseconds patience);

  // Whether half of these started claims are better left to peers that were met too late to object.
  bool is_outbid(std::span<const uint32_t> pieces, Doubt doubt) const;

  // Claims as above, but asks nobody, and leaves no room for being outbid.
  Claim insist(std::span<const uint32_t> wanted, size_t count, Doubt doubt);
  // Of blocks that were asked of peers, whether or not their pieces are whole yet.
  uint64_t bytes_received() const { return bytes_received_; }

  // For the wire.

  void add(PeerId id, bool is_neighbour);
  // A stranger is connected, but has not yet said what it is. Its first note ends that too.
  void set_stranger(PeerId id, bool is_stranger);
  void remove(PeerId id);
  void set_holds(PeerId id, std::span<const uint32_t> pieces, bool holds);
  // Returns whether the peer awaits an answer.
  bool hear(PeerId id, PeerNote note);
  void count_block(uint64_t bytes) { bytes_received_ += bytes; }
  void set_withholding(bool withholds);
  PeerNote note_for(PeerId id) const;
  // Rises whenever the note changes.
  uint64_t note_version() const;
  bool is_downloading() const;

 private:
  struct Peer {
    bool is_neighbour = false;
    std::vector<bool> holds;
    size_t held_count = 0;
    PeerNote note;
    bool is_stranger = false;
    std::vector<uint32_t> objections;  // to its last proposal
    uint32_t missed_serial = 0;        // of a proposal that it did not answer in time
  };

  void count_claims(const Peer& peer, int step);
  void count_pieces(const Peer& peer, int step);
  void forget_old_objections();
  unsigned claims_on(uint32_t piece) const;
  Claim choose(std::span<const uint32_t> wanted, size_t count, Doubt most);
  void await_answers(std::unique_lock<std::mutex>& lock, std::chrono::milliseconds patience);
  std::vector<const Peer*> rivals_of(bool started, uint64_t rank) const;
  std::vector<uint32_t> taken_by(std::span<const Peer* const> rivals, std::span<const uint32_t> pieces,
                                 Doubt doubt) const;
  void yield_to_rivals(Claim& claim) const;
  void publish(std::unique_lock<std::mutex>& lock, std::vector<uint32_t> claims, bool started);

  const std::function<void()> tell_wire_;
  std::atomic<uint64_t> bytes_received_{0};
  mutable std::mutex mutex_;
  std::condition_variable heard_;
  std::map<PeerId, Peer> peers_;
  std::vector<int> holders_;
  std::vector<int> claimers_;
  std::map<uint32_t, std::chrono::steady_clock::time_point> objected_until_;
  PeerNote own_;
  uint64_t own_version_ = 0;
  uint32_t next_piece_ = UINT32_MAX;  // after the last claim, where a range can go on
};

}  // namespace shoal
