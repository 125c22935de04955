#include "engine/swarm/upload_allowance.h"

#include <charconv>
#include <chrono>

#include "store/files.h"

namespace shoal {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kLargestBooking = 64 * kMiB;
constexpr auto kPauseWhenSpent = 10s;

std::string month_of(UploadAllowance::Clock::time_point time) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(time));
  return fmt::format("{}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()));
}

}  // namespace

UploadAllowance::UploadAllowance(const Context& context, std::optional<uint64_t> per_month, Path folder)
    : context_(context), per_month_(per_month), folder_(std::move(folder)) {}

UploadAllowance::~UploadAllowance() {
  try {
    if (booked_ > 0) edit_ledger([&](uint64_t& used) { used -= std::min(used, booked_); });
  } catch (...) {
    // The booking stands, which errs on the safe side.
  }
}

void UploadAllowance::edit_ledger(const std::function<void(uint64_t&)>& change) {
  FileSystem& fs = context_.fs;
  make_directories(fs, folder_);
  std::unique_ptr<Lock> lock;
  for (int attempt = 0; !(lock = fs.try_lock(folder_, LockMode::exclusive)); ++attempt) {
    if (attempt == 200) fail(ErrorCode::busy, "another program keeps {} locked", to_utf8(folder_));
    std::this_thread::sleep_for(5ms);
  }
  const Path path = folder_ / "uploaded";
  const Bytes stored = read_file(fs, path, kKiB).value_or(Bytes());
  const std::string_view text = as_text(stored);
  uint64_t used = 0;
  if (text.starts_with(month_ + ' '))
    std::from_chars(text.data() + month_.size() + 1, text.data() + text.size(), used);
  const uint64_t before = used;
  change(used);
  if (used != before) save_file(fs, path, as_bytes(fmt::format("{} {}\n", month_, used)));
}

bool UploadAllowance::allows(uint64_t bytes, Clock::time_point now) {
  if (!per_month_ || booked_ >= bytes) return true;
  const uint64_t cap = *per_month_;
  if (cap == 0 || (now < next_try_ && now > next_try_ - kPauseWhenSpent - 1s)) return false;
  if (month_ != month_of(now)) booked_ = 0;
  month_ = month_of(now);
  try {
    uint64_t more = 0;
    edit_ledger([&](uint64_t& used) {
      // Small enough that one process does not starve the others.
      more = std::min(cap - std::min(cap, used), std::max(bytes, std::min(cap / 16, kLargestBooking)));
      used += more;
    });
    booked_ += more;
  } catch (const Error& error) {
    if (next_try_ == Clock::time_point())
      context_.log(LogLevel::warning, "uploads cannot be counted, so there are none: {}", error.what());
  }
  if (booked_ < bytes) next_try_ = now + kPauseWhenSpent;
  return booked_ >= bytes;
}

bool UploadAllowance::take(uint64_t bytes, Clock::time_point now) {
  if (!allows(bytes, now)) return false;
  if (per_month_) booked_ -= bytes;
  return true;
}

}  // namespace shoal
