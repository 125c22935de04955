#include "clients/cli/doctor_printer.h"

#include <algorithm>

#include "clients/cli/json.h"
#include "clients/cli/printer.h"

namespace shoal::cli {
namespace {

using doctor::Examination;
using doctor::Finding;
using doctor::Harm;
using doctor::PlayerExam;

constexpr int kMisconfigured = 10;

bool is_problem(const Finding& finding) {
  return finding.kind.harm != Harm::none;
}

double percent_of(const Channel& channel, const Offer& offer) {
  return 100.0 * doctor::share_of(channel, offer) / kEveryone;
}

Json to_json(const Examination& exam) {
  Json place{{"location", exam.location},
             {"title", or_null(exam.title)},
             {"key_set", nullptr},
             {"sequence", nullptr},
             {"offers", Json::array()},
             {"objects", exam.objects},
             {"objects_checked", exam.objects_checked},
             {"objects_hashed", exam.objects_hashed}};
  if (!exam.channel) return place;
  place["key_set"] = exam.channel->position.key_set;
  place["sequence"] = exam.channel->position.sequence;
  for (const Offer& offer : exam.channel->offers) {
    place["offers"].push_back({{"version", offer.version},
                               {"rollout", percent_of(*exam.channel, offer)},
                               {"locked", offer.is_locked()}});
  }
  return place;
}

Json to_json(const PlayerExam& player) {
  return {{"location", player.location},
          {"device_id", player.device_id},
          {"version", or_null(player.version)},
          {"offered_version", or_null(player.offered_version)},
          {"files_hashed", player.files_hashed}};
}

std::string format_json(const doctor::Options& options, const doctor::Diagnosis& diagnosis) {
  Json places = Json::array();
  Json findings = Json::array();
  std::string error;
  for (const Examination& exam : diagnosis.places) places.push_back(to_json(exam));
  diagnosis.for_each_finding([&](const std::string& location, const Finding& finding) {
    findings.push_back({{"kind", finding.kind.name},
                        {"severity", is_problem(finding) ? "problem" : "note"},
                        {"location", location},
                        {"problem", finding.problem},
                        {"fix", finding.fix},
                        {"paths", finding.paths}});
    if (error.empty() && is_problem(finding) && finding.kind.harm == diagnosis.harm)
      error = fmt::format("{}: {}", location, finding.problem);
  });
  return json_line({{"exit_code", exit_code_of(diagnosis.harm)},
                    {"error", or_null(error)},
                    {"channel", options.channel},
                    {"places", places},
                    {"player", diagnosis.player ? to_json(*diagnosis.player) : Json()},
                    {"findings", findings}},
                   diagnosis.harm == Harm::none);
}

std::string format_findings(const doctor::Findings& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("  {} {}: {}\n", is_problem(finding) ? "PROBLEM" : "note", finding.kind.name,
                        printable(finding.problem));
    if (finding.kind.harm == Harm::damaged) text += listing(finding.paths, "      ");
    text += fmt::format("    Fix: {}\n", printable(finding.fix));
  }
  return text + "\n";
}

std::string format_place(const doctor::Options& options, const Examination& exam) {
  std::string text = printable(exam.location) + "\n";
  if (exam.channel) {
    std::string offers;
    for (const Offer& offer : exam.channel->offers) {
      const double percent = percent_of(*exam.channel, offer);
      offers += fmt::format("{}{}{}{}", offers.empty() ? "" : ", ", offer.version,
                            percent < 100 ? fmt::format(" to {:g}%", percent) : "",
                            offer.is_locked() ? " (locked)" : "");
    }
    text += fmt::format("  {}, channel {}, sequence {}: offers {}\n  {}: {} checked, {} hashed\n",
                        printable(exam.title), options.channel, exam.channel->position.sequence, offers,
                        count_of(exam.objects, "object"), exam.objects_checked, exam.objects_hashed);
  }
  return text + format_findings(exam.findings);
}

std::string format_player(const PlayerExam& player) {
  std::string text = printable(player.location) + "\n  ";
  if (!player.version.empty())
    text += fmt::format("has {} ({} hashed), and ", player.version, count_of(player.files_hashed, "file"));
  text += fmt::format("is offered {}\n", player.offered_version.empty() ? "nothing" : player.offered_version);
  return text + format_findings(player.findings);
}

std::string format_verdict(const doctor::Options& options, const doctor::Diagnosis& diagnosis) {
  size_t problems = 0;
  diagnosis.for_each_finding(
      [&](const std::string&, const Finding& found) { problems += is_problem(found) ? 1 : 0; });
  const bool is_sample = std::ranges::any_of(
      diagnosis.places, [](const Examination& exam) { return exam.objects_hashed < exam.objects; });
  std::string text =
      problems == 0 ? "No problem found." : fmt::format("Found {}.", count_of(problems, "problem"));
  if (is_sample && !options.full && diagnosis.harm > Harm::damaged)
    text += " Add --full to hash every object.";
  if (!options.expected_version.empty()) {
    text += fmt::format(" {} version {} as expected.",
                        diagnosis.harm == Harm::none ? "Players see" : "Not all players can get",
                        printable(options.expected_version));
  }
  return text + "\n";
}

}  // namespace

int exit_code_of(Harm harm) {
  switch (harm) {
    case Harm::untrusted:
      return static_cast<int>(ErrorCode::untrusted);
    case Harm::unavailable:
      return static_cast<int>(ErrorCode::unavailable);
    case Harm::damaged:
      return static_cast<int>(ErrorCode::damaged);
    case Harm::no_release:
      return static_cast<int>(ErrorCode::no_release);
    case Harm::misconfigured:
      return kMisconfigured;
    case Harm::none:
      break;
  }
  return 0;
}

std::string format_diagnosis(const Arguments& arguments, const doctor::Options& options,
                             const doctor::Diagnosis& diagnosis) {
  if (arguments.json) return format_json(options, diagnosis);
  std::string text;
  for (const Examination& exam : diagnosis.places) text += format_place(options, exam);
  if (diagnosis.player) text += format_player(*diagnosis.player);
  return text + format_verdict(options, diagnosis);
}

}  // namespace shoal::cli
