#pragma once

#include "protocol/entry.h"

namespace shoal {

// Whether a link of a release ends at one of its folders, through any other links. Pure.
bool leads_to_folder(std::span<const Entry> entries, const Entry& link);

}  // namespace shoal
