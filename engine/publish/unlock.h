// How a sealed release's key leaves the studio. These behave as engine/publish/publisher.h says, and take the
// studio's secret from the context.
#pragma once

#include "engine/publish/publisher.h"
#include "protocol/seal.h"

namespace shoal {

struct UnlockRequest {
  RepositoryAddress repository;
  std::string channel{kDefaultChannel};
  std::string version;
  // Locked versions that the key may open too, with all that theirs open.
  std::vector<std::string> reveals;
};

// Writes a new secret, for its owner's eyes only. Throws `usage` if the file exists.
void write_new_secret(FileSystem& fs, const Path& path);

// For a host to hand to its clients. Changes nothing. Throws `no_release`, or `usage` if the version is not
// sealed, if the secret is wrong, or if its key would open a locked release that `reveals` does not cover.
ReleaseKey read_release_key(Context& context, const UnlockRequest& request);

// Publishes that key in the channel, and returns the channel. It may be repeated. Throws as the above.
Channel unlock(Context& context, const UnlockRequest& request, const PrivateKey& signer);

}  // namespace shoal
