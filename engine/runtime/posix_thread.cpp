#include <pthread.h>

#include <csignal>

#include "engine/runtime/thread.h"

namespace shoal {

void keep_sigpipe_away() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace shoal
