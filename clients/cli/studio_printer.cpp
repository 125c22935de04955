#include "clients/cli/studio_printer.h"

#include "clients/cli/json.h"
#include "clients/cli/printer.h"

namespace shoal::cli {
namespace {

constexpr size_t kDearestFilesShown = 10;

Json to_json(const UpdateCosts& costs) {
  Json files = Json::array();
  for (const auto& [path, bytes] : costs.best.dearest(100))
    files.push_back({{"path", path}, {"bytes", bytes}});
  Json advice = Json::array();
  for (const auto& [path, trouble] : costs.best.most_troubled(100)) {
    const auto [code, text] = container::advice_on(trouble);
    advice.push_back({{"path", path}, {"code", code}, {"text", text}});
  }
  return {{"from_version", costs.from_version},
          {"bytes", costs.best.total},
          {"without_patches", costs.without_patches},
          {"patches", costs.patches},
          {"files", files},
          {"advice", advice}};
}

std::string advice_text(const Costs& costs) {
  std::map<container::Trouble, std::string> paths;
  for (const auto& [path, trouble] : costs.most_troubled(kDearestFilesShown))
    paths[trouble] += fmt::format("  {}\n", printable(path));
  std::string text;
  for (const auto& [trouble, lines] : paths)
    text += fmt::format("These files patch badly:\n{}{}\n", lines, container::advice_on(trouble).text);
  return text;
}

std::string to_text(const UpdateCosts& costs) {
  std::string text = fmt::format(
      "An update from {} downloads {}{}.\n", costs.from_version, format_size(costs.best.total),
      costs.patches == 0 ? "" : fmt::format(" ({} without patches)", format_size(costs.without_patches)));
  if (!costs.best.by_path.empty()) text += "The files that cost most, roughly:\n";
  for (const auto& [path, bytes] : costs.best.dearest(kDearestFilesShown))
    text += fmt::format("  {:>9}  {}\n", format_size(bytes), printable(path));
  return text + advice_text(costs.best);
}

double to_percent(uint32_t share) {
  return share * 100.0 / kEveryone;
}

double percent_of(const Channel& channel, const Offer& offer) {
  const auto rollout = channel.rollouts.find(offer.version);
  return to_percent(rollout == channel.rollouts.end() ? kEveryone : rollout->second.share);
}

Json to_json(const std::string& name, const Channel& channel) {
  Json offers = Json::array();
  for (const Offer& offer : channel.offers) {
    offers.push_back({{"version", offer.version},
                      {"release", offer.release.hex()},
                      {"rollout", percent_of(channel, offer)},
                      {"locked", offer.is_locked()},
                      {"requires", or_null(offer.requirements)}});
  }
  return {{"channel", name},
          {"version", channel.offers.front().version},
          {"offers", offers},
          {"min_version", or_null(channel.min_version)},
          {"sequence", channel.position.sequence},
          {"peers", !channel.peers_off},
          {"trackers", channel.trackers},
          {"mirrors", channel.mirrors}};
}

std::string to_text(const std::string& name, const Channel& channel) {
  std::string text =
      fmt::format("Channel {}, with peers {}, offers each device the first of these that suits it:\n", name,
                  channel.peers_off ? "off" : "on");
  for (const Offer& offer : channel.offers) {
    const auto rollout = channel.rollouts.find(offer.version);
    const bool is_hotfix = rollout != channel.rollouts.end() && !rollout->second.replaces.empty();
    text += fmt::format("  {:<12} {:>5}%{}{}{}\n", offer.version, percent_of(channel, offer),
                        offer.is_locked() ? ", locked" : "",
                        is_hotfix ? ", and the players of what it replaces" : "",
                        offer.requirements.empty() ? "" : "  requires " + printable(offer.requirements));
  }
  if (!channel.min_version.empty())
    text += fmt::format("Releases before {} may not start.\n", printable(channel.min_version));
  return text + listing(channel.trackers, "tracker: ") + listing(channel.mirrors, "mirror: ");
}

}  // namespace

std::string format_publish(const Arguments& arguments, const PublishReport& report) {
  if (arguments.json) {
    return json_line({{"title", report.title},
                      {"channel", report.channel},
                      {"version", report.offer.version},
                      {"release", report.offer.release.hex()},
                      {"changed", report.changed},
                      {"rollout", to_percent(report.share)},
                      {"locked", report.offer.is_locked()},
                      {"files", report.files},
                      {"size", report.size},
                      {"bytes_added", report.bytes_added},
                      {"install_bytes", report.install_download > 0 ? Json(report.install_download) : Json()},
                      {"update", report.update ? to_json(*report.update) : Json()}});
  }
  if (!report.changed)
    return fmt::format("Channel {} already has version {}; nothing changed.\n", report.channel,
                       report.offer.version);
  std::string offered = fmt::format("Channel {} now offers {}", report.channel, report.offer.version);
  if (report.offer.is_locked()) offered += " (locked until `shoal unlock`)";
  if (report.share < kEveryone) {
    offered += fmt::format(" to {}% of devices", to_percent(report.share));
    if (!arguments.replaces.empty()) offered += " and the players of " + printable(arguments.replaces);
  }
  if (report.install_download == 0) return offered + ".\n";
  return fmt::format("{}: {}, {}. The repository grew by {}.\nA new install downloads {}.\n{}", offered,
                     count_of(report.files, "file"), format_size(report.size),
                     format_size(report.bytes_added), format_size(report.install_download),
                     report.update ? to_text(*report.update) : "");
}

std::string format_channel(const Arguments& arguments, const std::string& name, const Channel& channel) {
  return arguments.json ? json_line(to_json(name, channel)) : to_text(name, channel);
}

std::string format_torrent(const Arguments& arguments, const TorrentFile& torrent) {
  if (arguments.json) return json_line({{"info_hash", to_hex(torrent.info_hash)}});
  return std::string(as_text(torrent.metainfo));
}

std::string format_diff(const Arguments& arguments, const UpdateCosts& costs) {
  return arguments.json ? json_line(to_json(costs)) : to_text(costs);
}

std::string format_title(const Arguments& arguments, const std::string& title_file) {
  return arguments.json ? json_line({{"title_file", title_file}}) : title_file;
}

std::string format_releases(const Arguments& arguments, std::span<const ChannelListing> listings) {
  Json channels = Json::array();
  std::string text;
  for (const auto& [name, channel, history, dropped] : listings) {
    Json entries = Json::array();
    std::vector<std::string> lines;
    for (const Offer& offer : history) {
      const bool is_withdrawn = std::ranges::count(channel.withdrawn, offer.release) > 0;
      const bool is_dropped = dropped.contains(offer.layout.id);
      entries.push_back({{"version", offer.version},
                         {"release", offer.release.hex()},
                         {"withdrawn", is_withdrawn},
                         {"dropped", is_dropped}});
      lines.push_back(fmt::format("{:<12} {:.12}{}{}", offer.version, offer.release.hex(),
                                  is_withdrawn ? "  withdrawn" : "", is_dropped ? "  dropped" : ""));
    }
    channels.emplace_back(to_json(name, channel))["history"] = std::move(entries);
    text += fmt::format("{}{}Its history, the newest first:\n{}", text.empty() ? "" : "\n",
                        to_text(name, channel), listing(lines, "  "));
  }
  return arguments.json ? json_line({{"channels", channels}}) : text;
}

}  // namespace shoal::cli
