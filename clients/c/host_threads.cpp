#include "clients/c/boundary.h"
#include "clients/c/host.h"

namespace shoal::c {
namespace {

class HostThread final : public Thread {
 public:
  HostThread(const shoal_thread_functions& host, std::function<void()> work)
      : host_(host), work_(std::move(work)) {
    if (host.start(host.user, &enter, this, &thread_) != 0)
      fail(ErrorCode::bug, "the host could not start a thread; set a cap on threads that it can supply");
  }
  ~HostThread() override { host_.join(host_.user, thread_); }

 private:
  static void SHOAL_CALL enter(void* self) noexcept { static_cast<HostThread*>(self)->work_(); }

  const shoal_thread_functions& host_;
  const std::function<void()> work_;
  void* thread_ = nullptr;
};

class HostThreads final : public ThreadSource {
 public:
  explicit HostThreads(const shoal_thread_functions& host) : host_(host) {}

 private:
  std::unique_ptr<Thread> launch(std::function<void()> work) override {
    return std::make_unique<HostThread>(host_, std::move(work));
  }

  const shoal_thread_functions host_;
};

}  // namespace

std::unique_ptr<ThreadSource> host_threads(const shoal_thread_functions* functions) {
  if (functions == nullptr) return nullptr;
  const shoal_thread_functions host = read_sized(functions, "threads");
  required(host.start, "threads->start");
  required(host.join, "threads->join");
  return std::make_unique<HostThreads>(host);
}

}  // namespace shoal::c
