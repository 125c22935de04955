#include "engine/runtime/thread.h"

#include <thread>

namespace shoal {
namespace {

// Set only on the engine's own threads, so no code between a job and its workers can forget to pass it on.
thread_local ThreadSource* own_source = nullptr;

class NativeThread final : public Thread {
 public:
  explicit NativeThread(std::function<void()> work) : thread_(std::move(work)) {}
  ~NativeThread() override { thread_.join(); }

 private:
  std::thread thread_;
};

class NativeThreads final : public ThreadSource {
  std::unique_ptr<Thread> launch(std::function<void()> work) override {
    return std::make_unique<NativeThread>(std::move(work));
  }
};

}  // namespace

std::unique_ptr<Thread> ThreadSource::start(std::function<void()> work) {
  return launch([this, work = std::move(work)] {
    own_source = this;
    work();
    own_source = nullptr;  // a host may use the thread again
  });
}

ThreadSource& native_threads() {
  static NativeThreads threads;
  return threads;
}

std::unique_ptr<Thread> start_thread(std::function<void()> work) {
  return (own_source != nullptr ? *own_source : native_threads()).start(std::move(work));
}

}  // namespace shoal
