#include "engine/doctor/channel_exam.h"

#include <algorithm>

#include "engine/doctor/headers.h"
#include "engine/sources/clock.h"
#include "protocol/edition.h"
#include "protocol/limits.h"
#include "protocol/time_text.h"

namespace shoal::doctor {
namespace {

constexpr const char* kPurge =
    "Purge channels/ and keys/ from the CDN, and make it bypass its cache for them. `--purge-command` purges "
    "at each publish.";
// For the few small files that say whether a place works at all.
constexpr std::chrono::seconds kPatience{30};

class ChannelExam {
 public:
  ChannelExam(Place& place, const Options& options, Examination& exam)
      : place_(place), options_(options), exam_(exam), findings_(exam.findings), keys_(options.title.trust) {}

  void run() {
    const Reply reply = fetch({path_});
    judge_clock(reply.head, seconds_since_1970(), findings_);
    if (reply.fault && !reply.is_missing()) return findings_.push_back(unreachable(path_, *reply.fault));
    if (!follow_key_sets()) return;
    exam_.title = keys_.title;
    if (reply.fault) return findings_.push_back(explain_no_channel(*reply.fault));
    const auto refusal =
        refusal_from([&] { exam_.channel = open_channel(reply.body, options_.channel, keys_); });
    if (refusal) findings_.push_back(explain_signature(reply.body, *refusal));
    if (exam_.channel) judge_expiry(*exam_.channel);
    if (reply.head.status == 0) return;
    judge_channel_caching(reply.head, findings_);
    judge_staleness(reply);
  }

 private:
  Reply fetch(Ask ask, bool evades_caches = false) {
    ask.max_size = limits::kSignedDocumentSize;
    return place_.fetch(ask, {.deadline = SteadyClock::now() + kPatience, .evades_caches = evades_caches});
  }

  // Returns whether there are keys to check a channel with.
  bool follow_key_sets() {
    for (;;) {
      const bool is_first = keys_.signing_keys.empty();
      const std::string path = key_set_path(keys_.number + 1);
      const Reply reply = fetch({.path = path, .is_likely_absent = !is_first});
      if (reply.fault) {
        if (is_first) findings_.push_back(explain_no_keys(path, reply));
        if (!is_first && reply.is_missing()) judge_absence_caching(reply.head, "the next key set", findings_);
        return !is_first;
      }
      if (const auto refusal = refusal_from([&] { keys_ = open_next_key_set(keys_, reply.body); })) {
        findings_.push_back(explain_key_set(path, is_first, *refusal));
        return !is_first;
      }
    }
  }

  // An install knows its keys, so nothing has shown yet that there is a repository.
  Finding explain_no_channel(const Fault& fault) {
    if (const Reply first = fetch({key_set_path(1)}); first.fault)
      return explain_no_keys(key_set_path(1), first);
    return {kNoChannel,
            fmt::format("There is no channel '{}' ({}).", options_.channel, fault.reason),
            "Name another with --channel, or upload channels/ and purge it from the CDN.",
            {path_}};
  }

  static Finding explain_no_keys(const std::string& path, const Reply& reply) {
    if (!reply.is_missing()) return unreachable(path, reply.fault.value_or(Fault()));
    return {
        kNoRepository,
        fmt::format("No repository can be read here ({}: {}).", path, reply.fault.value_or(Fault()).reason),
        "Name the place that holds channels/, keys/ and objects/. A protected CDN needs --header or "
        "--auth-command.",
        {path}};
  }

  static Finding explain_key_set(const std::string& path, bool is_first, const Error& error) {
    if (is_first && error.code() == ErrorCode::untrusted) {
      return {kWrongKey,
              fmt::format("The trusted key does not cover this repository ({}).", error.what()),
              "Give --trust the studio's first public key or its title file, or check that this is the right "
              "repository.",
              {path}};
    }
    return {kBadSignature,
            fmt::format("Clients refuse {} ({}).", path, error.what()),
            "Upload it again from the studio's repository. For a file that does not exist, the server must "
            "answer 404.",
            {path}};
  }

  Finding explain_signature(ByteView file, const Error& error) const {
    Signer signer = Signer::unknown;
    refusal_from([&] { signer = signer_of(file, keys_); });
    if (signer == Signer::removed || signer == Signer::revoked) {
      return {kBadSignature,
              fmt::format("The channel is signed by a key that was {}.",
                          signer == Signer::revoked ? "revoked" : "replaced"),
              "Run `shoal keys resign`, and purge the channel from the CDN.",
              {path_}};
    }
    return {kBadSignature,
            fmt::format("Clients refuse the channel ({}).", error.what()),
            fmt::format("Upload keys/ and the channel again, and purge them from the CDN. If the keys were "
                        "changed, {} may be missing here.",
                        key_set_path(keys_.number + 1)),
            {path_}};
  }

  void judge_expiry(const Channel& channel) {
    const int64_t now = seconds_since_1970();
    if (has_expired(channel, now)) {
      findings_.push_back(
          {kExpiredChannel,
           fmt::format("The channel expired at {}, and this machine's clock says {}, so clients refuse it.",
                       format_time(channel.expires_at), format_time(now)),
           "If the clock is right, run `shoal refresh`, and purge the channel from the CDN."});
    } else if (has_expired(channel, now + channel.lifetime / 5)) {
      findings_.push_back(
          {kExpiresSoon, fmt::format("The channel expires in {}.", format_seconds(channel.expires_at - now)),
           "Run `shoal refresh`, and check the job that should."});
    }
  }

  // Not every cache admits to an age, but most take a new query for a new file.
  void judge_staleness(const Reply& reply) {
    const Reply fresh = fetch({.path = path_, .is_likely_absent = true}, true);
    std::optional<Channel> newer;
    if (!fresh.fault) refusal_from([&] { newer = open_channel(fresh.body, options_.channel, keys_); });
    // Asked once more, since a publish may have come between the two.
    if (newer && (!exam_.channel || newer->position.is_after(exam_.channel->position)) &&
        fetch({path_}).body == reply.body) {
      findings_.push_back(
          {kStaleChannel,
           fmt::format("A cache gives players {}, though the server behind it has {}.",
                       exam_.channel ? describe(*exam_.channel) : "an old channel", describe(*newer)),
           kPurge});
    } else if (const int64_t age = age_of(reply.head); age > kHarmlessSeconds) {
      findings_.push_back({kStaleChannel,
                           fmt::format("The channel comes from a cache that has held it for {} (Age: {}), so "
                                       "players miss whatever was published since.",
                                       format_seconds(age), age),
                           kPurge});
    }
  }

  Place& place_;
  const Options& options_;
  Examination& exam_;
  Findings& findings_;
  KeySet keys_;
  const std::string path_ = channel_path(options_.channel);
};

bool reaches_anyone(const Channel& channel, const Offer& offer) {
  const auto rollout = channel.rollouts.find(offer.version);
  return rollout == channel.rollouts.end() || rollout->second.share > 0 || !rollout->second.replaces.empty();
}

// Why players are not offered the expected version, if they are not.
std::optional<std::string> find_obstacle(const Channel& channel, const Options& options) {
  const auto offer = std::ranges::find(channel.offers, options.expected_version, &Offer::version);
  if (offer == channel.offers.end()) return fmt::format("the channel is at {}", describe(channel));
  const uint32_t share = share_of(channel, *offer);
  if (options.expected_share ? share != *options.expected_share : !reaches_anyone(channel, *offer))
    return fmt::format("it is rolled out to {:g}%", 100.0 * share / kEveryone);
  if (options.expects_key && offer->is_locked()) return "it is still locked";
  // What a rollback is to remove may still stand before it.
  const auto ahead = std::find_if(channel.offers.begin(), offer, [&](const Offer& other) {
    return other.requirements == offer->requirements && share_of(channel, other) > 0 && !other.is_locked();
  });
  if (ahead != offer) return fmt::format("version {} is offered ahead of it", ahead->version);
  return std::nullopt;
}

}  // namespace

std::string describe(const Channel& channel) {
  return fmt::format("sequence {} (version {})", channel.position.sequence, channel.offers.front().version);
}

void examine_channel(Place& place, const Options& options, Examination& exam) {
  ChannelExam(place, options, exam).run();
}

void compare_channels(std::span<Examination> exams) {
  const Examination* newest = nullptr;
  const Channel* model = nullptr;
  for (const Examination& exam : exams) {
    if (!exam.channel || (model != nullptr &&
                          (exam.title != newest->title || !exam.channel->position.is_after(model->position))))
      continue;
    newest = &exam;
    model = &*exam.channel;
  }
  if (model == nullptr) return;
  for (Examination& exam : exams) {
    if (!exam.channel || (exam.title == newest->title && *exam.channel == *model)) continue;
    const bool is_behind = exam.title == newest->title && model->position.is_after(exam.channel->position);
    if (is_behind) {
      exam.findings.push_back(
          {kMirrorsDisagree,
           fmt::format("It is at {}, but {} is at {}.", describe(*exam.channel), newest->location,
                       describe(*model)),
           "Bring it up to date with `shoal mirror`, or purge its channel from the CDN."});
    } else {
      exam.findings.push_back(
          {kMirrorsDisagree,
           fmt::format("It holds another repository than {}: '{}' at {}, against '{}' at {}.",
                       newest->location, exam.title, describe(*exam.channel), newest->title,
                       describe(*model)),
           "Publish to one repository only, and copy that to the others with `shoal mirror`."});
    }
  }
}

void judge_expectation(const Options& options, Examination& exam) {
  if (options.expected_version.empty() || !exam.channel) return;
  if (const auto obstacle = find_obstacle(*exam.channel, options)) {
    exam.findings.push_back(
        {kVersionAbsent,
         fmt::format("Players do not see version {} as expected: {}.", options.expected_version, *obstacle),
         "Check that it was published or promoted to this channel, copied here, and purged from the CDN."});
  }
}

Finding unreachable(const std::string& path, const Fault& fault) {
  return {kUnreachable,
          fmt::format("Cannot get {} ({}).", path, fault.reason),
          fault.reason.find("certificate") != std::string::npos
              ? "Check the server's certificate, --ca-file, and this machine's clock."
              : "Check the address, the network, the credentials and the server's log.",
          {path}};
}

}  // namespace shoal::doctor
