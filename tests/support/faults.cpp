#include "tests/support/faults.h"

namespace shoal::testing {
namespace {

using Action = std::function<void(MemoryFileSystem&)>;
using Visit = std::function<void(const Aftermath&)>;

std::string describe(Fault fault, size_t number, const Operation& operation) {
  constexpr std::array kNames{"error", "full once", "disk fills", "kill", "power cut", "torn power cut"};
  return fmt::format("{} at operation {}: {} {}", kNames.at(static_cast<size_t>(fault)), number,
                     operation.name, operation.path.generic_string());
}

// A crash runs no more of the action, so one run gives the disk for every point.
size_t for_each_crash(Fault fault, MemoryFileSystem& start, const Action& action, const Visit& visit) {
  MemoryFileSystem fs(start.traits(), start.image());
  std::vector<Aftermath> points;
  const auto note = [&](const Operation& operation) {
    if (operation.changes_disk) points.push_back({fs.image(), describe(fault, points.size(), operation)});
  };
  fs.before_operation = note;
  action(fs);
  note({"return", "", true});
  points.back().succeeded = true;

  uint64_t seed = points.size() << 16;
  for (Aftermath& point : points) {
    if (fault == Fault::power_cut) point.image.cut_power();
    if (fault == Fault::torn_power_cut) point.image.cut_power(seed++);
    visit(point);
  }
  return points.size();
}

size_t for_each_failure(Fault fault, MemoryFileSystem& start, const Action& action, const Visit& visit) {
  for (size_t chosen = 0;; ++chosen) {
    MemoryFileSystem fs(start.traits(), start.image());
    Aftermath aftermath;
    size_t number = 0;
    fs.before_operation = [&](const Operation& operation) {
      if ((fault != Fault::error && !operation.changes_disk) || number++ != chosen) return;
      aftermath.point = describe(fault, chosen, operation);
      if (fault == Fault::error) fail(ErrorCode::disk, "{}", aftermath.point);
      if (fault == Fault::full_once) throw DiskFull(aftermath.point);
      fs.limit_free_space(0);
    };
    try {
      action(fs);
      aftermath.succeeded = true;
    } catch (const Error& error) {
      if (aftermath.point.empty()) throw;
      aftermath.error = error;
    }
    if (aftermath.point.empty()) return chosen;
    aftermath.image = fs.image();
    visit(aftermath);
  }
}

}  // namespace

size_t for_each_fault(Fault fault, MemoryFileSystem& start, const Action& action, const Visit& visit) {
  return fault >= Fault::kill ? for_each_crash(fault, start, action, visit)
                              : for_each_failure(fault, start, action, visit);
}

}  // namespace shoal::testing
