#include "engine/sources/http/system_proxy.h"

namespace shoal {

// The environment's variables are the setting here.
std::string system_proxy_for(const std::string& /*url*/) {
  return {};
}

}  // namespace shoal
