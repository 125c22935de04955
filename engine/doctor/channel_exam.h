// The checks of a place's keys and channel. They add to the findings, and throw as Place does.
#pragma once

#include "engine/doctor/doctor.h"
#include "engine/doctor/place.h"

namespace shoal::doctor {

// "sequence 3 (version 1.2)"
std::string describe(const Channel& channel);

// Sets the title and the channel of `exam`, as far as they can be verified.
void examine_channel(Place& place, const Options& options, Examination& exam);

// Finds those whose channel is behind another's, or contradicts it.
void compare_channels(std::span<Examination> exams);

// Whether players who ask there are offered the expected version.
void judge_expectation(const Options& options, Examination& exam);

Finding unreachable(const std::string& path, const Fault& fault);

}  // namespace shoal::doctor
