// Keeps the uploads of all of a user's processes within a monthly cap.
#pragma once

#include <chrono>

#include "engine/runtime/context.h"

namespace shoal {

// One thread at a time. It books bytes in the ledger before they are sent, so a crash never passes the cap.
// Months are those of UTC.
class UploadAllowance {
 public:
  using Clock = std::chrono::system_clock;

  // With no cap it touches no file. `context` must outlive it.
  UploadAllowance(const Context& context, std::optional<uint64_t> per_month, Path folder);
  UploadAllowance(const UploadAllowance&) = delete;
  UploadAllowance& operator=(const UploadAllowance&) = delete;
  // Gives back what was booked and not sent.
  ~UploadAllowance();

  // Whether this many bytes may be sent. A ledger that cannot be written allows none.
  bool allows(uint64_t bytes, Clock::time_point now);
  // The same, and counts them if so.
  bool take(uint64_t bytes, Clock::time_point now);

 private:
  // Passes the bytes that are counted for `month_` to `change`, and stores what that leaves.
  void edit_ledger(const std::function<void(uint64_t& used)>& change);

  const Context& context_;
  const std::optional<uint64_t> per_month_;
  const Path folder_;
  std::string month_;
  uint64_t booked_ = 0;
  Clock::time_point next_try_;
};

}  // namespace shoal
