#include "engine/swarm/libtorrent/disk.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <libtorrent/disk_observer.hpp>
#include <libtorrent/error_code.hpp>
#include <libtorrent/peer_request.hpp>
#include <list>
#include <utility>

#include "engine/sources/buffers.h"

namespace shoal::swarm {
namespace {

constexpr size_t kCachedPieces = 32;
// More than one for each peer. Only peers that leave pieces unfinished on purpose reach it.
constexpr size_t kMostUnfinished = 128;
constexpr size_t kSpareBuffers = 8;
// Peers are held back while more pieces than this wait to be checked and stored.
constexpr size_t kMostUnchecked = 16;

using PieceKey = std::pair<lt::storage_index_t, uint32_t>;
using ReadHandler = std::function<void(lt::disk_buffer_holder, const lt::storage_error&)>;

uint32_t number_of(lt::piece_index_t piece) {
  return static_cast<uint32_t>(static_cast<int>(piece));
}

// All but the workers' jobs runs on the network thread. Every handler is posted, since libtorrent goes on
// with its bookkeeping after a call returns.
class Disk final : public lt::disk_interface, private lt::buffer_allocator_interface {
 public:
  Disk(lt::io_context& network, unsigned threads, DiskHooks hooks)
      : network_(network), hooks_(std::move(hooks)), workers_(threads) {}

  lt::storage_holder new_torrent(const lt::storage_params&, const std::shared_ptr<void>&) override {
    shares_.emplace(++last_storage_, hooks_.share_being_added());
    return {last_storage_, *this};
  }

  void remove_torrent(lt::storage_index_t storage) override {
    shares_.erase(storage);
    std::erase_if(incoming_, [&](const auto& piece) { return piece.first.first == storage; });
    cache_.remove_if([&](const Cached& piece) { return piece.key.first == storage; });
  }

  void async_read(lt::storage_index_t storage, const lt::peer_request& request, ReadHandler handler,
                  lt::disk_job_flags_t) override {
    const PieceKey key{storage, number_of(request.piece)};
    // Only smart_ban reads a piece that failed, to learn who sent its bad blocks.
    if (const auto failed = incoming_.find(key); failed != incoming_.end())
      return answer(request, failed->second.bytes.get(), std::move(handler));
    const auto cached = std::ranges::find(cache_, key, &Cached::key);
    if (cached != cache_.end()) {
      cache_.splice(cache_.begin(), cache_, cached);
      return upload(request, cached->bytes.get(), std::move(handler));
    }
    const auto [readers, is_first] = readers_.try_emplace(key);
    readers->second.emplace_back(request, std::move(handler));
    if (is_first) load(key);
  }

  bool async_write(lt::storage_index_t storage, const lt::peer_request& request, const char* bytes,
                   std::shared_ptr<lt::disk_observer> peer,
                   std::function<void(const lt::storage_error&)> handler, lt::disk_job_flags_t) override {
    // A write with no peer behind it only tells libtorrent of a piece that the stock holds.
    if (peer) {
      std::memcpy(&buffer_for({storage, number_of(request.piece)})
                       .first(kPieceSize)[static_cast<size_t>(request.start)],
                  bytes, static_cast<size_t>(request.length));
    }
    auto finish = [handler = std::move(handler)] { handler({}); };
    if (!peer || unchecked_ <= kMostUnchecked) {
      post(std::move(finish));
      return false;
    }
    // libtorrent goes on reading from a peer whose writes have all finished.
    held_back_.emplace_back([finish = std::move(finish), peer = std::move(peer)] {
      finish();
      peer->on_disk();
    });
    return true;
  }

  void async_hash(lt::storage_index_t storage, lt::piece_index_t piece, lt::span<lt::sha256_hash>,
                  lt::disk_job_flags_t,
                  std::function<void(lt::piece_index_t, const lt::sha1_hash&, const lt::storage_error&)>
                      handler) override {
    const PieceKey key{storage, number_of(piece)};
    const std::shared_ptr<Share> share = shares_.at(storage);
    // An error would pause the torrent, so a bad piece gets a wrong hash instead.
    auto judge = [piece, published = share->torrent.piece_hashes[key.second],
                  handler = std::move(handler)](bool is_right) {
      const lt::sha1_hash hash(reinterpret_cast<const char*>(published.data()));
      handler(piece, is_right ? hash : ~hash, {});
    };
    const auto arrived = incoming_.find(key);
    if (const bool is_held = share->stock.holds(key.second); is_held || arrived == incoming_.end()) {
      incoming_.erase(key);
      return post([judge = std::move(judge), is_held] { judge(is_held); });
    }
    ++unchecked_;
    work(
        [share, key, bytes = arrived->second.bytes->first(share->torrent.size_of(key.second))] {
          return share->stock.take(key.second, bytes);
        },
        [this, key, buffer = arrived->second.bytes, judge = std::move(judge)](bool is_right) {
          if (is_right && incoming_.erase(key) > 0) remember(key, buffer);
          if (--unchecked_ <= kMostUnchecked / 2) release_peers();
          judge(is_right);
        });
  }

  void async_clear_piece(lt::storage_index_t storage, lt::piece_index_t piece,
                         std::function<void(lt::piece_index_t)> handler) override {
    incoming_.erase({storage, number_of(piece)});
    post([piece, handler = std::move(handler)] { handler(piece); });
  }

  void async_check_files(lt::storage_index_t, const lt::add_torrent_params*,
                         lt::aux::vector<std::string, lt::file_index_t>,
                         std::function<void(lt::status_t, const lt::storage_error&)> handler) override {
    post([handler = std::move(handler)] { handler(lt::status_t::no_error, {}); });
  }

  void async_release_files(lt::storage_index_t, std::function<void()> handler) override {
    if (handler) post(std::move(handler));
  }

  void async_stop_torrent(lt::storage_index_t storage, std::function<void()> handler) override {
    async_release_files(storage, std::move(handler));
  }

  void abort(bool /*wait*/) override {
    workers_.join();
    release_peers();
  }

  // Shoal never asks a torrent for what would lead to these.
  void async_hash2(
      lt::storage_index_t, lt::piece_index_t, int, lt::disk_job_flags_t,
      std::function<void(lt::piece_index_t, const lt::sha256_hash&, const lt::storage_error&)>) override {}
  void async_move_storage(
      lt::storage_index_t, std::string, lt::move_flags_t,
      std::function<void(lt::status_t, const std::string&, const lt::storage_error&)>) override {}
  void async_rename_file(
      lt::storage_index_t, lt::file_index_t, std::string,
      std::function<void(const std::string&, lt::file_index_t, const lt::storage_error&)>) override {}
  void async_delete_files(lt::storage_index_t, lt::remove_flags_t,
                          std::function<void(const lt::storage_error&)>) override {}
  void async_set_file_priority(
      lt::storage_index_t, lt::aux::vector<lt::download_priority_t, lt::file_index_t>,
      std::function<void(const lt::storage_error&,
                         lt::aux::vector<lt::download_priority_t, lt::file_index_t>)>) override {}
  void update_stats_counters(lt::counters&) const override {}
  std::vector<lt::open_file_state> get_status(lt::storage_index_t) const override { return {}; }
  void submit_jobs() override {}
  void settings_updated() override {}

 private:
  struct Cached {
    PieceKey key;
    std::shared_ptr<Buffer> bytes;
  };

  struct Incoming {
    std::shared_ptr<Buffer> bytes;
    uint64_t last_write = 0;
  };

  void free_disk_buffer(char* block) override { delete[] block; }

  template <typename Handler>
  void post(Handler handler) {
    boost::asio::post(network_, std::move(handler));
  }

  // Runs `job` on a worker, and gives its verdict to `then` on the network thread.
  void work(std::function<bool()> job, std::function<void(bool)> then) {
    boost::asio::post(workers_, [this, job = std::move(job), then = std::move(then),
                                 guard = boost::asio::make_work_guard(network_)]() mutable {
      post([then = std::move(then), verdict = job()] { then(verdict); });
    });
  }

  std::shared_ptr<Buffer> take_buffer() {
    if (spare_.empty()) return std::make_shared<Buffer>(kPieceSize);
    std::shared_ptr<Buffer> buffer = std::move(spare_.back());
    spare_.pop_back();
    return buffer;
  }

  // A piece that loses its buffer fails its check later, and is fetched again.
  Buffer& buffer_for(const PieceKey& key) {
    Incoming& piece = incoming_[key];
    piece.last_write = ++write_count_;
    if (piece.bytes) return *piece.bytes;
    piece.bytes = take_buffer();
    if (incoming_.size() > kMostUnfinished)
      incoming_.erase(
          std::ranges::min_element(incoming_, {}, [](const auto& other) { return other.second.last_write; }));
    return *piece.bytes;
  }

  void remember(const PieceKey& key, std::shared_ptr<Buffer> bytes) {
    cache_.push_front({key, std::move(bytes)});
    if (cache_.size() <= kCachedPieces) return;
    if (spare_.size() < kSpareBuffers) spare_.push_back(std::move(cache_.back().bytes));
    cache_.pop_back();
  }

  void load(const PieceKey& key) {
    const std::shared_ptr<Share> share = shares_.at(key.first);
    const std::shared_ptr<Buffer> buffer = take_buffer();
    work(
        [share, key, to = buffer->first(share->torrent.size_of(key.second))] {
          return share->stock.read(key.second, to);
        },
        [this, key, buffer](bool is_right) {
          auto waiting = readers_.extract(key);
          for (auto& [request, handler] : waiting.mapped())
            upload(request, is_right ? buffer.get() : nullptr, std::move(handler));
          if (is_right && shares_.contains(key.first)) remember(key, buffer);
        });
  }

  void upload(const lt::peer_request& request, const Buffer* piece, ReadHandler handler) {
    if (piece != nullptr && hooks_.take_upload(static_cast<uint64_t>(request.length)))
      return answer(request, piece, std::move(handler));
    // libtorrent then tells the peer that the piece is not here.
    post([handler = std::move(handler)] {
      handler({}, lt::storage_error(lt::error_code(lt::errors::failed_hash_check)));
    });
  }

  void answer(const lt::peer_request& request, const Buffer* piece, ReadHandler handler) {
    const auto size = static_cast<size_t>(request.length);
    lt::disk_buffer_holder block(*this, new char[size], request.length);
    std::memcpy(block.data(), &piece->first(kPieceSize)[static_cast<size_t>(request.start)], size);
    post([block = std::move(block), handler = std::move(handler)]() mutable {
      handler(std::move(block), {});
    });
  }

  void release_peers() {
    for (std::function<void()>& release : std::exchange(held_back_, {})) post(std::move(release));
  }

  lt::io_context& network_;
  const DiskHooks hooks_;
  std::map<lt::storage_index_t, std::shared_ptr<Share>> shares_;
  lt::storage_index_t last_storage_{0};
  std::map<PieceKey, Incoming> incoming_;
  uint64_t write_count_ = 0;
  std::list<Cached> cache_;  // the most recently used first
  std::vector<std::shared_ptr<Buffer>> spare_;
  std::map<PieceKey, std::vector<std::pair<lt::peer_request, ReadHandler>>> readers_;
  size_t unchecked_ = 0;
  std::vector<std::function<void()>> held_back_;
  boost::asio::thread_pool workers_;
};

}  // namespace

std::unique_ptr<lt::disk_interface> make_disk(lt::io_context& network, unsigned threads, DiskHooks hooks) {
  return std::make_unique<Disk>(network, threads, std::move(hooks));
}

}  // namespace shoal::swarm
