#include "engine/swarm/crowd.h"

#include <algorithm>
#include <utility>

#include "protocol/hash.h"

namespace shoal {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kObjectionLife{1};

uint64_t random_number() {
  return sha256(as_bytes(random_hex(8))).prefix();
}

}  // namespace

Crowd::Crowd(uint32_t piece_count, std::function<void()> tell_wire)
    : tell_wire_(std::move(tell_wire)),
      holders_(piece_count),
      claimers_(piece_count),
      own_{.rank = random_number()} {}

void Crowd::publish(std::unique_lock<std::mutex>& lock, std::vector<uint32_t> claims, bool started) {
  // Nobody should wait for pieces that they will not be given.
  if (own_.withholds) claims.clear();
  if (claims.empty() && own_.claims.empty()) return;
  own_.claims = std::move(claims);
  own_.started = started;
  if (!started) ++own_.serial;
  ++own_version_;
  lock.unlock();
  tell_wire_();
  lock.lock();
}

void Crowd::set_downloading(bool downloading) {
  {
    const std::lock_guard lock(mutex_);
    own_.downloading = downloading;
    own_.claims.clear();
    ++own_version_;
  }
  tell_wire_();
}

Crowd::Outlook Crowd::outlook(std::span<const uint32_t> pieces) const {
  const std::lock_guard lock(mutex_);
  Outlook outlook;
  for (const uint32_t piece : pieces) {
    if (holders_[piece] > 0) ++outlook.held;
    if (claims_on(piece) > 0) ++outlook.claimed;
  }
  for (const auto& [id, peer] : peers_) {
    if (peer.is_neighbour && peer.note.downloading) ++outlook.downloading_neighbours;
    if (peer.is_neighbour && peer.is_stranger) ++outlook.strangers;
    if (peer.note.claims.empty()) continue;
    ++outlook.fetching_peers;
    if (peer.is_neighbour) ++outlook.fetching_neighbours;
  }
  return outlook;
}

uint32_t Crowd::pieces_held_nearby() const {
  const std::lock_guard lock(mutex_);
  uint32_t count = 0;
  for (size_t piece = 0; piece < holders_.size(); ++piece) {
    const auto gives = [&](const auto& known) {
      return known.second.is_neighbour && !known.second.note.withholds && known.second.holds[piece];
    };
    if (holders_[piece] > 0 && std::ranges::any_of(peers_, gives)) ++count;
  }
  return count;
}

void Crowd::forget_old_objections() {
  std::erase_if(objected_until_,
                [now = Clock::now()](const auto& objection) { return objection.second < now; });
}

unsigned Crowd::claims_on(uint32_t piece) const {
  return std::clamp(static_cast<unsigned>(claimers_[piece]), objected_until_.contains(piece) ? 1U : 0U,
                    kMostClaims);
}

Crowd::Claim Crowd::choose(std::span<const uint32_t> wanted, size_t count, Doubt most) {
  // Of the pieces that need the least doubt.
  std::vector<uint32_t> free;
  std::pair<unsigned, bool> least{most.in_claims, true};
  for (const uint32_t piece : wanted) {
    const std::pair needed(claims_on(piece), holders_[piece] > 0);
    if (needed > least || (needed.second && !most.in_holders)) continue;
    if (std::exchange(least, needed) != needed) free.clear();
    free.push_back(piece);
  }
  if (free.empty()) return {};
  // Neighbouring pieces share a request, and random starts keep downloaders out of each other's way.
  auto first = std::ranges::lower_bound(free, next_piece_);
  if (first == free.end() || *first != next_piece_)
    first = free.begin() + static_cast<ptrdiff_t>(random_number() % free.size());
  std::rotate(free.begin(), first, free.end());
  free.resize(std::min({free.size(), count, PeerNote::kMostClaims}));
  next_piece_ = free.back() + 1;
  return {std::move(free), {least.second, least.first}};
}

void Crowd::await_answers(std::unique_lock<std::mutex>& lock, std::chrono::milliseconds patience) {
  const auto owes_answer = [&](const auto& known) {
    const Peer& peer = known.second;
    const bool may_object = peer.is_stranger || (peer.note.downloading && peer.note.seen != own_.serial);
    return peer.is_neighbour && may_object && peer.note.seen >= peer.missed_serial;
  };
  if (own_.claims.empty() || patience.count() == 0 ||
      heard_.wait_for(lock, patience, [&] { return std::ranges::none_of(peers_, owes_answer); }))
    return;
  for (auto& known : peers_) {
    // A late peer is not waited for until it catches up, and after a second time never again.
    if (owes_answer(known))
      known.second.missed_serial = known.second.missed_serial == 0 ? own_.serial : UINT32_MAX;
  }
}

std::vector<const Crowd::Peer*> Crowd::rivals_of(bool started, uint64_t rank) const {
  std::vector<const Peer*> rivals;
  for (const auto& [id, peer] : peers_) {
    if (!peer.note.claims.empty() && std::pair(peer.note.started, peer.note.rank) > std::pair(started, rank))
      rivals.push_back(&peer);
  }
  return rivals;
}

std::vector<uint32_t> Crowd::taken_by(std::span<const Peer* const> rivals, std::span<const uint32_t> pieces,
                                      Doubt doubt) const {
  std::vector<uint32_t> taken;
  for (const uint32_t piece : pieces) {
    const auto claims = std::ranges::count_if(
        rivals, [&](const Peer* rival) { return std::ranges::binary_search(rival->note.claims, piece); });
    if (std::min(static_cast<unsigned>(claims), kMostClaims) > doubt.in_claims ||
        (holders_[piece] > 0 && !doubt.in_holders))
      taken.push_back(piece);
  }
  return taken;
}

void Crowd::yield_to_rivals(Claim& claim) const {
  const std::vector<uint32_t> taken = taken_by(rivals_of(false, own_.rank), claim.pieces, claim.doubt);
  const size_t lost = std::erase_if(claim.pieces, [&](uint32_t piece) {
    return std::ranges::count(taken, piece) > 0 || (!claim.doubt.any() && objected_until_.contains(piece));
  });
  claim.was_contested = lost > 0;
}

Crowd::Claim Crowd::claim(std::span<const uint32_t> wanted, size_t count, Doubt doubt,
                          std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  forget_old_objections();
  const auto is_crowded = [&] {
    return doubt.in_claims == 0 && std::ranges::count(rivals_of(false, own_.rank), true,
                                                      &Peer::is_neighbour) >= ptrdiff_t{kMostFetchers};
  };
  Claim claim = is_crowded() ? Claim() : choose(wanted, count, doubt);
  publish(lock, claim.pieces, false);
  await_answers(lock, patience);
  yield_to_rivals(claim);
  if (is_crowded()) claim.pieces.clear();
  publish(lock, claim.pieces, true);
  return claim;
}

Crowd::Claim Crowd::insist(std::span<const uint32_t> wanted, size_t count, Doubt doubt) {
  std::unique_lock lock(mutex_);
  forget_old_objections();
  Claim claim{choose(wanted, count, doubt).pieces, {true, kMostClaims}};
  publish(lock, claim.pieces, true);
  return claim;
}

bool Crowd::is_outbid(std::span<const uint32_t> pieces, Doubt doubt) const {
  const std::lock_guard lock(mutex_);
  return !pieces.empty() && 2 * taken_by(rivals_of(true, own_.rank), pieces, doubt).size() >= pieces.size();
}

void Crowd::count_claims(const Peer& peer, int step) {
  for (const uint32_t piece : peer.note.claims) claimers_[piece] += step;
}

void Crowd::count_pieces(const Peer& peer, int step) {
  if (peer.held_count == 0) return;
  for (size_t piece = 0; piece < holders_.size(); ++piece) holders_[piece] += peer.holds[piece] ? step : 0;
}

void Crowd::add(PeerId id, bool is_neighbour) {
  const std::lock_guard lock(mutex_);
  peers_.emplace(id, Peer{is_neighbour, std::vector<bool>(holders_.size())});
}

void Crowd::set_stranger(PeerId id, bool is_stranger) {
  const std::lock_guard lock(mutex_);
  peers_.at(id).is_stranger = is_stranger;
  heard_.notify_all();
}

void Crowd::remove(PeerId id) {
  const std::lock_guard lock(mutex_);
  const auto gone = peers_.extract(id);
  if (gone.empty()) return;
  count_claims(gone.mapped(), -1);
  if (!gone.mapped().note.withholds) count_pieces(gone.mapped(), -1);
  heard_.notify_all();
}

void Crowd::set_holds(PeerId id, std::span<const uint32_t> pieces, bool holds) {
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_.at(id);
  for (const uint32_t piece : pieces) {
    if (piece >= holders_.size() || peer.holds[piece] == holds) continue;
    peer.holds[piece] = holds;
    peer.held_count = holds ? peer.held_count + 1 : peer.held_count - 1;
    if (!peer.note.withholds) holders_[piece] += holds ? 1 : -1;
  }
}

bool Crowd::hear(PeerId id, PeerNote note) {
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_.at(id);
  // Honest batches grow no faster, so a newcomer cannot hold a download up by claiming it all.
  note.claims.resize(note.withholds ? 0 : std::min(note.claims.size(), 2 + kFastestGrowth * peer.held_count));
  const bool awaits_answer = note.is_proposal() && note.serial != peer.note.serial;
  if (note.withholds != peer.note.withholds) count_pieces(peer, note.withholds ? -1 : 1);
  count_claims(peer, -1);
  peer.note = std::move(note);
  peer.is_stranger = false;
  count_claims(peer, 1);
  if (awaits_answer) peer.objections = taken_by(rivals_of(false, peer.note.rank), peer.note.claims, {});
  if (!peer.note.is_proposal()) peer.objections.clear();
  if (own_.is_proposal() && peer.note.seen == own_.serial) {
    for (const uint32_t piece : own_.claims) {
      if (std::ranges::binary_search(peer.note.objections, piece))
        objected_until_[piece] = Clock::now() + kObjectionLife;
    }
  }
  if (own_.is_proposal()) heard_.notify_all();
  return awaits_answer && own_.downloading;
}

void Crowd::set_withholding(bool withholds) {
  const std::lock_guard lock(mutex_);
  if (own_.withholds == withholds) return;
  own_.withholds = withholds;
  ++own_version_;
}

PeerNote Crowd::note_for(PeerId id) const {
  const std::lock_guard lock(mutex_);
  PeerNote note = own_;
  note.seen = peers_.at(id).note.serial;
  note.objections = peers_.at(id).objections;
  return note;
}

uint64_t Crowd::note_version() const {
  const std::lock_guard lock(mutex_);
  return own_version_;
}

bool Crowd::is_downloading() const {
  const std::lock_guard lock(mutex_);
  return own_.downloading;
}

}  // namespace shoal
