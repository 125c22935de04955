#include "engine/keys/refresh.h"

#include "engine/publish/own_repository.h"

namespace shoal {

std::map<std::string, Channel> refresh_channels(Context& context, const RepositoryAddress& address,
                                                const RefreshRequest& request, const PrivateKey& key) {
  std::map<std::string, Channel> refreshed;
  edit_repository(context, address, [&](OwnRepository& repository) {
    repository.check_signer(key);
    refreshed = repository.channels();
    std::erase_if(refreshed, [&](const auto& named) {
      return !request.channel.empty() && named.first != request.channel;
    });
    if (refreshed.empty()) {
      fail(ErrorCode::no_release, "{} has no channel{}; publish to it first", repository.name(),
           request.channel.empty() ? "" : " " + request.channel);
    }
    std::erase_if(refreshed,
                  [&](const auto& named) { return !request.lifetime && named.second.lifetime == 0; });
    if (refreshed.empty())
      fail(ErrorCode::usage, "there is no expiry to refresh; set one first, as with --expires 7d");
    for (auto& [name, channel] : refreshed) {
      channel.lifetime = request.lifetime.value_or(channel.lifetime);
      repository.save_channel(name, channel, key);
      channel = *repository.channel(name);
    }
  });
  return refreshed;
}

}  // namespace shoal
