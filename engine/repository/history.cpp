#include "engine/repository/history.h"

#include <unordered_set>

#include "engine/repository/objects.h"

namespace shoal {

History read_history(Source& source, const Channel& channel) {
  History history;
  std::unordered_set<Hash> layouts;
  const auto add = [&](std::span<const Offer> offers) {
    for (const Offer& offer : offers) {
      if (layouts.insert(offer.layout.id).second) history.offers.push_back(offer);
    }
  };
  add(channel.offers);
  for (std::optional<ObjectRef> next = channel.history; next;) {
    const Bytes stored = fetch_objects(source, {&*next, 1}, {.on_unusable = [](size_t) {}}).front();
    if (stored.empty()) {
      history.lost_page = next;
      break;
    }
    const HistoryPage page = decode_history(stored);
    history.pages.push_back(*next);
    add(page.offers);
    next = page.older;
  }
  return history;
}

}  // namespace shoal
