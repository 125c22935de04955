// Gives channels an expiry, and keeps them from reaching it.
#pragma once

#include "engine/runtime/context.h"
#include "engine/storage/address.h"
#include "protocol/channel.h"

namespace shoal {

struct RefreshRequest {
  std::string channel;               // if empty, all that expire, or with a new lifetime all that there are
  std::optional<uint32_t> lifetime;  // in seconds, or 0 for no expiry; by default each keeps its own
};

// Signs channels again, valid for their lifetime from now, and returns them by name. Blocks, and keeps
// nothing that it is given. Throws `no_release` for an unknown channel, `usage` if none expires, and as
// edit_repository() does. A failure leaves each channel old or new.
std::map<std::string, Channel> refresh_channels(Context& context, const RepositoryAddress& address,
                                                const RefreshRequest& request, const PrivateKey& key);

}  // namespace shoal
