#include "protocol/patch/matcher.h"

namespace shoal::patch {
namespace {

constexpr size_t kBlock = kMaskBits;

// The bits that start a run of four set bits.
uint64_t runs_of_four(uint64_t mask) {
  mask &= mask >> 1U;
  return mask & mask >> 2U;
}

}  // namespace

// Goes through the target a block at a time. It gathers the moves that might fit the block, from the blocks
// before, the index and the old bytes nearby, and lets the path search choose among them.
class Matcher::Search {
 public:
  Search(Matcher& matcher, const Target& target)
      : matcher_(matcher), breadth_(matcher.breadth_), target_(target), hints_(target.hints) {}

  std::vector<Match> run() {
    size_t at = 0;
    for (; at < target_.size; at += kBlock) {
      take_hints(at);
      if (!follow_leader(at)) search_block(at);
    }
    return paths_.matches(at);
  }

 private:
  using Track = PathSearch::Track;

  struct Candidate {
    Track track;
    uint64_t equal;
    size_t rank;  // from one for new candidates, likeliest first
  };

  static constexpr size_t kRecentMoves = 6;
  static constexpr size_t kMaxTries = 32;   // for one block, which keeps the time linear
  static constexpr int kNearbyChanges = 6;  // fewer do not suggest an insertion
  static constexpr unsigned kNearbyBits = 12;

  // Bit i tells whether output byte at + i is as in the old release, plainly or through the views.
  uint64_t compare(Move move, size_t at) {
    const uint64_t old_size = matcher_.old_size_;
    const size_t skip = 0 - (move + at) < kBlock ? 0 - (move + at) : 0;  // bytes before the old stream
    const uint64_t offset = move + at + skip;
    if (offset >= old_size) return 0;
    const auto equal_to = [&](const uint8_t* old, const uint8_t* output) {
      return mask_of([old, now = output + at + skip](size_t i) { return old[i] == now[i]; });
    };
    uint64_t equal = equal_to(matcher_.plain_.at(offset), target_.plain);
    if (equal != UINT64_MAX && is_viewed(offset))
      equal |= equal_to(matcher_.viewed_.at(offset), target_.viewed);
    return (equal & low_bits(old_size - offset)) << skip & low_bits(target_.size - at);
  }

  bool is_viewed(uint64_t offset) const {
    return target_.viewed != target_.plain && matcher_.old_view_.rewrites({offset, kBlock});
  }

  void remember(Move move) {
    const auto known = std::find(recent_.begin(), recent_.end() - 1, move);
    std::copy_backward(recent_.begin(), known, known + 1);
    recent_[0] = move;
  }

  void take_hints(size_t at) {
    for (; !hints_.empty() && hints_[0].at < at + kBlock; hints_ = hints_.subspan(1)) {
      remember(hints_[0].old_offset - hints_[0].at);
      last_hint_ = at;
    }
  }

  // Most blocks simply go on with the match before them.
  bool follow_leader(size_t at) {
    const PathSearch::Path& best = paths_.best(at);
    if (best.end != at || best.node == 0) return false;
    const Track leader{.move = paths_.last_move(at), .cost = best.cost, .node = best.node};
    if (compare(leader.move, at) != UINT64_MAX) return false;
    paths_.open_with(at, leader);
    tracks_.assign(1, leader);
    return true;
  }

  void search_block(size_t at) {
    paths_.open_with_literals(at, literal_cost(at));
    candidates_.clear();
    tried_.clear();
    for (const Track& track : tracks_) {
      tried_.push_back(track.move);
      candidates_.push_back({track, compare(track.move, at), 0});
    }
    const size_t since_match = at - std::max<size_t>(paths_.best(at).end, last_hint_);
    const uint64_t explained = candidates_.empty() ? 0 : candidates_[0].equal;
    const int changes = std::popcount(~explained);
    const bool ends_equal = std::countl_one(explained) >= 4;
    if (changes > breadth_.tolerated_changes || !ends_equal) {
      for (size_t i = 0; i < (since_match < breadth_.recent_reach ? kRecentMoves : 1); ++i)
        propose(recent_[i], at, explained);
      propose_from_index(at, explained);
      if (since_match < breadth_.nearby_reach && changes > kNearbyChanges) propose_nearby(at, explained);
    }
    if (!candidates_.empty()) extend_candidates(at);
  }

  void propose(Move move, size_t at, uint64_t explained) {
    if (std::find(tried_.begin(), tried_.end(), move) != tried_.end() || tried_.size() >= kMaxTries) return;
    tried_.push_back(move);
    const uint64_t equal = compare(move, at);
    if (runs_of_four(equal) != 0 && (equal & ~explained) != 0)
      candidates_.push_back({{.move = move}, equal, tried_.size()});
  }

  void propose_from_index(size_t at, uint64_t explained) {
    const OldIndex& index = matcher_.index_;
    // Sampling a block ahead gives the table's memory time to arrive.
    const auto sample = [&](size_t from, std::vector<OldIndex::Sample>& samples) {
      samples.clear();
      if (from < target_.size) index.sample(target_.viewed + from, kBlock, from, samples);
      for (const OldIndex::Sample& next : samples) index.prefetch(next.key);
    };
    if (sampled_ahead_ == at)
      samples_.swap(samples_ahead_);
    else
      sample(at, samples_);
    sampled_ahead_ = at + kBlock;
    sample(sampled_ahead_, samples_ahead_);
    for (const OldIndex::Sample& next : samples_)
      index.find(next.key, [&](uint64_t old_offset) { propose(old_offset - next.offset, at, explained); });
  }

  // After a small insertion or deletion the old bytes go on close by, often too briefly for the index.
  void propose_nearby(size_t at, uint64_t explained) {
    constexpr size_t kBehind = 128;
    constexpr size_t kAhead = 384;
    const uint64_t expected = recent_[0] + at;
    if (expected >= matcher_.old_size_) return;
    const auto hash = [](const uint8_t* six_bytes) {
      return (load_le<uint64_t>(six_bytes) << 16U) * 0x9e3779b97f4a7c15;
    };
    const auto slot = [](uint64_t key) { return key >> (64 - kNearbyBits); };
    const auto check = [](uint64_t key) { return static_cast<uint32_t>(key >> 20U); };
    const uint64_t begin = expected - std::min<uint64_t>(expected, kBehind);
    const uint64_t end = std::min(expected + kAhead, matcher_.old_size_);
    if (nearby_end_ < begin || nearby_end_ > end + kAhead) nearby_end_ = begin;
    for (; nearby_end_ < end; nearby_end_ += kBlock) {
      const uint8_t* old = (is_viewed(nearby_end_) ? matcher_.viewed_ : matcher_.plain_).at(nearby_end_);
      for (size_t i = 0; i < kBlock; ++i) {
        const uint64_t key = hash(old + i);
        nearby_[slot(key)] = {check(key), static_cast<uint32_t>(nearby_end_ + i)};
      }
    }
    Move last = recent_[0];
    for (uint64_t open = ~runs_of_four(explained); open != 0;) {
      const size_t here = at + pop_lowest(open);
      const uint64_t key = hash(target_.viewed + here);
      const NearbySlot& found = nearby_[slot(key)];
      if (found.check != check(key)) continue;
      const Move move = expected + sign_extend(found.offset - static_cast<uint32_t>(expected)) - here;
      if (move != last) propose(move, at, explained);
      last = move;
    }
  }

  // Keeps the most promising new candidates. Tracks are extended one after another, so those that fit the
  // start of the block come first.
  void shortlist() {
    const auto sort_new = [&](auto key) {
      std::sort(candidates_.begin() + static_cast<ptrdiff_t>(tracks_.size()), candidates_.end(),
                [&](const Candidate& a, const Candidate& b) {
                  return std::pair(key(runs_of_four(a.equal)), a.rank) <
                         std::pair(key(runs_of_four(b.equal)), b.rank);
                });
    };
    if (candidates_.size() > tracks_.size() + breadth_.new_tracks) {
      sort_new([](uint64_t runs) { return -std::popcount(runs); });
      candidates_.resize(tracks_.size() + breadth_.new_tracks);
    }
    sort_new([](uint64_t runs) { return std::countr_zero(runs); });
  }

  void extend_candidates(size_t at) {
    shortlist();
    tracks_.clear();
    size_t last_improver = 0;
    for (Candidate& candidate : candidates_) {
      if (candidate.rank != 0 && (candidate.equal & low_bits(4)) != 0) catch_up(candidate.track, at);
      tracks_.push_back(candidate.track);
      if (paths_.extend(tracks_.back(), at, candidate.equal)) last_improver = tracks_.size() - 1;
    }
    // An earlier track may now take over from a later one.
    for (size_t i = 0; i < last_improver; ++i) {
      if (runs_of_four(candidates_[i].equal) >> 32U == 0) continue;
      tracks_[i] = candidates_[i].track;
      paths_.extend(tracks_[i], at, candidates_[i].equal);
    }

    const PathSearch::Path& best = paths_.best(at + kBlock);
    if (best.end > at) remember(paths_.last_move(at + kBlock));
    constexpr Cost kHopeless = 64 * kBit;
    std::erase_if(tracks_, [&](const Track& track) { return track.cost > best.cost + kHopeless; });
    std::sort(tracks_.begin(), tracks_.end(), [](const Track& a, const Track& b) {
      return std::pair(a.cost, a.move) < std::pair(b.cost, b.move);
    });
    tracks_.resize(std::min(tracks_.size(), breadth_.kept_tracks));
  }

  // A match is usually found some way after its start, so this goes back while blocks join up well.
  void catch_up(Track& track, size_t at) {
    std::array<uint64_t, PathSearch::kLookBack / kBlock> equal;
    size_t blocks = 0;
    while (blocks < equal.size() && (blocks + 1) * kBlock <= at) {
      const uint64_t mask = compare(track.move, at - (blocks + 1) * kBlock);
      if (std::popcount(mask >> 56U) < 4) break;
      equal[blocks++] = mask;
      if (std::popcount(mask & 0xffffU) < 12) break;
    }
    for (; blocks > 0; --blocks) paths_.extend(track, at - blocks * kBlock, equal[blocks - 1]);
  }

  // A match must beat what the bytes would cost as literals, which a quick compression of a sample tells.
  Cost literal_cost(size_t at) {
    constexpr size_t kSampleSize = 4 * kKiB;
    constexpr size_t kSampleEvery = 32 * kKiB;
    if (at >= next_estimate_) {
      const size_t size = std::min(kSampleSize, target_.size);
      packed_.clear();
      matcher_.compressor_.compress({target_.plain + std::min(at, target_.size - size), size}, 1, packed_);
      literal_cost_ = std::clamp<Cost>(packed_.size() * 8 * kBit / size, kBit, 8 * kBit);
      next_estimate_ = at + kSampleEvery;
    }
    return literal_cost_;
  }

  struct NearbySlot {
    uint32_t check;
    uint32_t offset;  // its low half
  };

  Matcher& matcher_;
  Breadth breadth_;
  const Target& target_;
  PathSearch paths_;
  std::vector<Track> tracks_;  // those still in the running, cheapest first
  std::vector<Candidate> candidates_;
  std::vector<Move> tried_;
  std::array<Move, kRecentMoves> recent_{};
  std::span<const Hint> hints_;
  size_t last_hint_ = 0;
  std::vector<OldIndex::Sample> samples_, samples_ahead_;
  size_t sampled_ahead_ = SIZE_MAX;
  std::array<NearbySlot, 1U << kNearbyBits> nearby_{};
  uint64_t nearby_end_ = 0;
  Bytes packed_;
  Cost literal_cost_ = 0;
  size_t next_estimate_ = 0;
};

std::vector<Match> Matcher::find_matches(const Target& target) {
  std::vector<Match> matches = Search(*this, target).run();
  for (uint32_t least = 8; matches.size() > kMaxMatches; least += least / 4)
    std::erase_if(matches, [&](const Match& match) { return match.size < least; });
  return matches;
}

}  // namespace shoal::patch
