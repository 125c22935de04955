#include "engine/node/fill/spools.h"

#include "engine/sources/buffers.h"
#include "protocol/limits.h"

namespace shoal::caching {
namespace {

constexpr uint64_t kMemory = 128 * kMiB;
constexpr std::chrono::seconds kRestAfterFailedWrite{10};

// For the readers of what is in memory to take it, once it has stopped arriving.
constexpr std::chrono::seconds kTimeToRead{2};

}  // namespace

class Spools::MemoryFile final : public File {
 public:
  MemoryFile(uint64_t size, std::shared_ptr<std::atomic<uint64_t>> used)
      : buffer_(size), bytes_(buffer_.first(size)), used_(std::move(used)) {
    *used_ += size;
  }
  ~MemoryFile() override { *used_ -= bytes_.size(); }

  // Frees the memory if its readers have had their time. They then find the file empty.
  void reclaim() {
    const std::lock_guard lock(mutex_);
    if (SteadyClock::now() < written_at_ + kTimeToRead) return;
    *used_ -= bytes_.size();
    bytes_ = {};
    buffer_ = {};
  }

  FileInfo info() override { return {.type = FileType::file}; }
  size_t read(uint64_t offset, MutableBytes to) override {
    const std::lock_guard lock(mutex_);
    if (offset >= bytes_.size()) return 0;
    const size_t count = std::min<uint64_t>(to.size(), bytes_.size() - offset);
    std::memcpy(to.data(), &bytes_[offset], count);
    return count;
  }
  void write(uint64_t offset, ByteView bytes) override {
    const std::lock_guard lock(mutex_);
    std::memcpy(bytes_.data() + offset, bytes.data(), bytes.size());
    written_at_ = SteadyClock::now();
  }
  void resize(uint64_t /*size*/) override {}
  void set_modified(int64_t /*modified_ns*/) override {}

 private:
  std::mutex mutex_;
  Buffer buffer_;
  MutableBytes bytes_;
  SteadyClock::time_point written_at_;
  std::shared_ptr<std::atomic<uint64_t>> used_;
};

std::shared_ptr<Spool> Spools::on_disk(const ObjectRef& object, uint32_t owner) {
  std::unique_lock lock(mutex_);
  if (SteadyClock::now() < avoid_until_) fail(ErrorCode::disk, "{}", trouble_);
  lock.unlock();
  auto spool = std::make_shared<Spool>();
  const auto error = catch_error(ErrorCode::disk, [&] { spool->draft = cache_.begin(object, owner); });
  is_full_ = error.has_value();
  if (error) throw Error(*error);
  spool->file = spool->draft->file();
  return spool;
}

std::shared_ptr<Spool> Spools::in_memory(uint64_t size) {
  const std::lock_guard lock(mutex_);
  std::erase_if(lent_, [](const Lent& lent) { return lent.file.expired(); });
  for (const Lent& lent : lent_) {
    const std::shared_ptr<MemoryFile> file = lent.file.lock();
    if (file && lent.spool.expired() && *memory_used_ + size > kMemory) file->reclaim();
  }
  if (*memory_used_ + size > kMemory) return nullptr;
  const auto file = std::make_shared<MemoryFile>(size, memory_used_);
  auto spool = std::make_shared<Spool>(Spool{file});
  lent_.push_back({spool, file});
  return spool;
}

bool Spools::is_short_of_memory() const {
  return *memory_used_ + limits::kObjectSize > kMemory;
}

void Spools::avoid_disk(const Error& error) {
  const std::lock_guard lock(mutex_);
  avoid_until_ = SteadyClock::now() + kRestAfterFailedWrite;
  trouble_ = error.what();
  is_full_ = true;
}

}  // namespace shoal::caching
