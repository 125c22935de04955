// The only file whose code depends on the build's options.
#include "clients/c/shoal.h"

uint32_t shoal_version() {
  return SHOAL_VERSION_NUMBER;
}

uint32_t shoal_features() {
  return (SHOAL_CURL ? SHOAL_FEATURE_HTTP : 0) | (SHOAL_PEERS ? SHOAL_FEATURE_PEERS : 0);
}

const char* shoal_code_text(shoal_code code) {
  switch (code) {
    case SHOAL_OK:
      return "done";
    case SHOAL_ERROR_INTERNAL:
      return "internal failure";
    case SHOAL_ERROR_USAGE:
      return "wrong use";
    case SHOAL_ERROR_UNTRUSTED:
      return "not trusted";
    case SHOAL_ERROR_UNAVAILABLE:
      return "no source could supply the data";
    case SHOAL_ERROR_DISK:
      return "the disk is full or refuses";
    case SHOAL_ERROR_DAMAGED:
      return "files are damaged";
    case SHOAL_ERROR_BUSY:
      return "the folder is in use";
    case SHOAL_ERROR_NO_RELEASE:
      return "no release fits";
    case SHOAL_ERROR_WAITING:
      return "waiting for consent or a key";
    case SHOAL_PENDING:
      return "still under way";
    case SHOAL_ERROR_CANCELLED:
      return "cancelled";
    default:
      return "unknown code";
  }
}
