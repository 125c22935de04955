#include "protocol/key_set.h"

#include "protocol/key_set.pb.h"
#include "protocol/signed_document.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kWhat = "key set";

Subject subject_of(const std::string& title, uint32_t number) {
  return {DocumentType::key_set, title, std::to_string(number)};
}

KeySet open_self_signed(const SignedDocument& document, ByteView payload, uint32_t number) {
  KeySet keys = decode_key_set(payload, document.claimed_title());
  require_valid(keys.number == number, kWhat);
  document.verified_payload(subject_of(keys.title, number), keys.root_keys, keys.root_threshold);
  return keys;
}

}  // namespace

Bytes encode_key_set(const KeySet& keys) {
  wire::KeySet message;
  message.set_number(keys.number);
  message.set_root_threshold(keys.root_threshold);
  for (const PublicKey& key : keys.root_keys) message.add_root_keys(key.der());
  for (const PublicKey& key : keys.signing_keys) message.add_signing_keys(key.der());
  return serialize(message);
}

KeySet decode_key_set(ByteView payload, std::string title) {
  const auto message = parse_message<wire::KeySet>(payload, kWhat);
  KeySet keys{
      .title = std::move(title), .number = message.number(), .root_threshold = message.root_threshold()};
  for (const std::string& der : message.root_keys()) keys.root_keys.emplace_back(der);
  for (const std::string& der : message.signing_keys()) keys.signing_keys.emplace_back(der);
  require_valid(keys.number <= limits::kKeySets && keys.root_keys.size() <= limits::kKeys &&
                    keys.signing_keys.size() <= limits::kKeys && keys.root_threshold >= 1 &&
                    keys.root_threshold <= keys.root_keys.size(),
                kWhat);
  return keys;
}

Bytes sign_key_set(const KeySet& keys, std::span<const PrivateKey> roots) {
  return SignedDocument::sign(subject_of(keys.title, keys.number), encode_key_set(keys), roots);
}

KeySet open_next_key_set(const KeySet& trusted, ByteView file) {
  const auto document = SignedDocument::parse(file);
  const Subject subject =
      subject_of(trusted.title.empty() ? document.claimed_title() : trusted.title, trusted.number + 1);
  const ByteView payload = document.verified_payload(subject, trusted.root_keys, trusted.root_threshold);
  return open_self_signed(document, payload, trusted.number + 1);
}

KeySet open_first_key_set(ByteView file) {
  const auto document = SignedDocument::parse(file);
  return open_self_signed(document, document.unverified_payload(), 1);
}

}  // namespace shoal
