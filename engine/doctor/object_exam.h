#pragma once

#include "engine/doctor/doctor.h"
#include "engine/doctor/place.h"

namespace shoal::doctor {

// Checks the objects, and how the place serves them. Unless `full`, it hashes only the first few, asks for
// the size of the rest, and stops at a limit on time. Adds to `exam`, and throws as Place does.
void examine_objects(Context& context, Place& place, std::span<const ObjectRef> objects, bool full,
                     Examination& exam);

}  // namespace shoal::doctor
