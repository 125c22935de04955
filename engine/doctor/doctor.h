// Looks at a source and its mirrors as a client would, and says what is wrong with each.
#pragma once

#include "engine/doctor/finding.h"
#include "engine/sources/open_source.h"
#include "protocol/channel.h"
#include "protocol/requirements.h"
#include "protocol/title_file.h"

namespace shoal::doctor {

struct Options {
  std::string source;
  std::vector<std::string> mirrors;  // besides those that the title file and the channel name
  TitleFile title;
  std::string channel;
  NetworkOptions network;
  std::string version;  // whose objects to check too, from the channel's history
  bool full = false;    // hash every object, however long that takes

  // The player to explain, if any: an install, a device's id, or an install as if it had that id.
  Path install;
  std::string device_id;
  HostVersions host;

  std::string expected_version;            // that players must be offered everywhere
  std::optional<uint32_t> expected_share;  // exactly, of kEveryone; by default, any that reaches someone
  bool expects_key = false;                // of a sealed release, in the channel
  std::chrono::seconds patience{0};        // for all that to come true
};

// The options that look at what the install in `folder` follows, and at the install itself. Nothing if there
// is none. Throws `damaged` if its state is.
std::optional<Options> options_of_install(FileSystem& fs, const Path& folder);

// What one source or mirror showed.
struct Examination {
  std::string location;            // without its secrets
  std::string title;               // empty unless its keys were verified
  std::optional<Channel> channel;  // likewise
  size_t objects = 0;              // that the channel's releases need
  size_t objects_checked = 0;      // for their presence and size
  size_t objects_hashed = 0;
  Findings findings;
};

// Why one player has what they have.
struct PlayerExam {
  std::string location;  // the install's folder, or "device ID"
  std::string device_id;
  std::string version;          // that is installed, if any
  std::string offered_version;  // to this device, if any
  size_t files_hashed = 0;
  Findings findings;
};

struct Diagnosis {
  std::vector<Examination> places;  // the source first
  std::optional<PlayerExam> player;
  // The worst. Where a version is expected, only what keeps it from players counts.
  Harm harm = Harm::none;

  // Calls `visit` with each finding and its location.
  void for_each_finding(const std::function<void(const std::string&, const Finding&)>& visit) const;
};

// Needs no key of a sealed release, and changes nothing, except that it finishes an install's interrupted
// commit. What is wrong with a place is a finding. Throws `usage`, `cancelled`, `disk` for an install, and
// what the host's credentials throw.
Diagnosis diagnose(Context& context, const Options& options);

// The share of devices, of kEveryone, that the channel offers one of its versions to.
uint32_t share_of(const Channel& channel, const Offer& offer);

}  // namespace shoal::doctor
