#include "clients/c/shoal.h"

uint32_t shoal_version() {
  return SHOAL_VERSION_NUMBER;
}
