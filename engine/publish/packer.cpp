#include "engine/publish/packer.h"

#include <condition_variable>
#include <utility>

#include "engine/local/shelf.h"
#include "engine/publish/object_filler.h"
#include "engine/publish/repack_plan.h"
#include "engine/runtime/parallel.h"
#include "protocol/seal_text.h"

namespace shoal {
namespace {

constexpr size_t kMostWaitingBlocks = 32;
constexpr size_t kLargestKeyFile = 16 * kKiB;

// Takes blocks from any thread in any order, and stores them in order. Whoever brings the next one writes,
// so nobody waits unless the disk falls far behind.
class PackWriter {
 public:
  explicit PackWriter(RepositoryWriter& writer) : filler_(writer) {}

  void add(size_t number, ByteView stored) {
    std::unique_lock lock(mutex_);
    if (number != next_) {
      waiting_.emplace(number, to_bytes(stored));
      return;
    }
    // Nobody else writes meanwhile: only the holder of block `next_` may.
    for (Bytes held;; stored = held) {
      lock.unlock();
      filler_.add(stored);
      lock.lock();
      auto following = waiting_.extract(++next_);
      changed_.notify_all();
      if (following.empty()) return;
      held = std::move(following.mapped());
    }
  }

  // Call while holding no block, or the next one might never come.
  void wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failed_ || waiting_.size() < kMostWaitingBlocks; });
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    failed_ = true;
    changed_.notify_all();
  }

  std::vector<Part> finish() { return filler_.finish(); }

 private:
  ObjectFiller filler_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Bytes> waiting_;
  size_t next_ = 0;
  bool failed_ = false;
};

// Gathers new chunks into blocks in release order, and compresses each on the thread that filled it.
class BlockMaker {
 public:
  BlockMaker(unsigned threads, Effort effort, RepositoryWriter& writer, Catalogue& catalogue,
             const KeyRing& keys)
      : effort_(effort),
        keys_(keys),
        catalogue_(catalogue),
        first_block_(catalogue.blocks.size()),
        packs_(writer),
        workers_(threads) {}

  // One thread at a time.
  void add(const ScannedChunk& scanned, unsigned worker) {
    const auto [known, is_new] = catalogue_.chunks.try_emplace(scanned.chunk.id);
    if (!is_new) return;
    if (filling_.size() + scanned.bytes.size() > limits::kBlockSize) close_block(workers_[worker]);
    known->second = {static_cast<uint32_t>(catalogue_.blocks.size()), static_cast<uint32_t>(filling_.size())};
    filling_.reserve(limits::kBlockSize);
    append(filling_, scanned.bytes);
  }

  // So that a player downloads no block of a group that is not wanted. Called like add().
  void end_group(unsigned worker) {
    if (!filling_.empty()) close_block(workers_[worker]);
  }

  void store_full_blocks(unsigned worker) {
    Worker& own = workers_[worker];
    try {
      for (auto& [number, plain] : own.full) {
        packs_.add(number, keys_.seal(own.encoder.encode(plain, effort_), own.sealed));
        if (!keys_.own()) {
          plain.resize(kPieceSize);
          own.piece_hashes.emplace(static_cast<uint32_t>(first_block_ + number), sha1(plain));
        }
        plain.clear();
        own.spare.push_back(std::move(plain));
      }
    } catch (...) {
      packs_.abandon();
      throw;
    }
    own.full.clear();
    packs_.wait_for_room();
  }

  // In place of add(), for blocks that are planned beforehand: first each is announced, and then each is
  // stored, in about that order.
  void announce(std::span<const Chunk> chunks, std::span<const uint32_t> members) {
    Location next{static_cast<uint32_t>(catalogue_.blocks.size()), 0};
    for (const uint32_t member : members) {
      catalogue_.chunks[chunks[member].id] = next;
      next.offset += chunks[member].size;
    }
    catalogue_.blocks.push_back({.plain_size = next.offset});
  }

  void store_announced(size_t number, const std::function<void(MutableBytes)>& fill, unsigned worker) {
    try {
      Bytes plain(catalogue_.blocks[first_block_ + number].plain_size);
      fill(plain);
      workers_[worker].spare.clear();
      workers_[worker].full.emplace_back(number, std::move(plain));
    } catch (...) {
      packs_.abandon();
      throw;
    }
    store_full_blocks(worker);
  }

  void finish() {
    end_group(0);
    store_full_blocks(0);
    for (Worker& worker : workers_) catalogue_.piece_hashes.merge(worker.piece_hashes);
    size_t block = first_block_;
    for (const Part& part : packs_.finish()) catalogue_.blocks[block++].stored = part;
  }

 private:
  struct Worker {
    BlockEncoder encoder;
    Bytes sealed;
    std::vector<std::pair<size_t, Bytes>> full;
    std::vector<Bytes> spare;
    std::unordered_map<uint32_t, Sha1> piece_hashes;
  };

  void close_block(Worker& worker) {
    catalogue_.blocks.push_back({.plain_size = static_cast<uint32_t>(filling_.size())});
    worker.full.emplace_back(catalogue_.blocks.size() - 1 - first_block_, std::exchange(filling_, {}));
    if (worker.spare.empty()) return;
    filling_ = std::move(worker.spare.back());
    worker.spare.pop_back();
  }

  Effort effort_;
  const KeyRing& keys_;
  Catalogue& catalogue_;
  size_t first_block_;
  PackWriter packs_;
  std::vector<Worker> workers_;
  Bytes filling_;
};

// The build's files, group by group. A chunk that groups share goes to the first, so those that all hold
// lead.
struct ScanOrder {
  explicit ScanOrder(const BuildTree& tree) {
    std::vector<std::pair<uint32_t, const ScanFile*>> listed;
    for (uint32_t i = 0; i < tree.entries.size(); ++i) {
      if (tree.entries[i].is_file()) listed.emplace_back(i, &tree.files[listed.size()]);
    }
    std::ranges::stable_sort(listed, {}, [&](const auto& file) {
      const uint32_t group = tree.entries[file.first].group;
      return std::pair(!tree.groups[group].is_always_chosen(), group);
    });
    for (const auto& [entry, file] : listed) {
      entries.push_back(entry);
      files.push_back(*file);
    }
  }

  std::vector<uint32_t> entries;
  std::vector<ScanFile> files;
};

// Puts chunks that stand in the order of a scan into that of the entries.
void sort_chunks(Manifest& manifest, std::span<const uint32_t> scanned_entries) {
  uint32_t next_chunk = 0;
  for (Entry& entry : manifest.entries) {
    entry.first_chunk = next_chunk;
    next_chunk = entry.end_chunk();
  }
  if (std::ranges::is_sorted(scanned_entries)) return;
  const std::vector<Chunk> scanned = manifest.chunks;
  auto from = scanned.begin();
  for (const uint32_t index : scanned_entries) {
    const Entry& entry = manifest.entries[index];
    std::copy_n(from, entry.chunk_count, manifest.chunks.begin() + entry.first_chunk);
    from += entry.chunk_count;
  }
}

bool holds_private_key(ByteView file, const PublicKey& key) {
  const std::string_view text = as_text(file);
  if (text.size() > kLargestKeyFile || text.find("PRIVATE KEY-----") == text.npos) return false;
  bool same = false;
  catch_error(ErrorCode::usage, [&] { same = PrivateKey::from_pem(text).public_key() == key; });
  return same;
}

}  // namespace

Manifest pack_build(Context& context, const BuildTree& tree, const PublicKey& key, Effort effort,
                    RepositoryWriter* writer, Catalogue& catalogue, const KeyRing& keys) {
  Manifest manifest{.entries = tree.entries};
  const ScanOrder order(tree);
  uint32_t group = 0;
  const auto blocks = writer == nullptr
                          ? nullptr
                          : std::make_unique<BlockMaker>(context.threads, effort, *writer, catalogue, keys);

  ScanHandlers handlers;
  handlers.in_order = [&](std::span<const ScannedChunk> batch, unsigned worker) {
    for (const ScannedChunk& scanned : batch) {
      if (scanned.offset == 0 && holds_private_key(scanned.bytes, key)) {
        fail(ErrorCode::usage,
             "{} is the signing key, which players must never get; move it out of the build",
             to_utf8(order.files[scanned.file].path));
      }
      if (scanned.offset == 0 && scanned.bytes.size() <= kLargestKeyFile &&
          mentions_secret(as_text(scanned.bytes))) {
        fail(ErrorCode::usage,
             "{} holds a studio's secret, which players must never get; move it out of the build",
             to_utf8(order.files[scanned.file].path));
      }
      if (manifest.chunks.size() == limits::kChunks)
        fail(ErrorCode::usage, "the build has more than {} chunks; split the title", limits::kChunks);
      manifest.chunks.push_back(scanned.chunk);
      Entry& entry = manifest.entries[order.entries[scanned.file]];
      ++entry.chunk_count;
      if (!blocks) continue;
      if (std::exchange(group, entry.group) != entry.group) blocks->end_group(worker);
      blocks->add(scanned, worker);
    }
  };
  if (blocks) handlers.afterwards = [&](unsigned worker) { blocks->store_full_blocks(worker); };
  handlers.on_failure = [](size_t, const std::string& cause) { throw Error(ErrorCode::usage, cause); };
  context.progress.begin(Phase::packing, manifest.total_size());
  scan_files(context, order.files, handlers);
  if (blocks) blocks->finish();
  sort_chunks(manifest, order.entries);
  return manifest;
}

void repack_build(Context& context, const BuildTree& tree, const Manifest& manifest, Effort effort,
                  RepositoryWriter& writer, Catalogue& catalogue, const KeyRing& keys) {
  const ScanOrder order(tree);
  const std::vector<std::vector<uint32_t>> plan =
      plan_repack(manifest, order.entries, catalogue, keys.own().has_value());
  if (plan.empty()) return;
  PlacedShelf shelf(context.fs, manifest.chunks);
  for (size_t i = 0; i < order.entries.size(); ++i)
    shelf.add_entry(manifest.entries[order.entries[i]], order.files[i].path);

  BlockMaker blocks(context.threads, effort, writer, catalogue, keys);
  uint64_t total = 0;
  for (const std::vector<uint32_t>& members : plan) {
    blocks.announce(manifest.chunks, members);
    total += catalogue.blocks.back().plain_size;
  }
  context.progress.begin(Phase::packing, total);
  parallel_for(context, plan.size(), [&](size_t number, unsigned worker) {
    const auto fill = [&](MutableBytes plain) {
      if (const auto wrong = read_piece(shelf, plan[number], plain))
        refuse_changed_file(order.files[shelf.file_of(*wrong)]);
      context.progress.done += plain.size();
    };
    blocks.store_announced(number, fill, worker);
  });
  blocks.finish();
  context.log(LogLevel::step, "repacked blocks={} bytes={}", plan.size(), total);
}

}  // namespace shoal
