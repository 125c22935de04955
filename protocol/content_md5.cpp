#include "protocol/content_md5.h"

#include <openssl/evp.h>

#include <array>

namespace shoal {

std::string content_md5(ByteView bytes) {
  std::array<uint8_t, 16> digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_md5(), nullptr) != 1) return {};
  std::array<uint8_t, 25> text{};
  const int size = EVP_EncodeBlock(text.data(), digest.data(), static_cast<int>(digest.size()));
  return std::string(as_text(text).substr(0, static_cast<size_t>(size)));
}

}  // namespace shoal
