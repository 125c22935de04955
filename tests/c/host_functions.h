// What a console's host would supply: files, HTTP and threads, none of which is the system's.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "clients/c/shoal.h"
#include "store/file_system.h"

namespace shoal::testing {

// Without the optional locks. `disk` must outlive the engine.
shoal_file_functions file_functions(FileSystem& disk);

// The file of the studio's repository that a URL or a request's path names.
std::optional<std::string> repository_file(FileSystem& disk, std::string_view url);

// Notes requests, and answers them from the studio's repository when the host's frame comes.
class FrameHttp {
 public:
  explicit FrameHttp(FileSystem& disk) : disk_(disk) {}

  bool has_requests();
  void answer_all();

  const shoal_http_functions functions{sizeof functions, this, &start};
  bool is_online = true;

 private:
  struct Request {
    shoal_engine* engine = nullptr;
    uint64_t id = 0;
    std::string url;
    std::optional<Extent> range;
  };

  static void SHOAL_CALL start(void* user, shoal_engine* engine, const shoal_request* request);
  void answer(const Request& request);

  FileSystem& disk_;
  std::mutex mutex_;
  std::deque<Request> requests_;
};

// A fixed number of threads, all started at once. It refuses to lend more than it has.
class ThreadPool {
 public:
  explicit ThreadPool(size_t count);
  ~ThreadPool();

  size_t refusals();
  size_t lent();

  const shoal_thread_functions functions{sizeof functions, this, &start, &join};

 private:
  struct Slot {
    shoal_thread_entry entry = nullptr;  // until it has returned
    void* argument = nullptr;
    bool is_lent = false;
  };

  static int32_t SHOAL_CALL start(void* user, shoal_thread_entry entry, void* argument, void** thread);
  static void SHOAL_CALL join(void* user, void* thread);
  void serve(Slot& slot);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  size_t refusals_ = 0;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace shoal::testing
