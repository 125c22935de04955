#include "engine/local/scanner.h"

#include <condition_variable>
#include <mutex>

#include "engine/runtime/parallel.h"
#include "protocol/chunker.h"
#include "store/files.h"

namespace shoal {
namespace {

constexpr size_t kBatchSize = 2 * kMiB;
constexpr size_t kBatchFiles = 256;

struct Batch {
  size_t turn = 0;
  size_t first_small_file = 0;  // files that fit a batch whole are read once the lock is released
  size_t small_files = 0;
  std::vector<ScannedChunk> chunks;
  Bytes buffer = Bytes(kBatchSize);
};

// A big file's cuts depend on the ones before, so it is read and cut under the lock. All else is parallel.
class Scanner {
 public:
  Scanner(Context& context, std::span<const ScanFile> files, const ScanHandlers& handlers)
      : context_(context), files_(files), handlers_(handlers) {}

  void work(unsigned worker) {
    try {
      for (Batch batch; take(batch);) {
        context_.check_cancelled();
        read_small_files(batch);
        for (ScannedChunk& scanned : batch.chunks) scanned.chunk.id = sha256(scanned.bytes);
        if (!deliver(batch, worker)) return;
        if (handlers_.afterwards) handlers_.afterwards(worker);
      }
    } catch (...) {
      const std::lock_guard lock(turn_mutex_);
      stopped_ = true;
      turn_changed_.notify_all();
      throw;
    }
  }

 private:
  bool take(Batch& batch) {
    const std::lock_guard lock(input_mutex_);
    if (next_file_ == files_.size()) return false;
    batch.turn = turns_given_++;
    batch.chunks.clear();
    batch.first_small_file = next_file_;
    batch.small_files = 0;
    for (uint64_t size = 0; next_file_ < files_.size() && batch.small_files < kBatchFiles;
         ++next_file_, ++batch.small_files) {
      size += files_[next_file_].extent().size;
      if (size > kBatchSize) break;
    }
    if (batch.small_files > 0) return true;

    const uint64_t size = files_[next_file_].extent().size;
    next_offset_ = read_and_cut(
        next_file_, next_offset_,
        MutableBytes(batch.buffer).first(std::min<uint64_t>(kBatchSize, size - next_offset_)), batch);
    if (next_offset_ == size) {
      ++next_file_;
      next_offset_ = 0;
    }
    return true;
  }

  void read_small_files(Batch& batch) {
    MutableBytes room = batch.buffer;
    for (size_t file = batch.first_small_file; file < batch.first_small_file + batch.small_files; ++file) {
      read_and_cut(file, 0, room.first(files_[file].extent().size), batch);
      room = room.subspan(files_[file].extent().size);
    }
  }

  // Returns the offset to go on from.
  uint64_t read_and_cut(size_t index, uint64_t offset, MutableBytes buffer, Batch& batch) {
    const ScanFile& listed = files_[index];
    std::string problem;
    if (const auto error = catch_error(ErrorCode::disk, [&] {
          const auto file = open_for_reading(context_.fs, listed.path);
          const size_t count = file->read(listed.extent().offset + offset, buffer);
          const FileInfo now = file->info();
          if (count != buffer.size() || now.size != listed.info.size ||
              now.modified_ns != listed.info.modified_ns) {
            problem =
                to_utf8(listed.path) + " changed while it was read; wait for the build to end and try again";
          }
        })) {
      problem = error->what();
    }
    if (!problem.empty()) {
      handlers_.on_failure(index, problem);
      return listed.extent().size;
    }

    const size_t unsure_tail = offset + buffer.size() == listed.extent().size ? 0 : kChunkRule.max_size;
    ByteView rest = buffer;
    while (rest.size() > unsure_tail) {
      const size_t size = first_cut(rest);
      batch.chunks.push_back({index, offset, {{}, static_cast<uint32_t>(size)}, rest.first(size)});
      rest = rest.subspan(size);
      offset += size;
    }
    context_.progress.done += buffer.size() - rest.size();
    return offset;
  }

  bool deliver(const Batch& batch, unsigned worker) {
    std::unique_lock lock(turn_mutex_);
    turn_changed_.wait(lock, [&] { return stopped_ || turn_ == batch.turn; });
    if (stopped_) return false;
    handlers_.in_order(batch.chunks, worker);
    ++turn_;
    turn_changed_.notify_all();
    return true;
  }

  Context& context_;
  std::span<const ScanFile> files_;
  const ScanHandlers& handlers_;

  std::mutex input_mutex_;
  size_t next_file_ = 0;
  uint64_t next_offset_ = 0;
  size_t turns_given_ = 0;

  std::mutex turn_mutex_;
  std::condition_variable turn_changed_;
  size_t turn_ = 0;
  bool stopped_ = false;
};

}  // namespace

void scan_files(Context& context, std::span<const ScanFile> files, const ScanHandlers& handlers) {
  if (files.empty()) return;
  Scanner scanner(context, files, handlers);
  run_threads(context.threads, [&](unsigned worker) { scanner.work(worker); });
}

}  // namespace shoal
