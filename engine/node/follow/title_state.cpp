#include "engine/node/follow/title_state.h"

#include "engine/sources/refusal.h"

namespace shoal::caching {
namespace {

constexpr size_t kMostSought = 8;
constexpr size_t kMostChannels = 64;
constexpr ptrdiff_t kMostEarlierCopies = 4;  // of each channel

TitleRecord read_or_start_afresh(Surroundings& title, const Path& file) {
  TitleRecord record;
  if (catch_error(ErrorCode::damaged, [&] { record = read_title_record(title.context.fs, file); })) {
    title.report("the title's record was damaged, so its pins are lost; pin it again");
  }
  return record;
}

}  // namespace

TitleState::TitleState(Surroundings& title, const TitleOptions& options, const Path& file)
    : TitleState(title, options, file, read_or_start_afresh(title, file)) {}

TitleState::TitleState(Surroundings& title, const TitleOptions& options, Path file, TitleRecord record)
    : title_(title),
      file_(std::move(file)),
      trust_(options.title_file.trust, record.signed_files),
      // Other keys mean a repository that was started anew.
      policy_(options, std::move(record.wishes),
              trust_.files().empty() ? std::vector<KnownRelease>() : std::move(record.releases)),
      earlier_(std::move(record.earlier_channels)) {
  adopt_channels();
}

void TitleState::apply_pins() {
  const std::lock_guard lock(mutex_);
  set_pins();
}

void TitleState::adopt_channels() {
  if (!trust_.keys().title.empty()) title_.rename(trust_.keys().title);
  for (const auto& [name, channel] : trust_.channels()) policy_.note_channel(name, channel);
}

TitleTrust TitleState::trust() const {
  const std::lock_guard lock(mutex_);
  return trust_;
}

ReleasePolicy TitleState::policy() const {
  const std::lock_guard lock(mutex_);
  return policy_;
}

std::optional<Bytes> TitleState::signed_file(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  const auto file = trust_.files().find(path);
  return file == trust_.files().end() ? std::nullopt : std::optional(file->second);
}

std::optional<Bytes> TitleState::installable_channel(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto newest = trust_.files().find(channel_path(name));
  if (newest != trust_.files().end() && is_installable(name, newest->second)) return newest->second;
  for (const EarlierChannel& copy : earlier_) {
    if (copy.name == name && is_installable(name, copy.file)) return copy.file;
  }
  return std::nullopt;
}

bool TitleState::is_installable(const std::string& name, ByteView file) const {
  std::vector<Offer> offers;
  if (refusal_from([&] { offers = open_channel(file, name, trust_.keys()).offers; })) return false;
  const auto is_cached = [&](const Offer& offer) {
    return std::ranges::any_of(policy_.releases(), [&](const KnownRelease& release) {
      return !release.objects.empty() && release.objects.front() == offer.layout && is_whole(release);
    });
  };
  // Any of them may be the one that a device takes.
  return std::ranges::all_of(offers, is_cached);
}

// As far as a new install needs.
bool TitleState::is_whole(const KnownRelease& release) const {
  for (size_t at = 0; at < release.objects.size(); ++at) {
    const bool is_patch = at >= release.patch_objects.offset && at < release.patch_objects.end();
    if (!is_patch && !title_.node.cache.contains(release.objects[at].id)) return false;
  }
  return !release.objects.empty();
}

void TitleState::set_pins() {
  const auto is_cached = [this](const KnownRelease& release) { return is_whole(release); };
  if (!is_closed_) title_.node.cache.set_pins(title_.owner, policy_.pinned_objects(is_cached));
}

void TitleState::keep_earlier(const std::string& name, const Bytes& file) {
  earlier_.insert(earlier_.begin(), {name, file});
  if (std::ranges::count(earlier_, name, &EarlierChannel::name) <= kMostEarlierCopies) return;
  // The oldest goes, unless it is the only one of use.
  std::vector<std::vector<EarlierChannel>::iterator> copies;
  for (auto copy = earlier_.begin(); copy != earlier_.end(); ++copy) {
    if (copy->name == name) copies.push_back(copy);
  }
  const auto best =
      std::ranges::find_if(copies, [&](const auto& copy) { return is_installable(name, copy->file); });
  if (best == copies.end() - 1) copies.pop_back();
  earlier_.erase(copies.back());
}

bool TitleState::has_keys() const {
  const std::lock_guard lock(mutex_);
  return !trust_.files().empty();
}

std::set<std::string> TitleState::followed_channels(bool with_sought) const {
  const std::lock_guard lock(mutex_);
  std::set<std::string> names(policy_.configured_channels().begin(), policy_.configured_channels().end());
  for (const auto& [name, channel] : trust_.channels()) names.insert(name);
  for (const ReleaseWish& wish : policy_.wishes()) names.insert(wish.channel);
  for (const auto& [name, since] : sought_) {
    if (with_sought) names.insert(name);
  }
  names.erase("");
  return names;
}

bool TitleState::look_for(const std::string& channel) {
  const std::lock_guard lock(mutex_);
  if (sought_.size() >= kMostSought && !sought_.contains(channel)) return false;
  if (trust_.channels().size() < kMostChannels) sought_[channel] = SteadyClock::now();
  return true;
}

void TitleState::end_searches(const std::function<bool(SteadyClock::time_point)>& has_looked) {
  const std::lock_guard lock(mutex_);
  std::erase_if(sought_, [&](const auto& sought) { return has_looked(sought.second); });
}

void TitleState::take(const SignedFiles& found) {
  const std::lock_guard lock(mutex_);
  const SignedFiles before = trust_.files();
  const bool is_news = trust_.take(found);
  for (const auto& [path, file] : before) {
    const std::optional<std::string> name = parse_channel_path(path);
    if (name && trust_.files().at(path) != file) keep_earlier(*name, file);
  }
  if (is_news) adopt_channels();
  if (is_news || !is_saved_) apply();
  if (!is_news) return;
  ++revision_;
  news.ring();
}

void TitleState::learn(const std::function<void(ReleasePolicy&)>& change) {
  const std::lock_guard lock(mutex_);
  change(policy_);
  apply();
}

void TitleState::decide(const std::function<void(ReleasePolicy&)>& change, bool is_purge) {
  const std::lock_guard lock(mutex_);
  ReleasePolicy next = policy_;
  change(next);
  is_saved_ = false;
  if (!is_purge) save(next);
  policy_ = std::move(next);
  if (is_purge) apply();
  set_pins();
  ++revision_;
  news.ring();
}

void TitleState::apply() {
  if (is_closed_) return;
  set_pins();
  is_saved_ = false;
  if (const auto error = catch_error(ErrorCode::disk, [&] { save(policy_); })) title_.report(error->what());
}

void TitleState::save(const ReleasePolicy& policy) {
  if (!is_closed_)
    save_title_record(title_.context.fs, file_,
                      {trust_.files(), earlier_, policy.wishes(), policy.releases()});
  is_saved_ = true;
}

void TitleState::close() {
  const std::lock_guard lock(mutex_);
  policy_.forget_decisions();
  apply();
  is_closed_ = true;
  title_.node.cache.set_pins(title_.owner, {});
}

}  // namespace shoal::caching
