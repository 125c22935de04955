#include "engine/swarm/stock.h"

#include <utility>

namespace shoal {

Stock::Stock(const Torrent& torrent, std::function<void()> tell_wire)
    : torrent_(torrent), tell_wire_(std::move(tell_wire)), pieces_(torrent.piece_count(), {.lacking = 1}) {}

void Stock::open() {
  {
    const std::lock_guard lock(mutex_);
    news_.is_open = true;
  }
  tell_wire_();
}

void Stock::recount() {
  tally_.pieces_wanted = 0;
  for (uint32_t number = 0; number < pieces_.size(); ++number) {
    Piece piece;
    for (const uint32_t chunk : torrent_.chunks_of(number)) {
      piece_of_[chunk] = number;
      if (chunks_[chunk] != Holding::present) ++piece.lacking;
      if (chunks_[chunk] == Holding::wanted || chunks_[chunk] == Holding::storing) ++piece.pending;
    }
    const Piece before = std::exchange(pieces_[number], piece);
    if (before.lacking > 0 && piece.lacking == 0) news_.gained.push_back(number);
    if (before.lacking == 0 && piece.lacking > 0) news_.may_have_lost = true;
    if (before.pending == 0 && piece.pending > 0) news_.wants_changed = true;
    if (piece.pending > 0) ++tally_.pieces_wanted;
  }
}

void Stock::offer(std::shared_ptr<const Shelf> shelf, std::vector<Holding> chunks, Store store) {
  check_torrent_fits(torrent_, shelf->chunks());
  if (torrent_.sealed && !torrent_.key) fail(ErrorCode::damaged, "a plain release names a sealed torrent");
  stop_storing();
  {
    const std::lock_guard lock(mutex_);
    shelf_ = std::move(shelf);
    chunks_ = std::move(chunks);
    piece_of_.resize(chunks_.size());
    store_ = std::move(store);
    is_storing_ = store_ != nullptr;
    failure_ = nullptr;
    tally_ = {};
    recount();
  }
  open();
}

bool Stock::offer_unless_worse(std::shared_ptr<const Shelf> shelf, std::vector<Holding> chunks,
                               const Shelf* replaced) {
  check_torrent_fits(torrent_, shelf->chunks());
  uint32_t whole = 0;
  for (uint32_t piece = 0; piece < torrent_.piece_count(); ++piece) {
    if (std::ranges::all_of(torrent_.chunks_of(piece),
                            [&](uint32_t chunk) { return chunks[chunk] == Holding::present; }))
      ++whole;
  }
  if (whole < pieces_held()) {
    const std::lock_guard lock(mutex_);
    if (shelf_.get() != replaced) return false;
  }
  offer(std::move(shelf), std::move(chunks));
  return true;
}

void Stock::stop_storing() {
  std::unique_lock lock(mutex_);
  is_storing_ = false;
  stored_.wait(lock, [&] { return stores_under_way_ == 0; });
  store_ = nullptr;
  if (tally_.pieces_wanted == 0) return;
  std::ranges::replace(chunks_, Holding::wanted, Holding::absent);
  recount();
  news_.wants_changed = true;
  lock.unlock();
  tell_wire_();
}

void Stock::store(std::span<const FetchedChunk> chunks, uint64_t Tally::*counter) {
  std::vector<FetchedChunk> mine;
  std::unique_lock lock(mutex_);
  if (!is_storing_) return;
  for (const FetchedChunk& chunk : chunks) {
    if (chunks_[chunk.position] != Holding::wanted) continue;
    chunks_[chunk.position] = Holding::storing;
    mine.push_back(chunk);
  }
  if (mine.empty()) return;
  ++stores_under_way_;
  lock.unlock();
  std::exception_ptr failure;
  try {
    store_(mine);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  for (const auto& [chunk, bytes] : mine) {
    chunks_[chunk] = failure ? Holding::wanted : Holding::present;
    if (failure) continue;
    tally_.*counter += bytes.size();
    Piece& piece = pieces_[piece_of_[chunk]];
    if (--piece.pending == 0) --tally_.pieces_wanted;
    if (--piece.lacking == 0) news_.gained.push_back(piece_of_[chunk]);
  }
  if (failure && !failure_) failure_ = failure;
  if (--stores_under_way_ == 0 || failure) stored_.notify_all();
  lock.unlock();
  tell_wire_();
}

void Stock::add(std::span<const FetchedChunk> chunks) {
  store(chunks, &Tally::from_origin);
  wait({});
}

void Stock::keep_wanted(std::vector<uint32_t>& pieces) const {
  const std::lock_guard lock(mutex_);
  std::erase_if(pieces, [&](uint32_t piece) { return pieces_[piece].pending == 0; });
}

std::vector<uint32_t> Stock::wanted_chunks(std::span<const uint32_t> pieces) const {
  const std::lock_guard lock(mutex_);
  std::vector<uint32_t> wanted;
  for (const uint32_t piece : pieces) {
    for (const uint32_t chunk : torrent_.chunks_of(piece)) {
      if (chunks_[chunk] == Holding::wanted) wanted.push_back(chunk);
    }
  }
  return wanted;
}

Stock::Tally Stock::wait(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (patience.count() > 0)
    stored_.wait_for(lock, patience, [&] { return failure_ || tally_.pieces_wanted == 0; });
  if (failure_) std::rethrow_exception(failure_);
  return tally_;
}

uint32_t Stock::pieces_held() const {
  const std::lock_guard lock(mutex_);
  return static_cast<uint32_t>(std::ranges::count(pieces_, 0U, &Piece::lacking));
}

Stock::News Stock::take_news() {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {.is_open = news_.is_open});
}

bool Stock::holds(uint32_t piece) const {
  const std::lock_guard lock(mutex_);
  return pieces_[piece].lacking == 0;
}

bool Stock::wants(uint32_t piece) const {
  const std::lock_guard lock(mutex_);
  return pieces_[piece].pending > 0;
}

bool Stock::read(uint32_t piece, MutableBytes to) {
  std::unique_lock lock(mutex_);
  if (pieces_[piece].lacking > 0) return false;
  const std::shared_ptr<const Shelf> shelf = shelf_;
  lock.unlock();
  const std::optional<uint32_t> wrong = read_piece(*shelf, torrent_.chunks_of(piece), to);
  if (!wrong) {
    toggle_piece(torrent_, shelf->chunks(), piece, to);
    return true;
  }

  lock.lock();
  if (shelf != shelf_) return false;
  for (const uint32_t chunk : torrent_.chunks) {
    if (chunks_[chunk] == Holding::present && shelf->file_of(chunk) == shelf->file_of(*wrong))
      chunks_[chunk] = Holding::absent;
  }
  recount();
  lock.unlock();
  tell_wire_();
  return false;
}

bool Stock::take(uint32_t piece, ByteView bytes) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Shelf> shelf = shelf_;
  lock.unlock();
  if (!shelf) return false;
  // A copy, since the wire passes its own bytes on to other peers.
  Bytes opened;
  if (torrent_.sealed) {
    opened = to_bytes(bytes);
    toggle_piece(torrent_, shelf->chunks(), piece, opened);
    bytes = opened;
  }
  if (find_wrong_chunk(shelf->chunks(), torrent_.chunks_of(piece), bytes)) {
    lock.lock();
    news_.refused.push_back(piece);
    lock.unlock();
    tell_wire_();
    return false;
  }
  std::vector<FetchedChunk> chunks;
  for (const uint32_t chunk : torrent_.chunks_of(piece)) {
    chunks.push_back({chunk, bytes.first(shelf->chunks()[chunk].size)});
    bytes = bytes.subspan(chunks.back().bytes.size());
  }
  store(chunks, &Tally::from_peers);
  lock.lock();
  // Peers hear of every good piece, even of one that had no place here.
  if (pieces_[piece].lacking > 0) news_.may_have_lost = true;
  return true;
}

}  // namespace shoal
