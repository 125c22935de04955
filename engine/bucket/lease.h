// A lock on a repository in a bucket, made of conditional writes to one file. It lapses when its holder
// falls silent, so a build machine that dies blocks nobody for long.
#pragma once

#include <condition_variable>

#include "engine/bucket/client.h"
#include "engine/runtime/thread.h"

namespace shoal::bucket {

// Whether the store refuses a write whose condition fails. Some reject the headers, and some ignore them.
bool has_conditional_write(Client& client);

class Lease {
 public:
  // Waits for its turn, and renews itself until it is destroyed. Throws as `client` does, which must outlive
  // it.
  explicit Lease(Client& client);
  ~Lease();

  // Makes sure that it lasts for the length of another request. Throws `busy` if it is lost. Thread-safe.
  void keep();

 private:
  bool try_write(const std::string& tag);
  void renew_until_released();

  Client& client_;
  const std::string holder_ = random_hex(16);
  std::mutex mutex_;
  std::condition_variable released_;
  bool is_released_ = false;
  std::string tag_;
  int64_t renewed_at_ = 0;
  std::unique_ptr<Thread> renewer_;
};

}  // namespace shoal::bucket
