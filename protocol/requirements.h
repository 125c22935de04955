// Which hosts a release fits. Requirements are clauses with commas between, such as
// "app>=1.4,app<2,unity=2021.3.*", and all must hold. All functions are pure.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

namespace shoal {

// What a host says that it is, such as {"app", "1.4.2"}. Names are in lower case.
using HostVersions = std::map<std::string, std::string>;

// Reads "NAME=VERSION" pairs. Throws `usage`.
HostVersions to_host_versions(std::span<const std::string> typed);

// Reads lists such as "app>=1.4, <2", in which a clause with no name has the one before it. Throws `usage`.
std::string to_requirements(std::span<const std::string> typed);

// Below, at or above zero. Numbers compare as numbers, 1.4 equals 1.4.0, and 1.4-rc1 and 1.4b2 precede both.
int compare_versions(std::string_view first, std::string_view second);

struct Misfit {
  std::string reason;  // such as "needs app>=2, and this host has app 1.4"
  bool host_is_too_old = false;
};

// Nothing if the host fits. One that does not state a version which is asked about does not.
std::optional<Misfit> find_misfit(std::string_view requirements, const HostVersions& host);

// Whether every host that fits `narrow` is sure to fit `wide`.
bool requirements_imply(std::string_view narrow, std::string_view wide);

}  // namespace shoal
