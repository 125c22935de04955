// Apart from the sockets, so that the C library links nothing that changes its host's process.
#include <sys/resource.h>

#include "httpd/socket.h"

namespace shoal::httpd {

size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace shoal::httpd
