// What a client tells a tracker about its operations. No field can name a device or a player, and nothing
// links one report to another. All functions are pure.
#pragma once

#include <array>

#include "protocol/bytes.h"
#include "protocol/error.h"

namespace shoal {

// The numbers are on the wire.
enum class HealthEvent : uint32_t {
  check,         // a device asked its channel, and has this release
  download,      // of this release
  verification,  // of signatures and hashes: what was downloaded, or what is installed
  load,          // the game confirmed this release, or could not load it
  fallback,      // from this release to an earlier one
};
inline constexpr std::array<std::string_view, 5> kHealthEventNames{"check", "download", "verification",
                                                                   "load", "fallback"};

inline constexpr std::array<std::string_view, 4> kByteSourceNames{"origin", "node", "peers", "reused"};
using BytesBySource = std::array<uint64_t, kByteSourceNames.size()>;

struct HealthReport {
  static constexpr size_t kTagSize = 32;
  static constexpr size_t kMostMirrors = 6;
  static constexpr size_t kHostSize = 80;
  static constexpr size_t kMostFiles = 3;
  static constexpr size_t kFileSize = 256;
  static constexpr uint64_t kMostBytes = 2048 * kGiB;  // more than any release holds

  struct Mirror {
    std::string host;
    uint64_t bytes = 0;

    bool operator==(const Mirror&) const = default;
  };

  HealthEvent event = HealthEvent::check;
  std::optional<ErrorCode> error;  // any but `cancelled`
  // Each is empty if it is not known.
  std::string title;
  std::string version;
  std::string platform;
  std::string network;

  BytesBySource bytes{};
  std::vector<Mirror> mirrors;     // that the origin's bytes came from
  std::vector<std::string> files;  // of the release, that were damaged or would not load

  bool operator==(const HealthReport&) const = default;
};

// Reports travel as the body of a POST to this path of a tracker.
inline constexpr std::string_view kHealthPath = "/report";
inline constexpr size_t kMostHealthReports = 4;
inline constexpr size_t kHealthBodySize = 8 * kKiB;

// A platform or a kind of network: up to kTagSize of a-z, 0-9, '.', '_' and '-'.
bool is_health_tag(std::string_view text);

// Whether it keeps the limits above, and its texts are printable.
bool is_valid(const HealthReport& report);

Bytes encode_health_reports(std::span<const HealthReport> reports);
// Gives 1 to kMostHealthReports valid ones, or throws `damaged`.
std::vector<HealthReport> decode_health_reports(ByteView body);

}  // namespace shoal
