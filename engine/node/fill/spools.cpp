#include "engine/node/fill/spools.h"

#include "engine/sources/buffers.h"
#include "protocol/limits.h"

namespace shoal::caching {
namespace {

constexpr uint64_t kMemory = 128 * kMiB;
constexpr std::chrono::seconds kRestAfterFailedWrite{10};

// Its readers and its writer never touch the same bytes at once.
class MemoryFile final : public File {
 public:
  MemoryFile(uint64_t size, std::shared_ptr<std::atomic<uint64_t>> used)
      : buffer_(size), bytes_(buffer_.first(size)), used_(std::move(used)) {
    *used_ += size;
  }
  ~MemoryFile() override { *used_ -= bytes_.size(); }

  FileInfo info() override { return {.type = FileType::file, .size = bytes_.size()}; }
  size_t read(uint64_t offset, MutableBytes to) override {
    const size_t count = std::min<uint64_t>(to.size(), bytes_.size() - offset);
    std::memcpy(to.data(), bytes_.data() + offset, count);
    return count;
  }
  void write(uint64_t offset, ByteView bytes) override {
    std::memcpy(bytes_.data() + offset, bytes.data(), bytes.size());
  }
  void resize(uint64_t /*size*/) override {}
  void set_modified(int64_t /*modified_ns*/) override {}

 private:
  Buffer buffer_;
  MutableBytes bytes_;
  std::shared_ptr<std::atomic<uint64_t>> used_;
};

}  // namespace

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
  if (*memory_used_ + size > kMemory) return nullptr;
  return std::make_shared<Spool>(Spool{std::make_shared<MemoryFile>(size, memory_used_)});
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
