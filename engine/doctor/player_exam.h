#pragma once

#include "engine/doctor/doctor.h"

namespace shoal::doctor {

// Tells why the player of `options` has, or would get, something other than the channel's newest release, and
// hashes an install's files. Adds a finding to each place whose channel the install would refuse as older.
PlayerExam examine_player(Context& context, const Options& options, std::span<Examination> places);

}  // namespace shoal::doctor
