#include "engine/publish/unlock.h"

#include <algorithm>

#include "engine/publish/sealing.h"
#include "engine/repository/remote_release.h"
#include "protocol/seal_text.h"
#include "store/files.h"

namespace shoal {
namespace {

KeyRing ring_to_give_out(Context& context, const UnlockRequest& request) {
  OwnRepository repository(context, request.repository);
  const Offer offer = repository.require_version(request.version, request.channel);
  if (!offer.seal) fail(ErrorCode::usage, "version {} is not sealed, so it has no key", offer.version);
  if (!find_key(context, offer))
    fail(ErrorCode::usage, "this secret did not seal version {}; give the one that did", offer.version);
  KeyRing keys = RemoteRelease(context, repository.source(), offer).keys();

  const std::vector<Offer> offers = list_all_offers(repository);
  KeyRing allowed = published_keys(context, repository, offers);
  for (const Offer& other : offers) {
    if (std::ranges::count(request.reveals, other.version) > 0 && keys.opens(other) && !allowed.opens(other))
      allowed.add(published_keys(context, repository, std::vector{readable_with(keys, other)}));
  }
  for (const Offer& other : offers) {
    if (other.seal == offer.seal || !keys.opens(other) || allowed.opens(other)) continue;
    fail(ErrorCode::usage,
         "the key of version {0} also opens version {1}, which is still locked; if {1} may be seen, add "
         "--reveal {1}, and if not, publish this build again with --after none",
         offer.version, other.version);
  }
  return keys;
}

}  // namespace

void write_new_secret(FileSystem& fs, const Path& path) {
  if (fs.info(path).exists())
    fail(ErrorCode::usage, "{} exists, and a secret is never overwritten; choose another name",
         to_utf8(path));
  const auto file = fs.open(path, OpenMode::create_new, Permissions::secret);
  try {
    file->write(0, as_bytes(to_text(StudioSecret::generate()) + "\n"));
    fs.sync(std::array{path, fs.resolve(path).parent_path()});
  } catch (const Error&) {
    fs.remove(path);
    throw;
  }
}

ReleaseKey read_release_key(Context& context, const UnlockRequest& request) {
  return ring_to_give_out(context, request).own().value();
}

Channel unlock(Context& context, const UnlockRequest& request, const PrivateKey& signer) {
  return change_channel(context, request.repository, request.channel,
                        {.unlocks = ring_to_give_out(context, request)}, signer);
}

}  // namespace shoal
