#include "protocol/edition.h"

#include <algorithm>

#include "protocol/error.h"

namespace shoal {

ChannelPosition next_position(const ChannelPosition& last, uint32_t key_set) {
  if (last.sequence >= last_sequence(key_set)) {
    fail(ErrorCode::usage,
         "the channel has used the last sequence of key set {}, so a signing key is probably stolen; replace "
         "it with `shoal keys rotate --revoke`",
         key_set);
  }
  return {key_set, std::max(last.sequence, last_sequence(key_set - 1)) + 1};
}

Channel next_edition(Channel channel, uint32_t key_set, int64_t now) {
  channel.position = next_position(channel.position, key_set);
  channel.expires_at = channel.lifetime == 0 ? 0 : now + channel.lifetime;
  return channel;
}

bool needs_edition(const Channel& channel, uint32_t key_set, int64_t now) {
  return channel.position.key_set < key_set || has_expired(channel, now + channel.lifetime / 2);
}

Signer signer_of(ByteView file, const KeySet& keys) {
  Signer signer = Signer::unknown;
  catch_error(ErrorCode::damaged, [&] {
    const auto document = SignedDocument::parse(file);
    const std::set<Hash> former = document.signers(keys.former_signing_keys);
    if (!document.signers(keys.signing_keys).empty()) {
      signer = Signer::present;
    } else if (std::ranges::find_first_of(former, keys.revoked) != former.end()) {
      signer = Signer::revoked;
    } else if (!former.empty()) {
      signer = Signer::removed;
    }
  });
  return signer;
}

}  // namespace shoal
