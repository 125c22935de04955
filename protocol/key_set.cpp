#include "protocol/key_set.h"

#include "protocol/key_set.pb.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kWhat = "key set";

Subject numbered(const std::string& title, uint32_t number) {
  return {DocumentType::key_set, title, std::to_string(number)};
}

KeySet open_self_signed(const SignedDocument& document, ByteView payload, uint32_t number) {
  KeySet keys = decode_key_set(payload, document.claimed_title());
  require_valid(keys.number == number, kWhat);
  document.verified_payload(subject_of(keys), keys.root_keys, keys.root_threshold);
  return keys;
}

// What an install stored is not to be repaired but to be distrusted, however it is broken.
template <typename Check>
void distrust_damage(Check check) {
  if (const auto damage = catch_error(ErrorCode::damaged, check))
    fail(ErrorCode::untrusted, "what the install stored cannot be verified: {}", damage->what());
}

std::optional<KeySet> open_if_signed_by(const KeySet& trust, ByteView file) {
  const auto document = SignedDocument::parse(file);
  if (document.signers(trust.root_keys).size() < std::max(trust.root_threshold, 1U)) return std::nullopt;
  KeySet keys = decode_key_set(document.unverified_payload(), document.claimed_title());
  document.check_subject(numbered(trust.title.empty() ? keys.title : trust.title, keys.number));
  return keys;
}

}  // namespace

Bytes encode_key_set(const KeySet& keys) {
  wire::KeySet message;
  message.set_number(keys.number);
  message.set_root_threshold(keys.root_threshold);
  for (const PublicKey& key : keys.root_keys) message.add_root_keys(key.der());
  for (const PublicKey& key : keys.signing_keys) message.add_signing_keys(key.der());
  for (const PublicKey& key : keys.former_signing_keys) message.add_former_signing_keys(key.der());
  for (const Hash& id : keys.revoked) message.add_revoked(id.raw());
  return serialize(message);
}

KeySet decode_key_set(ByteView payload, std::string title) {
  const auto message = parse_message<wire::KeySet>(payload, kWhat);
  KeySet keys{
      .title = std::move(title), .number = message.number(), .root_threshold = message.root_threshold()};
  for (const std::string& der : message.root_keys()) keys.root_keys.emplace_back(der);
  for (const std::string& der : message.signing_keys()) keys.signing_keys.emplace_back(der);
  for (const std::string& der : message.former_signing_keys()) keys.former_signing_keys.emplace_back(der);
  for (const std::string& id : message.revoked()) keys.revoked.push_back(Hash::from_raw(id));
  require_valid(
      keys.former_signing_keys.size() <= limits::kKeySets && keys.revoked.size() <= limits::kKeySets, kWhat);
  require_valid(keys.number <= limits::kKeySets && keys.root_keys.size() <= limits::kKeys &&
                    keys.signing_keys.size() <= limits::kKeys && keys.root_threshold >= 1 &&
                    keys.root_threshold <= keys.root_keys.size(),
                kWhat);
  return keys;
}

Subject subject_of(const KeySet& keys) {
  return numbered(keys.title, keys.number);
}

Bytes sign_key_set(const KeySet& keys, std::span<const PrivateKey> roots) {
  return SignedDocument::sign(subject_of(keys), encode_key_set(keys), roots);
}

KeySet open_next_key_set(const KeySet& trusted, ByteView file) {
  const auto document = SignedDocument::parse(file);
  const Subject subject =
      numbered(trusted.title.empty() ? document.claimed_title() : trusted.title, trusted.number + 1);
  const ByteView payload = document.verified_payload(subject, trusted.root_keys, trusted.root_threshold);
  return open_self_signed(document, payload, trusted.number + 1);
}

KeySet open_first_key_set(ByteView file) {
  const auto document = SignedDocument::parse(file);
  return open_self_signed(document, document.unverified_payload(), 1);
}

KeySet verified_keys(const KeySet& host_trust, std::span<const Bytes> key_set_files) {
  std::optional<KeySet> keys;
  distrust_damage([&] {
    // From the newest back, since one signature then does for a title that has kept its roots.
    size_t known = key_set_files.size();
    while (!keys && known > 0) keys = open_if_signed_by(host_trust, key_set_files[--known]);
    if (!keys) return;
    for (const Bytes& file : key_set_files.subspan(known + 1)) keys = open_next_key_set(*keys, file);
  });
  if (!keys) {
    fail(ErrorCode::untrusted,
         "the trusted root keys signed none of the install's key sets; check the title file, or install "
         "again");
  }
  return *keys;
}

void check_release_signer(const KeySet& keys, ByteView release_document) {
  std::vector<PublicKey> signers = keys.signing_keys;
  signers.insert(signers.end(), keys.former_signing_keys.begin(), keys.former_signing_keys.end());
  distrust_damage([&] {
    SignedDocument::parse(release_document)
        .verified_payload({DocumentType::release, keys.title, ""}, signers);
  });
}

}  // namespace shoal
