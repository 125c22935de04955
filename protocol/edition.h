// Each signing of a channel is an edition: it has the next position, and may expire. All functions are pure,
// and `now` is in seconds since 1970.
#pragma once

#include "protocol/channel.h"

namespace shoal {

// Throws `usage` if the key set has no sequence left.
ChannelPosition next_position(const ChannelPosition& last, uint32_t key_set);

// `channel` at its next position, and valid for its lifetime from now. Throws as next_position() does.
Channel next_edition(Channel channel, uint32_t key_set, int64_t now);

// Whether a channel should be signed again though nothing in it changes.
bool needs_edition(const Channel& channel, uint32_t key_set, int64_t now);

inline bool has_expired(const Channel& channel, int64_t now) {
  return channel.expires_at != 0 && now >= channel.expires_at;
}

// Who signed a channel's file. `removed` and `revoked` are former signing keys.
enum class Signer { present, removed, revoked, unknown };
Signer signer_of(ByteView file, const KeySet& keys);

}  // namespace shoal
