#include "engine/sync/install_source.h"

namespace shoal {

std::unique_ptr<Source> open_install_source(Context& context, const State& state, NetworkOptions network) {
  std::vector<std::string> locations = state.mirrors;
  locations.insert(locations.begin(), state.source);
  network.ca_file = state.ca_file;
  std::unique_ptr<Source> source = open_source(context, locations, std::move(network));
  if (!state.keys.title.empty()) source->name_title(state.keys.title);
  source->add_mirrors(state.title_urls);
  if (const auto channel = state.last_channel()) source->add_mirrors(channel->mirrors);
  return source;
}

}  // namespace shoal
