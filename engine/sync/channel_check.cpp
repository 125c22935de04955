#include "engine/sync/channel_check.h"

#include "engine/sources/clock.h"
#include "engine/sources/open_source.h"
#include "protocol/edition.h"
#include "protocol/limits.h"
#include "protocol/signed_document.h"
#include "protocol/time_text.h"

namespace shoal {
namespace {

constexpr int64_t kSecondsBetweenKeyChecks = 24 * 60 * 60;

class ChannelCheck {
 public:
  ChannelCheck(Context& context, Source& source, State& state)
      : context_(context), source_(source), state_(state) {}

  void run() {
    // Verifying may take newer keys, and a source cannot be asked for them from within its own call.
    Bytes file;
    bool unchanged = false;
    read_channel([&](ByteView bytes) {
      unchanged = std::ranges::equal(SignedDocument::parse(bytes).unverified_payload(), seen());
      file = to_bytes(bytes);
    });
    if (unchanged && !seen().empty() && is_still_valid(decode_channel(seen()))) return;

    follow_key_sets(Presence::likely_absent);
    try {
      accept(file);
    } catch (const Error&) {
      // This time every mirror is asked, and each refusal is logged with its URL.
      follow_key_sets(Presence::required);
      read_channel([&](ByteView bytes) { accept(bytes); });
    }
    state_.keys_checked_at = now_;
  }

 private:
  ByteView seen() const {
    const auto found = state_.seen_channels.find(state_.channel);
    return found == state_.seen_channels.end() ? ByteView() : found->second;
  }

  // One from before the newest key set may be the work of a key that is now revoked.
  bool is_still_valid(const Channel& channel) const {
    return channel.position.key_set == state_.keys.number && !has_expired(channel, now_) &&
           std::abs(now_ - state_.keys_checked_at) < kSecondsBetweenKeyChecks;
  }

  void read_channel(const Source::AcceptFile& use) {
    if (source_.read_file(channel_path(state_.channel), limits::kSignedDocumentSize, Presence::required, use))
      return;
    const bool is_repository =
        seen().empty() &&
        source_.read_file(key_set_path(1), limits::kSignedDocumentSize, Presence::likely_absent,
                          [](ByteView bytes) { SignedDocument::parse(bytes); });
    if (is_repository)
      fail(ErrorCode::no_release, "{} has no channel '{}'; name another (--channel)", redacted(state_.source),
           state_.channel);
    fail_missing(channel_path(state_.channel));
  }

  [[noreturn]] void fail_missing(const std::string& path) const {
    fail(ErrorCode::unavailable, "{} has no {} or refuses access to it; check the source and its credentials",
         redacted(state_.source), path);
  }

  void follow_key_sets(Presence presence) {
    const KeySet& keys = state_.keys;
    for (;;) {
      const bool is_first = keys.signing_keys.empty();
      const std::string path = key_set_path(keys.number + 1);
      if (!source_.read_file(path, limits::kSignedDocumentSize, is_first ? Presence::required : presence,
                             [&](ByteView file) { take_key_set(file); })) {
        if (is_first) fail_missing(path);
        return;
      }
      context_.log(LogLevel::step, "key set accepted number={} title={}", keys.number, keys.title);
    }
  }

  void take_key_set(ByteView file) {
    KeySet next = open_next_key_set(state_.keys, file);
    // Trust that the host gave has no signing keys, and starts the chain again.
    if (state_.keys.signing_keys.empty()) state_.key_set_files.clear();
    state_.key_set_files.push_back(to_bytes(file));
    state_.keys = std::move(next);
  }

  Channel open(ByteView file) const {
    try {
      return open_channel(file, state_.channel, state_.keys);
    } catch (const Error&) {
      const Signer signer = signer_of(file, state_.keys);
      if (signer != Signer::removed && signer != Signer::revoked) throw;
      fail(
          ErrorCode::untrusted,
          "channel '{}' is signed by a key that the studio has {}, so the installed release stays; try again "
          "later, when it is signed anew and caches have caught up",
          state_.channel, signer == Signer::revoked ? "revoked" : "replaced");
    }
  }

  void accept(ByteView file) {
    const Channel channel = open(file);
    if (const auto last = state_.last_channel();
        last && !channel.position.is_after(last->position) && channel != *last) {
      fail(ErrorCode::untrusted,
           "the source serves an older channel '{}' (sequence {}, version {}) than this install has seen "
           "(sequence {}, version {}), "
           "so the installed release stays; a cache is probably stale: try again later, or purge it. "
           "If the repository was started anew, delete .shoal/state and install again",
           state_.channel, channel.position.sequence, channel.offers.front().version, last->position.sequence,
           last->offers.front().version);
    }
    if (has_expired(channel, now_)) {
      fail(ErrorCode::untrusted,
           "channel '{}' expired at {} and this machine's clock says {}, so the installed release stays; "
           "check the clock, or else a cache is stale or the studio must run `shoal refresh`",
           state_.channel, format_time(channel.expires_at), format_time(now_));
    }
    state_.seen_channels[state_.channel] = to_bytes(SignedDocument::parse(file).unverified_payload());
  }

  Context& context_;
  Source& source_;
  State& state_;
  // Fixed before the first request, so that a slow server cannot change the verdict.
  const int64_t now_ = seconds_since_1970();
};

}  // namespace

Channel check_channel(Context& context, Source& source, State& state) {
  ChannelCheck(context, source, state).run();
  Channel channel = decode_channel(state.seen_channels.at(state.channel));
  context.log(LogLevel::step, "channel checked name={} key_set={} sequence={} version={}", state.channel,
              channel.position.key_set, channel.position.sequence, channel.offers.front().version);
  return channel;
}

}  // namespace shoal
