#include "protocol/key_request.h"

#include <algorithm>

#include "protocol/key_change.h"
#include "protocol/key_set.pb.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kMagic = "SHOAL KEY REQUEST\n";

}  // namespace

KeyRequest::KeyRequest(KeySet current, KeySet proposed)
    : current_(std::move(current)),
      proposed_(std::move(proposed)),
      document_(SignedDocument::parse(sign_key_set(proposed_, {}))) {
  check_succession(current_, proposed_);
}

KeyRequest KeyRequest::parse(ByteView file) {
  std::optional<KeyRequest> request;
  catch_error(ErrorCode::damaged, [&] {
    if (!as_text(file).starts_with(kMagic)) return;
    const auto message = parse_message<wire::KeyRequest>(file.subspan(kMagic.size()), "request");
    auto document = SignedDocument::parse(as_bytes(message.proposed()));
    const std::string& title = document.claimed_title();
    request.emplace(message.current().empty() ? KeySet{.title = title}
                                              : decode_key_set(as_bytes(message.current()), title),
                    decode_key_set(document.unverified_payload(), title));
    // A root key must never sign anything but the key set that its holder was shown.
    document.check_subject(subject_of(request->proposed_));
    request->document_ = std::move(document);
  });
  if (!request)
    fail(ErrorCode::usage, "this is no key request, or a damaged one; give the file that --request wrote");
  return std::move(*request);
}

Bytes KeyRequest::encode() const {
  wire::KeyRequest message;
  if (current_.number > 0) message.set_current(std::string(as_text(encode_key_set(current_))));
  message.set_proposed(std::string(as_text(document_.encode())));
  Bytes file = to_bytes(as_bytes(kMagic));
  append(file, serialize(message));
  return file;
}

std::vector<PublicKey> KeyRequest::all_roots() const {
  std::vector<PublicKey> roots = current_.root_keys;
  roots.insert(roots.end(), proposed_.root_keys.begin(), proposed_.root_keys.end());
  return roots;
}

void KeyRequest::sign(const PrivateKey& key) {
  if (std::ranges::count(all_roots(), key.public_key()) == 0) {
    fail(ErrorCode::usage,
         "key {} is no root key of title '{}', before this change or after; use one that is",
         short_id(key.public_key().id()), proposed_.title);
  }
  document_.add_signature(key);
}

void KeyRequest::merge(const KeyRequest& other) {
  if (other.current_ != current_ || other.proposed_ != proposed_)
    fail(ErrorCode::usage, "the requests ask for different key sets; give only copies of one request");
  document_.add_signatures(other.document_, all_roots());
}

std::set<Hash> KeyRequest::signers() const {
  return document_.signers(all_roots());
}

size_t KeyRequest::signatures_lacking(const KeySet& of) const {
  const size_t needed = of.number == 0 ? 0 : of.root_threshold;
  return needed - std::min(needed, document_.signers(of.root_keys).size());
}

Bytes KeyRequest::signed_key_set() const {
  for (const KeySet* keys : {&current_, &proposed_}) {
    if (const size_t lacking = signatures_lacking(*keys)) {
      fail(ErrorCode::untrusted,
           "key set {} lacks {} of the {} signatures that it needs from the {} root keys; have more of them "
           "sign",
           proposed_.number, lacking, keys->root_threshold, keys == &current_ ? "present" : "new");
    }
  }
  return document_.encode();
}

}  // namespace shoal
