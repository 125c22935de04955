// The options of every command that can report to a tracker.
#pragma once

#include <string>

namespace shoal {
struct HealthOptions;
}

namespace shoal::cli {

class Command;

struct HealthArguments {
  std::string tracker;
  std::string platform;
  std::string network;
};

// --report, --platform and --network.
void declare_health_options(Command& command, HealthArguments& to);

HealthOptions health_options(const HealthArguments& arguments);

}  // namespace shoal::cli
