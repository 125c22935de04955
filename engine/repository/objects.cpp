#include "engine/repository/objects.h"

#include "protocol/limits.h"

namespace shoal {

std::vector<Bytes> fetch_objects(Source& source, std::span<const ObjectRef> objects,
                                 const PartOptions& options) {
  std::vector<Part> parts;
  for (const ObjectRef& object : objects) parts.push_back({object, {0, object.size}});
  std::vector<Bytes> fetched(objects.size());
  source.read_parts(
      parts,
      [&](size_t index, ByteView bytes, unsigned) {
        check_hash(bytes, objects[index].id);
        fetched[index] = to_bytes(bytes);
      },
      options);
  return fetched;
}

Bytes fetch_object(Source& source, const ObjectRef& object) {
  return std::move(fetch_objects(source, {&object, 1}).front());
}

void walk_history(Source& source, const Channel& channel, const std::function<bool(const Offer&)>& visit) {
  size_t visited = 0;
  for (std::optional<ObjectRef> next = channel.history; next && visited < limits::kHistory;
       visited += HistoryPage::kCapacity) {
    const HistoryPage page = decode_history(fetch_object(source, *next));
    if (!std::ranges::all_of(page.offers, visit)) return;
    next = page.older;
  }
}

std::optional<Offer> find_version(Source& source, const Channel& channel, const std::string& version) {
  std::optional<Offer> found;
  const auto is_other = [&](const Offer& offer) {
    if (offer.version == version) found = offer;
    return !found;
  };
  if (std::ranges::all_of(channel.offers, is_other)) walk_history(source, channel, is_other);
  return found;
}

}  // namespace shoal
