// Reads whole objects and histories from a source. They throw as Source does.
#pragma once

#include "engine/sources/source.h"
#include "protocol/channel.h"

namespace shoal {

// The objects' bytes, checked against their names. They must all differ.
std::vector<Bytes> fetch_objects(Source& source, std::span<const ObjectRef> objects,
                                 const PartOptions& options = {});
Bytes fetch_object(Source& source, const ObjectRef& object);

// Visits all that a channel ever offered, the newest first, until `visit` returns false.
void walk_history(Source& source, const Channel& channel, const std::function<bool(const Offer&)>& visit);

std::optional<Offer> find_version(Source& source, const Channel& channel, const std::string& version);

}  // namespace shoal
