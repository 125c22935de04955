#include "clients/cli/peer_arguments.h"

#include "clients/cli/printer.h"
#include "clients/cli/process.h"

namespace shoal::cli {

void declare_peer_options(Command& command, PeerArguments& to) {
  command.choice("--peers", to.reach, {"off", "lan", "internet"}, "Whom to share with (default: off)")
      .repeated("--tracker", to.trackers, "A tracker's http(s) or udp URL; may be repeated")
      .text("--peer-listen", to.listen, "host:port for peers (default: every interface, and a free port)")
      .repeated("--lan-range", to.lan_ranges,
                "Another subnet of the LAN, such as 10.1.0.0/16; may be repeated")
      .flag("--map-ports", to.map_ports, "Ask the router to open the port, for --peers internet")
      .text("--upload-limit", to.upload_limit, "Bytes a second to upload at most, such as 1MB/s")
      .text("--upload-per-month", to.upload_per_month, "Bytes to upload at most in a month, such as 20GB")
      .flag("--metered", to.metered, "Upload nothing, and download only for required groups");
}

std::unique_ptr<Swarm> open_swarm(Context& context, const PeerArguments& arguments, uint64_t download_rate) {
  if (arguments.reach == "off") return nullptr;
  PeerOptions options{.reach = arguments.reach == "lan" ? Reach::lan : Reach::internet,
                      .listen = arguments.listen,
                      .trackers = arguments.trackers,
                      .lan_ranges = arguments.lan_ranges,
                      .download_rate = download_rate,
                      .metered = arguments.metered,
                      .map_ports = arguments.map_ports};
  if (!arguments.upload_limit.empty()) {
    options.upload_rate = parse_size(arguments.upload_limit);
    // Whoever allows no bytes a second does not mean "no limit".
    if (options.upload_rate == 0) options.metered = true;
  }
  if (!arguments.upload_per_month.empty()) {
    options.upload_per_month = parse_size(arguments.upload_per_month);
    options.upload_ledger = user_state_folder();
  }
  return shoal::open_swarm(context, std::move(options));
}

void print_seeding(Swarm& swarm) {
  print_now(fmt::format("seeding on {}\n", swarm.address()));
}

}  // namespace shoal::cli
