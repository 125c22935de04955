// What `shoal doctor` prints. docs/doctor.md lists the fields.
#pragma once

#include "clients/cli/arguments.h"
#include "engine/doctor/doctor.h"

namespace shoal::cli {

int exit_code_of(doctor::Harm harm);

std::string format_diagnosis(const Arguments& arguments, const doctor::Options& options,
                             const doctor::Diagnosis& diagnosis);

}  // namespace shoal::cli
