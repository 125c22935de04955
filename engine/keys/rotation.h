// What a studio does to a repository's keys, and to the signatures of its channels.
//
// Each call blocks and keeps nothing that it is given. Those that change the repository do so through
// edit_repository(), and throw as it does. An error leaves the repository as it was. A crash may leave the
// new key set with channels that are not yet signed under it, which resign_channels() mends.
#pragma once

#include "engine/runtime/context.h"
#include "engine/storage/address.h"
#include "protocol/edition.h"
#include "protocol/key_change.h"
#include "protocol/key_request.h"

namespace shoal {

struct ChannelStanding {
  std::string name;
  Signer signer = Signer::unknown;
  std::optional<Channel> channel;  // if clients accept its signature
};

struct KeyReport {
  KeySet keys;
  std::vector<ChannelStanding> channels;
};

struct Resigning {
  std::optional<PrivateKey> key;  // a signing key of the newest set, needed if there is a channel to sign
  // A channel that a revoked key signed may be a thief's work, so it is signed anew only if it is named here.
  std::vector<std::string> kept_channels;
};

// These three change nothing.
KeyReport list_keys(Context& context, const RepositoryAddress& address);
// Throws `usage` if the repository has keys.
KeyRequest request_first_keys(Context& context, const RepositoryAddress& address, const std::string& title,
                              const KeyChange& change);
// Whoever can write to a repository can replace all its key sets, so they count only if `trust`, which is
// what players have, leads to them. Throws `untrusted` otherwise, and `usage` for a bad change.
KeyRequest request_next_keys(Context& context, const RepositoryAddress& address, const KeySet& trust,
                             const KeyChange& change);

// Stores the key set, unless it is there already, and signs the channels under it. Throws `untrusted` if
// signatures are lacking, and `usage` if the repository's keys have changed since the request was made.
KeyReport apply_key_request(Context& context, const RepositoryAddress& address, const KeyRequest& request,
                            const Resigning& resigning);

// Signs those channels that are not yet under the newest key set.
KeyReport resign_channels(Context& context, const RepositoryAddress& address, const Resigning& resigning);

}  // namespace shoal
