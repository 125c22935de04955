#include "engine/doctor/player_exam.h"

#include <algorithm>

#include "engine/doctor/channel_exam.h"
#include "engine/sources/refusal.h"
#include "engine/sync/session.h"
#include "store/files.h"

namespace shoal::doctor {
namespace {

// The channel that the player's next update would go by.
std::optional<Channel> settle_channel(const State& state, std::span<Examination> places) {
  const std::optional<Channel> seen = state.last_channel();
  std::optional<Channel> next;
  for (Examination& place : places) {
    if (!place.channel) continue;
    if (seen && seen->position.is_after(place.channel->position)) {
      place.findings.push_back({kStaleChannel,
                                fmt::format("It is at {}, but the install has seen {}, and never steps back.",
                                            describe(*place.channel), describe(*seen)),
                                "Purge the channel from the CDN, or bring this copy up to date. To roll "
                                "back, `shoal promote` the older version."});
    } else if (!next) {
      next = place.channel;
    }
  }
  return next ? next : seen;
}

Finding explain_refusal(const Choice& choice) {
  const char* const fix = choice.host_is_too_old ? "Update the app, which gives its version with --host."
                                                 : "`shoal promote` widens a rollout, --host gives the app's "
                                                   "version, and the next release replaces one that failed.";
  const std::optional<Offer>& next = choice.offer ? choice.offer : choice.locked;
  if (!next) return {kNoFittingRelease, fmt::format("No release on offer fits: {}.", choice.refusal), fix};
  return {kPassedOver, fmt::format("It gets version {}, since {}.", next->version, choice.refusal), fix};
}

// Why the install is not at `offer`.
Finding explain_lag(const State& state, const Offer& offer) {
  if (!state.pinned_version.empty()) {
    return {
        kPinned,
        fmt::format("It is {} version {}, so updates pass over version {}.",
                    state.rolled_back ? "rolled back to" : "pinned to", state.pinned_version, offer.version),
        "Run `shoal unpin`, and then `shoal update`."};
  }
  if (!state.staged || state.staged->release != offer.release) {
    return {kUpdatePending, fmt::format("It has not updated to version {}.", offer.version),
            "Run `shoal update`. If the launcher should have, read its log."};
  }
  if (!state.stage_complete) {
    return {kUpdatePending, fmt::format("Its download of version {} is unfinished.", offer.version),
            "Run `shoal update`, which continues it or says what is in the way."};
  }
  return {kUpdatePending, fmt::format("Version {} is downloaded, but not in place.", offer.version),
          "Close the game, whose lease holds the old version, and run `shoal update`."};
}

void hash_files(Context& context, const Path& folder, PlayerExam& exam) {
  constexpr const char* kRepair =
      "Run `shoal repair`. If it recurs, suspect a mod, a cleaner app or the disk.";
  VerifyReport report;
  std::optional<Error> damage;
  if (catch_error(ErrorCode::busy,
                  [&] { damage = refusal_from([&] { report = verify(context, folder); }); })) {
    exam.findings.push_back({kBusy, "Another command is changing the install, so its files were not hashed.",
                             "Run this again when that has ended."});
  }
  context.progress.begin(Phase::idle, 0);
  exam.files_hashed = report.files;
  if (damage)
    exam.findings.push_back(
        {kChangedFiles, fmt::format("Its files cannot be checked ({}).", damage->what()), kRepair});
  if (report.is_whole()) return;
  std::vector<std::string> paths = report.changed;
  paths.insert(paths.end(), report.missing.begin(), report.missing.end());
  exam.findings.push_back({kChangedFiles,
                           fmt::format("Its files differ from version {}: {} changed, {} missing.",
                                       report.version, report.changed.size(), report.missing.size()),
                           kRepair, std::move(paths)});
}

}  // namespace

std::optional<Options> options_of_install(FileSystem& fs, const Path& folder) {
  const InstallPaths paths(fs.resolve(folder));
  std::optional<State> state;
  if (catch_error(ErrorCode::damaged, [&] { state = read_state(fs, paths.state); }))
    fail_without_state(paths, true);
  if (!state) return std::nullopt;
  return Options{.source = state->source,
                 .mirrors = state->mirrors,
                 .title = {state->keys, state->title_urls},
                 .channel = state->channel,
                 .network = {.ca_file = state->ca_file},
                 .install = paths.root};
}

PlayerExam examine_player(Context& context, const Options& options, std::span<Examination> places) {
  const bool has_install = !options.install.empty();
  const InstallPaths paths(options.install);
  const State state =
      with_options(context.fs, has_install ? read_state(context.fs, paths.state).value_or(State()) : State(),
                   {.channel = options.channel, .device_id = options.device_id, .host = options.host});
  PlayerExam exam{has_install ? to_utf8(options.install) : "device " + state.device_id, state.device_id,
                  state.installed ? state.installed->version : ""};

  if (const std::optional<Channel> channel = settle_channel(state, places)) {
    const Choice choice =
        choose_offer(*channel, state, has_install ? read_health(context.fs, paths) : Health());
    if (!choice.refusal.empty()) exam.findings.push_back(explain_refusal(choice));
    if (choice.locked) {
      exam.findings.push_back(
          {kLocked, fmt::format("Version {} is sealed, and not unlocked yet.", choice.locked->version),
           "The studio runs `shoal unlock` at launch. Until then, `shoal update` preloads it."});
    }
    if (choice.offer) exam.offered_version = choice.offer->version;
    if (has_install && choice.offer &&
        (!state.installed || state.installed->release != choice.offer->release))
      exam.findings.push_back(explain_lag(state, *choice.offer));
  }
  if (state.installed) hash_files(context, options.install, exam);
  return exam;
}

}  // namespace shoal::doctor
