// What this process holds and wants of one torrent. Every byte that passes through it, in or out, is checked.
#pragma once

#include <condition_variable>
#include <mutex>

#include "engine/local/shelf.h"
#include "engine/repository/remote_release.h"

namespace shoal {

enum class Holding : uint8_t { absent, wanted, storing, present };

// Thread-safe.
class Stock {
 public:
  // Puts checked chunks where the shelf will find them. Called on several threads at once, and never twice
  // for one chunk.
  using Store = std::function<void(std::span<const FetchedChunk>)>;

  struct Tally {
    uint64_t from_peers = 0;
    uint64_t from_origin = 0;
    size_t pieces_wanted = 0;
  };

  // `torrent` must outlive it.
  Stock(const Torrent& torrent, std::function<void()> tell_wire);

  // For its owner.

  // Enters the swarm with nothing, to see who is there.
  void open();
  // Opens it with what `shelf` has, in place of what it had. `chunks` has one for each of the shelf's.
  // Wanted ones go to `store` until stop_storing(). Throws `damaged` if the torrent does not fit the shelf.
  void offer(std::shared_ptr<const Shelf> shelf, std::vector<Holding> chunks, Store store = {});
  // As offer(), unless it now serves more pieces from a shelf other than `replaced`. Returns whether it did.
  bool offer_unless_worse(std::shared_ptr<const Shelf> shelf, std::vector<Holding> chunks,
                          const Shelf* replaced);
  // Returns once no call of `store` is under way.
  void stop_storing();

  // For checked chunks from the origin. Throws what `store` throws.
  void add(std::span<const FetchedChunk> chunks);
  // Leaves in `pieces` those that are still wanted.
  void keep_wanted(std::vector<uint32_t>& pieces) const;
  std::vector<uint32_t> wanted_chunks(std::span<const uint32_t> pieces) const;
  // Waits for no piece to be wanted, for at most `patience`. Rethrows a failure to store a peer's piece.
  Tally wait(std::chrono::milliseconds patience);
  uint32_t pieces_held() const;

  // For the wire.

  struct News {
    bool is_open = false;
    std::vector<uint32_t> gained;
    std::vector<uint32_t> refused;  // pieces that peers got wrong
    bool wants_changed = false;
    bool may_have_lost = false;  // a piece that peers were told of
  };
  News take_news();
  bool holds(uint32_t piece) const;
  bool wants(uint32_t piece) const;
  // If a chunk is wrong it gives false, and stops offering all of that chunk's file.
  bool read(uint32_t piece, MutableBytes to);
  // Stores what is wanted of a peer's piece. False if the piece is wrong.
  bool take(uint32_t piece, ByteView bytes);

 private:
  struct Piece {
    uint32_t lacking = 0;  // chunks that are not present
    uint32_t pending = 0;  // of which are wanted or being stored
  };

  void recount();
  void store(std::span<const FetchedChunk> chunks, uint64_t Tally::*counter);

  const Torrent& torrent_;
  const std::function<void()> tell_wire_;
  mutable std::mutex mutex_;
  std::condition_variable stored_;
  std::shared_ptr<const Shelf> shelf_;
  std::vector<Holding> chunks_;
  std::vector<uint32_t> piece_of_;
  std::vector<Piece> pieces_;
  Store store_;
  bool is_storing_ = false;
  unsigned stores_under_way_ = 0;
  std::exception_ptr failure_;
  Tally tally_;
  News news_;
};

}  // namespace shoal
