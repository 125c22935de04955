// The event loops of a server, one for each thread. A connection belongs to one loop, and needs no lock.
#pragma once

#include "httpd/site.h"
#include "httpd/socket.h"

namespace shoal::httpd {

// One loop watches the listening socket, so that a client wakes one thread, and it calls on the others when
// clients queue up. Whoever accepts a connection gives it its first turn. If it stays open after that, it
// moves to the loop that has the fewest.
class Loops {
 public:
  // Both must outlive this object.
  Loops(Site& site, const Socket& listener) : site_(site), listener_(listener) {}

  // Runs one more loop on this thread, until `stop` is set.
  void run(const std::atomic<bool>& stop);

 private:
  class Loop;

  Site& site_;
  const Socket& listener_;
  std::atomic<bool> is_watched_{false};
  std::mutex mutex_;  // a loop does not end while this is held
  std::vector<Loop*> running_;
};

}  // namespace shoal::httpd
