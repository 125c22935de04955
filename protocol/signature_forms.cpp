#include "protocol/signature_forms.h"

#include <openssl/crypto.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include <algorithm>

#include "protocol/error.h"

namespace shoal {
namespace {

constexpr int kScalarSize = 32;  // of P-256

// Each of these gives nothing for what is not in its form.

Bytes from_hexadecimal(const std::string& text) {
  Bytes bytes(text.size() / 2);
  size_t size = 0;
  const bool is_valid = OPENSSL_hexstr2buf_ex(bytes.data(), bytes.size(), &size, text.c_str(), ':') == 1;
  ERR_clear_error();
  bytes.resize(is_valid ? std::min(size, bytes.size()) : 0);
  return bytes;
}

// In either alphabet, with or without padding.
Bytes from_base64(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  std::erase(text, '=');
  const size_t size = text.size() * 3 / 4;
  text.append((4 - text.size() % 4) % 4, '=');
  Bytes bytes(text.size());
  const bool is_valid =
      EVP_DecodeBlock(bytes.data(), as_bytes(text).data(), static_cast<int>(text.size())) > 0;
  bytes.resize(is_valid ? size : 0);
  return bytes;
}

Bytes scalars_to_der(ByteView scalars) {
  if (scalars.size() != size_t{2} * kScalarSize) return {};
  const std::unique_ptr<ECDSA_SIG, void (*)(ECDSA_SIG*)> signature(ECDSA_SIG_new(), ECDSA_SIG_free);
  if (!signature || ECDSA_SIG_set0(signature.get(), BN_bin2bn(scalars.data(), kScalarSize, nullptr),
                                   BN_bin2bn(&scalars[kScalarSize], kScalarSize, nullptr)) != 1)
    throw std::bad_alloc();
  Bytes der(static_cast<size_t>(i2d_ECDSA_SIG(signature.get(), nullptr)));
  uint8_t* end = der.data();
  i2d_ECDSA_SIG(signature.get(), &end);
  return der;
}

}  // namespace

Bytes find_signature(const PublicKey& key, ByteView message, ByteView answer) {
  std::string text(as_text(answer));
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\r' || letter == '\n'; });
  for (const Bytes& decoded : {to_bytes(answer), from_hexadecimal(text), from_base64(text)}) {
    for (const Bytes& signature : {decoded, scalars_to_der(decoded)}) {
      if (!signature.empty() && key.verifies(message, signature)) return signature;
    }
  }
  fail(
      ErrorCode::usage,
      "the signer's {} bytes are no signature of the message by this public key; check that it uses the same "
      "key, hashes only once, and prints nothing else",
      answer.size());
}

}  // namespace shoal
