// Takes the place of lzma_codec.cpp in a build without 7-Zip's source.
#include "protocol/container/codec.h"

namespace shoal::container {

const Codec* lzma_codec() {
  return nullptr;
}

}  // namespace shoal::container
