#include "engine/publish/channel_change.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <utility>

#include "engine/repository/objects.h"
#include "protocol/choice.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

// Several stay on offer, so that a preload outlasts a hotfix, and for hosts that hand out keys themselves.
constexpr ptrdiff_t kMostLockedOffers = 4;

bool holds_version(std::span<const Offer> offers, const std::string& version) {
  return std::ranges::count(offers, version, &Offer::version) > 0;
}

class Reviser {
 public:
  Reviser(Source& source, const std::string& name, const Channel* before)
      : source_(source), name_(name), before_(before), next_(before == nullptr ? Channel{} : *before) {
    // A lost history must not stop the channel: starting a new one would lock out every install.
    page_ = {.offers = next_.offers, .lineup = next_.offers, .rollouts = next_.rollouts};
    if (before == nullptr) return;
    const auto stored = fetch_objects(source, {&before->history, 1}, {.on_unusable = [](size_t) {}});
    has_lost_history_ = stored.front().empty();
    if (!has_lost_history_) page_ = decode_history(stored.front());
  }

  void offer(Offer offer, const RolloutRequest& request) {
    if (offer.channel != name_) offer.first_sequence = next_.position.sequence + 1;
    offer.channel = name_;
    if (request.share == 0 && request.replaces.empty()) check_haltable(offer);
    const bool was_partial = page_.rollouts.contains(offer.version);
    set_rollout(offer, request);
    std::erase(next_.withdrawn, offer.release);
    // A new share leaves a rollout in its place, so that it does not overtake a later one.
    if (request.share && (was_partial || *request.share < kEveryone) &&
        std::ranges::count(next_.offers, offer) > 0)
      return;
    line_up(offer, request.replaces.empty() ? 0 : place_of_hotfix(offer, require(request.replaces)));
    if (!page_.offers.empty() && page_.offers.front() == offer) return;
    if (page_.offers.size() == HistoryPage::kCapacity) {
      page_.offers.clear();
      page_.older = next_.history;
    }
    page_.offers.insert(page_.offers.begin(), offer);
  }

  void withdraw(const std::string& version) {
    const Hash release = require(version).release;
    std::erase_if(page_.lineup, [&](const Offer& offer) { return offer.version == version; });
    if (std::ranges::count(next_.withdrawn, release) == 0)
      next_.withdrawn.insert(next_.withdrawn.begin(), release);
    next_.withdrawn.resize(std::min(next_.withdrawn.size(), limits::kOffers));
  }

  void unlock(const KeyRing& keys) {
    for_each_offer([&](Offer& offer) {
      if (offer.seal && !offer.key) offer.key = keys.find(*offer.seal);
    });
  }

  // A release that is still locked comes out after all that are not, whenever it was published.
  void put_locked_first() {
    const auto open =
        std::stable_partition(page_.lineup.begin(), page_.lineup.end(), std::mem_fn(&Offer::is_locked));
    if (open == page_.lineup.end()) return;
    const uint64_t latest =
        std::ranges::max_element(open, page_.lineup.end(), {}, &Offer::first_sequence)->first_sequence;
    const std::vector<Offer> locked(page_.lineup.begin(), open);
    for_each_offer([&](Offer& offer) {
      if (offer.first_sequence < latest && std::ranges::count(locked, offer) > 0)
        offer.first_sequence = next_.position.sequence + 1;
    });
  }

  void apply(const ChannelSettings& settings) {
    settings.apply_to(next_);
    if (!settings.min_version) return;
    next_.min_version = *settings.min_version;
    next_.min_sequence = next_.min_version.empty() ? 0 : require(next_.min_version).first_sequence;
  }

  // It would never reach a device.
  void refuse_if_forbidden(const std::string& version) const {
    const auto offer = std::ranges::find(page_.lineup, version, &Offer::version);
    if (offer != page_.lineup.end() && is_forbidden(next_, *offer)) {
      fail(ErrorCode::usage,
           "channel {} would forbid version {}, which came before {}; lower --min-version, or lift it with "
           "`--min-version none`",
           name_, version, next_.min_version);
    }
  }

  Revision finish() {
    next_.offers.clear();
    for (const Offer& offer : page_.lineup) {
      if (next_.offers.size() < limits::kOffers && !is_forbidden(next_, offer) &&
          std::ranges::count_if(next_.offers, [&](const Offer& earlier) { return hides(earlier, offer); }) <
              (offer.is_locked() ? kMostLockedOffers : 1))
        next_.offers.push_back(offer);
    }
    refuse_stranding();
    for (size_t i = page_.lineup.size(); page_.lineup.size() > limits::kOffers;) {
      if (std::ranges::count(next_.offers, page_.lineup[--i]) == 0)
        page_.lineup.erase(page_.lineup.begin() + static_cast<ptrdiff_t>(i));
    }
    page_.rollouts = rollouts_of(page_.lineup);
    next_.rollouts = rollouts_of(next_.offers);
    return {std::move(next_), std::move(page_), has_lost_history_};
  }

 private:
  void for_each_offer(const std::function<void(Offer&)>& change) {
    std::ranges::for_each(page_.lineup, change);
    std::ranges::for_each(page_.offers, change);
  }

  Offer require(const std::string& version) {
    if (const auto found = std::ranges::find(page_.offers, version, &Offer::version);
        found != page_.offers.end())
      return *found;
    if (const auto found = before_ == nullptr ? std::nullopt : find_version(source_, *before_, version))
      return *found;
    fail(ErrorCode::no_release, "channel {} has no version {}; `shoal releases` lists them", name_, version);
  }

  bool is_for_everyone(const Offer& offer) const { return !page_.rollouts.contains(offer.version); }

  // Whether no device would get past `first` to `second`.
  bool hides(const Offer& first, const Offer& second) const {
    return is_for_everyone(first) && first.is_locked() == second.is_locked() &&
           requirements_imply(second.requirements, first.requirements);
  }

  // Otherwise it would come back in front, and hold the devices that still have it.
  void check_haltable(const Offer& offer) const {
    if (offer.first_sequence <= next_.position.sequence && !holds_version(next_.offers, offer.version)) {
      fail(ErrorCode::usage,
           "channel {} no longer offers version {}, so it has no rollout to halt; `shoal releases` lists the "
           "offers",
           name_, offer.version);
    }
  }

  // Behind what came after the faulty release, whose players must stay where they are.
  size_t place_of_hotfix(const Offer& hotfix, const Offer& faulty) const {
    size_t place = 0;
    for (const Offer& other : page_.lineup) {
      const auto rollout = page_.rollouts.find(other.version);
      if (other.version == faulty.version ||
          (other.first_sequence < faulty.first_sequence && !holds_version(page_.lineup, faulty.version)) ||
          (rollout != page_.rollouts.end() &&
           std::ranges::count(rollout->second.replaces, faulty.release) > 0))
        break;
      if (other.version != hotfix.version && hides(other, hotfix)) {
        fail(ErrorCode::usage,
             "the players of version {} all get version {} now, so none would get {}; replace that one, or "
             "leave out --replaces",
             faulty.version, other.version, hotfix.version);
      }
      ++place;
    }
    return place;
  }

  void line_up(const Offer& offer, size_t place) {
    const std::vector<Offer> old = std::exchange(page_.lineup, {});
    const auto own =
        static_cast<size_t>(std::ranges::find(old, offer.version, &Offer::version) - old.begin());
    for (size_t i = 0; i < old.size(); ++i) {
      if (i == place) page_.lineup.push_back(offer);
      // What a rollback leaves must not come back by itself.
      const bool is_later = own < old.size() ? i < own : old[i].first_sequence > offer.first_sequence;
      const bool is_left = i >= place && is_later && !offer.is_locked() && hides(offer, old[i]);
      if (i != own && !is_left) page_.lineup.push_back(old[i]);
    }
    if (place == old.size()) page_.lineup.push_back(offer);
  }

  void set_rollout(const Offer& offer, const RolloutRequest& request) {
    const auto known = page_.rollouts.find(offer.version);
    Rollout rollout = known == page_.rollouts.end() ? Rollout{.cohort = offer.release} : known->second;
    rollout.share = kEveryone;
    if (!request.replaces.empty()) {
      const Offer replaced = require(request.replaces);
      if (replaced.version == offer.version)
        fail(ErrorCode::usage, "a version cannot replace itself; name the faulty one");
      // With the same cohort, a device that has yet to take the faulty release takes this one instead.
      const auto theirs = page_.rollouts.find(replaced.version);
      rollout =
          theirs != page_.rollouts.end()
              ? theirs->second
              : Rollout{holds_version(page_.lineup, replaced.version) ? kEveryone : 0, replaced.release};
      rollout.replaces.insert(rollout.replaces.begin(), replaced.release);
      rollout.replaces.resize(std::min(rollout.replaces.size(), limits::kOffers));
    } else if (request.share == 0) {
      rollout.replaces.clear();  // a halt stops a hotfix too
    }
    rollout.share = request.share.value_or(rollout.share);
    page_.rollouts.erase(offer.version);
    if (rollout.share < kEveryone) page_.rollouts[offer.version] = std::move(rollout);
  }

  Rollouts rollouts_of(std::span<const Offer> offers) const {
    Rollouts rollouts = page_.rollouts;
    std::erase_if(rollouts, [&](const auto& known) { return !holds_version(offers, known.first); });
    return rollouts;
  }

  void refuse_stranding() const {
    const bool all_locked = std::ranges::all_of(page_.lineup, &Offer::is_locked);
    if (next_.min_sequence > 0 && std::ranges::none_of(next_.offers, [&](const Offer& offer) {
          return is_for_everyone(offer) && (all_locked || !offer.is_locked());
        })) {
      fail(ErrorCode::usage,
           "channel {} would forbid releases before {} and offer no later one to every player; lower "
           "--min-version, "
           "or lift it with `--min-version none`",
           name_, next_.min_version);
    }
    if (next_.offers.empty())
      fail(ErrorCode::usage,
           "channel {} would have nothing left to offer; publish or promote another version first", name_);
  }

  Source& source_;
  const std::string& name_;
  const Channel* before_;
  Channel next_;
  HistoryPage page_;
  bool has_lost_history_ = false;
};

}  // namespace

Revision revise_channel(Source& source, const std::string& name, const Channel* before,
                        const ChannelChange& change) {
  Reviser reviser(source, name, before);
  if (change.offer) reviser.offer(*change.offer, change.rollout);
  if (!change.withdraws.empty()) reviser.withdraw(change.withdraws);
  reviser.unlock(change.unlocks);
  reviser.put_locked_first();
  reviser.apply(change.settings);
  if (change.offer) reviser.refuse_if_forbidden(change.offer->version);
  return reviser.finish();
}

uint32_t parse_share(std::string_view percent) {
  const std::string_view digits =
      trimmed(percent.substr(0, percent.size() - (percent.ends_with('%') ? 1 : 0)));
  double value = -1;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, value).ptr != end ||
      !(value == 0 || (value >= 0.01 && value <= 100)))
    fail(ErrorCode::usage, "'{}' is not a share of players; give 0, or a percentage from 0.01 to 100",
         printable(percent));
  return static_cast<uint32_t>(std::lround(value * kEveryone / 100));
}

}  // namespace shoal
