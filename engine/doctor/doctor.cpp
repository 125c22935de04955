#include "engine/doctor/doctor.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <thread>

#include "engine/doctor/channel_exam.h"
#include "engine/doctor/needed_objects.h"
#include "engine/doctor/object_exam.h"
#include "engine/doctor/player_exam.h"
#include "engine/runtime/parallel.h"
#include "protocol/limits.h"

namespace shoal::doctor {
namespace {

using namespace std::chrono_literals;

constexpr size_t kPlacesAtOnce = 8;
constexpr size_t kMostPlaces = 4 * limits::kMirrors;
constexpr std::chrono::milliseconds kFirstPause = 500ms;
constexpr std::chrono::milliseconds kLongestPause = 10s;
constexpr std::chrono::milliseconds kTick = 20ms;

std::string name_of(const std::string& location) {
  const std::optional<Url> url = Url::parse(location);
  std::string name = url ? url->shown() : location;
  while (name.size() > 1 && name.ends_with('/')) name.pop_back();
  return name;
}

class Doctor {
 public:
  Doctor(Context& context, const Options& options) : context_(context), options_(options) {
    add_place(options.source, true);
    for (const std::string& mirror : options.mirrors) add_place(mirror, true);
    for (const std::string& url : options.title.urls) add_place(url, false);
    given_places_ = places_.size();
  }

  Diagnosis run() {
    const auto deadline = SteadyClock::now() + options_.patience;
    for (auto pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
      const bool is_last = SteadyClock::now() >= deadline;
      examine_channels();
      // No wait cures a wrong key.
      const bool is_final = is_last || has(exams_.front(), kWrongKey);
      if (is_final || harm() == Harm::none) examine_all_objects();
      if (is_final || harm() == Harm::none) return conclude();
      tell_why_waiting();
      for (const auto until = std::min(SteadyClock::now() + pause, deadline); SteadyClock::now() < until;) {
        context_.check_cancelled();
        std::this_thread::sleep_for(kTick);
      }
    }
  }

 private:
  static bool has(const Examination& exam, const Kind& kind) {
    return std::ranges::any_of(exam.findings,
                               [&](const Finding& found) { return found.kind.name == kind.name; });
  }

  Diagnosis conclude() {
    if (!options_.install.empty() || !options_.device_id.empty())
      diagnosis_.player = examine_player(context_, options_, exams_);
    diagnosis_.harm = harm();
    return std::move(diagnosis_);
  }

  // Credentials go where a client would send them, and no further.
  void add_place(const std::string& location, bool is_own) {
    const std::optional<Url> url = Url::parse(location);
    if (!is_own && (!url || places_.size() >= kMostPlaces)) return;
    if (std::ranges::count(exams_, name_of(location), &Examination::location) > 0) return;
    NetworkOptions network = options_.network;
    const std::optional<Url> source = Url::parse(options_.source);
    if (!places_.empty() && !(url && source && url->same_server(*source))) network.headers.clear();
    if (network.authorize) {
      network.authorize = [this](const std::string& base_url) {
        const std::lock_guard lock(authorize_mutex_);
        return options_.network.authorize(base_url);
      };
    }
    places_.push_back(open_place(context_, location, std::move(network), is_own));
    exams_.push_back({name_of(location)});
  }

  // Each has a thread of its own, since they mostly wait.
  void for_each_place(size_t first, const std::function<void(size_t)>& examine) {
    std::atomic<size_t> next{first};
    run_threads(static_cast<unsigned>(std::min(places_.size() - first, kPlacesAtOnce)), [&](unsigned) {
      for (size_t index = next++; index < places_.size(); index = next++) examine(index);
    });
  }

  void examine_channels() {
    places_.resize(given_places_);
    exams_.resize(given_places_);
    for (size_t first = 0; first < places_.size();) {
      for_each_place(first, [&](size_t index) {
        exams_[index] = {exams_[index].location};
        examine_channel(*places_[index], options_, exams_[index]);
        judge_expectation(options_, exams_[index]);
      });
      first = places_.size();
      for (const std::string& mirror : newest_mirrors()) add_place(mirror, false);
    }
    compare_channels(exams_);
  }

  // A stale channel may name a mirror that has been given up since.
  std::vector<std::string> newest_mirrors() const {
    const Channel* newest = nullptr;
    for (const Examination& exam : exams_) {
      if (exam.channel && (newest == nullptr || exam.channel->position.is_after(newest->position)))
        newest = &*exam.channel;
    }
    return newest == nullptr ? std::vector<std::string>() : newest->mirrors;
  }

  // Each place answers for its own channel, so that one that is behind is told only that.
  void examine_all_objects() {
    std::vector<Place*> working;
    for (size_t index = 0; index < places_.size(); ++index) {
      if (exams_[index].channel) working.push_back(places_[index].get());
    }
    std::vector<std::shared_ptr<const NeededObjects>> needed(places_.size());
    for (size_t index = 0; index < places_.size(); ++index) {
      const std::optional<Channel>& channel = exams_[index].channel;
      if (!channel) continue;
      const auto first_alike = std::ranges::find(exams_, channel, &Examination::channel);
      needed[index] = needed[static_cast<size_t>(first_alike - exams_.begin())];
      if (!needed[index])
        needed[index] = std::make_shared<NeededObjects>(
            list_needed_objects(context_, working, *channel, options_.version));
    }
    context_.progress.begin(Phase::checking, 0);
    for_each_place(0, [&](size_t index) {
      if (!needed[index]) return;
      examine_objects(context_, *places_[index], needed[index]->objects, options_.full, exams_[index]);
      judge_listing(*needed[index], exams_[index]);
    });
    context_.progress.begin(Phase::idle, 0);
  }

  void judge_listing(const NeededObjects& needed, Examination& exam) const {
    if (needed.lacks_version) {
      exam.findings.push_back({kVersionAbsent,
                               fmt::format("The channel never offered version {}.", options_.version),
                               "`shoal releases` lists the versions of each channel."});
    }
    if (needed.has_dropped_version) {
      exam.findings.push_back(
          {kVersionAbsent,
           fmt::format("Version {} was dropped, by `shoal gc` or an export.", options_.version),
           "Move its players to a newer version, or mirror it back from a backup."});
    }
    if (needed.failure.empty()) return;
    for (Finding& finding : exam.findings) {
      if (finding.kind.harm != Harm::damaged && finding.kind.harm != Harm::unavailable) continue;
      finding.problem += " Without a release's layout, its other objects could not be checked.";
      return;
    }
    exam.findings.push_back({kDamagedObjects, fmt::format("A release cannot be read ({}).", needed.failure),
                             "Run this again, and `shoal check` on the studio's repository."});
  }

  Harm harm_of(const Finding& finding) const {
    const bool is_beside_the_point =
        !options_.expected_version.empty() && finding.kind.harm == Harm::misconfigured;
    return is_beside_the_point ? Harm::none : finding.kind.harm;
  }

  Harm harm() const {
    Harm worst = Harm::none;
    diagnosis_.for_each_finding(
        [&](const std::string&, const Finding& finding) { worst = std::min(worst, harm_of(finding)); });
    return worst;
  }

  void tell_why_waiting() {
    diagnosis_.for_each_finding([&](const std::string& location, const Finding& finding) {
      if (harm_of(finding) != Harm::none && told_.emplace(location, finding.kind.name).second)
        context_.log(LogLevel::warning, "waiting for {}: {}", location, finding.problem);
    });
  }

  Context& context_;
  const Options& options_;
  std::mutex authorize_mutex_;
  std::vector<std::unique_ptr<Place>> places_;
  Diagnosis diagnosis_;
  std::vector<Examination>& exams_ = diagnosis_.places;  // one for each place
  size_t given_places_ = 0;                              // the rest are the channel's mirrors
  std::set<std::pair<std::string, std::string_view>> told_;
};

}  // namespace

void Diagnosis::for_each_finding(const std::function<void(const std::string&, const Finding&)>& visit) const {
  for (const Examination& exam : places) {
    for (const Finding& finding : exam.findings) visit(exam.location, finding);
  }
  if (!player) return;
  for (const Finding& finding : player->findings) visit(player->location, finding);
}

Diagnosis diagnose(Context& context, const Options& options) {
  return Doctor(context, options).run();
}

uint32_t share_of(const Channel& channel, const Offer& offer) {
  const auto rollout = channel.rollouts.find(offer.version);
  return rollout == channel.rollouts.end() ? kEveryone : rollout->second.share;
}

}  // namespace shoal::doctor
