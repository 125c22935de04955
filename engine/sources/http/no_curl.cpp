// Stands in for curl_transport.cpp where SHOAL_CURL is off.
#include "engine/sources/http/transport.h"
#include "protocol/error.h"

namespace shoal {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps them
std::unique_ptr<HttpTransport> open_curl_transport(TransportOptions /*options*/) {
  fail(ErrorCode::usage,
       "this build has no HTTP client; give the engine HTTP functions, or build with -DSHOAL_CURL=ON");
}

}  // namespace shoal
