#include "protocol/signed_document.h"

#include "protocol/names.h"
#include "protocol/text.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kMagic{"SHOAL\0", 6};

// A key set may be signed by all the old root keys and all the new.
constexpr size_t kMostSignatures = 2 * limits::kKeys;

std::string_view type_name(DocumentType type) {
  switch (type) {
    case DocumentType::key_set:
      return "key set";
    case DocumentType::channel:
      return "channel";
    case DocumentType::release:
      return "release";
  }
  return "unknown document";
}

// Short, so that a KMS can sign it. No field holds a line break, so no two subjects give one statement.
std::string statement(const Subject& subject, ByteView payload) {
  return fmt::format("shoal {}\n{}\n{}\n{}\n{}\n", limits::kFormatVersion, type_name(subject.type),
                     subject.title, subject.name, sha256(payload).hex());
}

std::string describe(const Subject& subject) {
  return fmt::format("{} '{}' of title '{}'", type_name(subject.type), subject.name, subject.title);
}

}  // namespace

Bytes SignedDocument::sign(const Subject& subject, ByteView payload, std::span<const PrivateKey> keys) {
  SignedDocument document;
  document.subject_ = subject;
  document.payload_ = as_text(payload);
  for (const PrivateKey& key : keys) document.add_signature(key);
  return document.encode();
}

Bytes SignedDocument::encode() const {
  wire::SignedDocument message;
  message.set_format(limits::kFormatVersion);
  message.set_type(static_cast<uint32_t>(subject_.type));
  message.set_title(subject_.title);
  message.set_name(subject_.name);
  message.set_payload(payload_);
  for (const Signature& signature : signatures_) {
    auto* added = message.add_signatures();
    added->set_key_id(signature.key.raw());
    added->set_value(signature.value);
  }
  Bytes file = to_bytes(as_bytes(kMagic));
  append(file, serialize(message));
  return file;
}

void SignedDocument::add_signature(const PrivateKey& key) {
  const Bytes value = key.sign(as_bytes(statement(subject_, unverified_payload())));
  put({key.public_key().id(), std::string(as_text(value))});
}

void SignedDocument::add_signatures(const SignedDocument& other, std::span<const PublicKey> keys) {
  SignedDocument mixed = *this;
  mixed.signatures_ = other.signatures_;
  for (const Hash& id : mixed.signers(keys)) put(*std::ranges::find(other.signatures_, id, &Signature::key));
}

void SignedDocument::put(Signature signature) {
  std::erase_if(signatures_, [&](const Signature& earlier) { return earlier.key == signature.key; });
  signatures_.push_back(std::move(signature));
}

SignedDocument SignedDocument::parse(ByteView file) {
  constexpr std::string_view kWhat = "signed document";
  if (!as_text(file).starts_with(kMagic))
    fail(ErrorCode::damaged, "this is not a file of a Shoal repository");
  require_valid(file.size() <= limits::kSignedDocumentSize, kWhat);
  const auto message = parse_message<wire::SignedDocument>(file.subspan(kMagic.size()), kWhat);
  if (message.format() > limits::kFormatVersion) {
    fail(ErrorCode::untrusted, "the repository has format {} and this Shoal reads format {}; upgrade Shoal",
         message.format(), limits::kFormatVersion);
  }
  require_valid(message.format() == limits::kFormatVersion && is_label(message.title()) &&
                    (message.name().empty() || is_label(message.name())) &&
                    column_length(kWhat, message.signatures()) <= kMostSignatures,
                kWhat);
  SignedDocument document;
  document.subject_ = {static_cast<DocumentType>(message.type()), message.title(), message.name()};
  document.payload_ = message.payload();
  for (const auto& signature : message.signatures()) {
    document.signatures_.push_back({Hash::from_raw(signature.key_id()), signature.value()});
  }
  return document;
}

std::set<Hash> SignedDocument::signers(std::span<const PublicKey> keys) const {
  const std::string signed_text = statement(subject_, unverified_payload());
  std::set<Hash> ids;
  for (const PublicKey& key : keys) {
    const Hash id = key.id();
    const auto signature = std::ranges::find(signatures_, id, &Signature::key);
    if (signature != signatures_.end() && key.verifies(as_bytes(signed_text), as_bytes(signature->value)))
      ids.insert(id);
  }
  return ids;
}

void SignedDocument::check_subject(const Subject& subject) const {
  if (subject.type != subject_.type || subject.title != subject_.title || subject.name != subject_.name) {
    fail(ErrorCode::untrusted, "expected {} but found {}; check the source", describe(subject),
         describe(subject_));
  }
}

ByteView SignedDocument::verified_payload(const Subject& subject, std::span<const PublicKey> keys,
                                          size_t threshold) const {
  check_subject(subject);
  const size_t count = signers(keys).size();
  if (count < std::max<size_t>(threshold, 1)) {
    fail(ErrorCode::untrusted, "{} has {} of the {} trusted signatures that it needs; check that {}",
         describe(subject), count, threshold,
         subject.type == DocumentType::key_set ? "you trust this source's title file, and not a signing key"
                                               : "the key belongs to this source");
  }
  return as_bytes(payload_);
}

ByteView SignedDocument::vouched_payload(const Hash& id) const {
  check_hash(as_bytes(payload_), id);
  return as_bytes(payload_);
}

}  // namespace shoal
