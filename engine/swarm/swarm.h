// This process's presence among peers.
#pragma once

#include "engine/swarm/share.h"

namespace shoal {

enum class Reach {
  lan,       // the machine's own subnets, found by local discovery
  internet,  // and anyone whom the channel's trackers or other peers name
};

struct PeerOptions {
  Reach reach = Reach::lan;
  // "host:port"; empty means every interface. Port 0 takes a free one. Discovery uses only its interfaces.
  std::string listen;
  std::vector<std::string> trackers;    // besides the channel's, and for either reach
  std::vector<std::string> lan_ranges;  // more subnets that count as the LAN, like 10.1.0.0/16
  uint64_t upload_rate = 0;             // bytes a second, to all peers together; 0 means no cap
  uint64_t download_rate = 0;           // for peers and the origin together
  std::optional<uint64_t> upload_per_month;
  Path upload_ledger;      // the folder where processes count their uploads against that
  bool metered = false;    // so nothing is uploaded
  bool map_ports = false;  // through UPnP or NAT-PMP; only for `internet`
};

// Thread-safe. It opens no socket before the first call that needs one, and then serves peers on threads of
// its own until it is destroyed. It must outlive every share that it gave out.
class Swarm {
 public:
  virtual ~Swarm() = default;

  // Where peers connect, as "host:port". Throws `usage` if it cannot listen there.
  virtual std::string address() = 0;

  // The share of a torrent, which is in the swarm from when its stock is opened until its last holder lets
  // go. A torrent that is joined already gives the same share, and gains these trackers. Throws as address().
  virtual std::shared_ptr<Share> join(Torrent torrent, std::span<const std::string> channel_trackers) = 0;

  // Holds a share on behalf of a download that is ending, so that it is served until drop_kept().
  virtual void keep(std::shared_ptr<Share> share) = 0;
  virtual void drop_kept() = 0;

  // Replaces these three options, at once.
  virtual void set_limits(uint64_t upload_rate, uint64_t download_rate, bool metered) = 0;

  virtual uint64_t download_rate() const = 0;
  // Leaves peers only what the origin does not use of `download_rate`.
  virtual void note_origin_rate(uint64_t bytes_per_second) = 0;

  virtual uint64_t bytes_uploaded() const = 0;
};

// `context` must outlive it. Throws `usage` for a malformed option, or in a build without peers.
std::unique_ptr<Swarm> open_swarm(Context& context, PeerOptions options);

}  // namespace shoal
