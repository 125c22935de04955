#include "protocol/key_change.h"

#include <algorithm>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/text.h"

namespace shoal {
namespace {

template <typename Item>
bool holds(const std::vector<Item>& items, const Item& item) {
  return std::ranges::count(items, item) > 0;
}

template <typename Item>
void add_new(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (!holds(items, item)) items.push_back(item);
  }
}

PublicKey find_key(const std::vector<PublicKey>& keys, const std::string& id, std::string_view role) {
  const auto found = std::ranges::find_if(keys, [&](const PublicKey& key) {
    return id.size() >= kShortIdSize && key.id().hex().starts_with(id);
  });
  if (found == keys.end())
    fail(ErrorCode::usage, "the title has no {} {}; `shoal keys list` shows its keys", role, printable(id));
  return *found;
}

void check_role(const std::vector<PublicKey>& keys, std::string_view role, const KeySet& next) {
  if (keys.empty() || keys.size() > limits::kKeys) {
    fail(ErrorCode::usage, "a title needs 1 to {} {} keys, and this would leave {}; add or remove some",
         limits::kKeys, role, keys.size());
  }
  for (const PublicKey& key : keys) {
    if (holds(next.revoked, key.id())) {
      fail(ErrorCode::usage, "key {} is revoked, and never signs again; make a new one with `shoal keygen`",
           short_id(key.id()));
    }
  }
}

std::vector<PublicKey> all_signers(const KeySet& keys) {
  std::vector<PublicKey> signers = keys.former_signing_keys;
  add_new(signers, keys.signing_keys);
  return signers;
}

}  // namespace

std::string short_id(const Hash& id) {
  return id.hex().substr(0, kShortIdSize);
}

KeySet next_key_set(const KeySet& current, const KeyChange& change) {
  KeySet next = current;
  for (const std::string& id : change.remove_roots)
    std::erase(next.root_keys, find_key(current.root_keys, id, "root key"));
  for (const std::string& id : change.remove_signers)
    std::erase(next.signing_keys, find_key(current.signing_keys, id, "signing key"));
  std::vector<PublicKey> known = all_signers(current);
  add_new(known, current.root_keys);
  for (const std::string& id : change.revoke) {
    const PublicKey key = find_key(known, id, "key");
    std::erase(next.root_keys, key);
    std::erase(next.signing_keys, key);
    add_new(next.revoked, {key.id()});
  }
  add_new(next.root_keys, change.add_roots);
  add_new(next.signing_keys, change.add_signers);
  next.former_signing_keys = all_signers(current);
  for (const PublicKey& key : next.signing_keys) std::erase(next.former_signing_keys, key);
  next.root_threshold = change.threshold.value_or(
      current.number == 0 ? static_cast<uint32_t>(next.root_keys.size() / 2 + 1) : current.root_threshold);
  if (next == current) {
    fail(ErrorCode::usage,
         "that would change nothing in key set {}; name a key to add, remove or revoke. `shoal keys resign` "
         "finishes a rotation that was cut short",
         current.number);
  }
  ++next.number;
  check_succession(current, next);
  return next;
}

void check_succession(const KeySet& current, const KeySet& next) {
  check_role(next.root_keys, "root", next);
  check_role(next.signing_keys, "signing", next);
  if (next.root_threshold < 1 || next.root_threshold > next.root_keys.size()) {
    fail(ErrorCode::usage, "a threshold of {} cannot be met by {} root keys; set another with --threshold",
         next.root_threshold, next.root_keys.size());
  }
  if (std::max({size_t{next.number}, next.former_signing_keys.size(), next.revoked.size()}) >
      limits::kKeySets) {
    fail(ErrorCode::usage, "a title is limited to {} key sets, and as many former keys; start a new title",
         limits::kKeySets);
  }
  const std::vector<PublicKey> signers = all_signers(next);
  if (next.title != current.title || next.number != current.number + 1 ||
      !std::ranges::all_of(all_signers(current), [&](const auto& key) { return holds(signers, key); }) ||
      !std::ranges::all_of(current.revoked, [&](const Hash& id) { return holds(next.revoked, id); })) {
    fail(ErrorCode::usage, "key set {} does not carry on from key set {}; make a new request", next.number,
         current.number);
  }
}

}  // namespace shoal
