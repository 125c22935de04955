#include "engine/sources/http/system_certificates.h"

namespace shoal {

std::string_view roots_to_check_by() {
  return {};
}

}  // namespace shoal
