#include "engine/play/view.h"

#include "engine/sync/inspection.h"
#include "engine/sync/target.h"
#include "store/kept_releases.h"

namespace shoal {
namespace {

constexpr int kMostLinks = 16;

// A title file may have roots that the install has yet to hear of, and then its own list of signers counts.
KeySet keys_for_starting(const KeySet& trust, const State& state) {
  try {
    return verified_keys(trust, state.key_set_files);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::untrusted || trust.former_signing_keys.empty()) throw;
    return trust;
  }
}

Release read_trusted(FileSystem& fs, const InstallPaths& paths, const State& state, const Offer& offer,
                     const std::optional<TitleFile>& trust) {
  auto release = read_kept_entry_list(fs, paths, offer.release);
  if (!release) fail_without_manifest(paths);
  if (trust) check_release_signer(keys_for_starting(trust->trust, state), release->document);
  return std::move(*release);
}

bool is_unchanged(const FileInfo& now, const FileInfo& before) {
  return now.type == FileType::file && now.size == before.size && now.modified_ns == before.modified_ns;
}

}  // namespace

View::View(FileSystem& fs, const Path& folder, const PlayOptions& options)
    : fs_(fs),
      options_(options),
      viewer_(fs, folder),
      state_(with_options(fs, viewer_.state, {.host = options.sync.host, .bases = options.sync.bases})),
      offer_(require_installed(paths(), state_)),
      listed_(read_trusted(fs, paths(), state_, offer_, options.sync.trust)),
      entries_(listed_.manifest.entry_list),
      base_(fs, state_.bases, options.sync.base_files) {
  // What is signed counts, not what the state says of it.
  offer_.version = header().version;
  offer_.requirements = header().requirements;
  refresh();
}

const Release& View::whole_release() {
  const std::lock_guard lock(whole_mutex_);
  if (!whole_) whole_ = read_whole_release(fs_, paths(), offer_.release);
  if (!whole_) fail_without_manifest(paths());
  return *whole_;
}

uint32_t View::find_file(std::string_view path) const {
  std::string current(path);
  for (int links = 0; links < kMostLinks; ++links) {
    // The longest start of the path that the release has, which may be a link to a folder.
    std::string_view known = current;
    std::optional<uint32_t> index;
    while (!known.empty() && !(index = entries_.find(known))) known = parent_of(known);
    if (!index) break;
    const Entry entry = entries_[*index];
    if (entry.is_file() && known == current) return *index;
    if (entry.type != EntryType::link) break;
    const Path target = to_path(parent_of(known)) / to_path(entry.link_target + current.substr(known.size()));
    current = to_utf8(target.lexically_normal());
  }
  fail(ErrorCode::usage,
       "version {} has no file '{}'; give its path as it was published, with forward slashes", offer_.version,
       printable(path));
}

bool View::holds(uint32_t index) const {
  const std::lock_guard lock(mutex_);
  return !inventory_->lacks(index);
}

std::optional<Resolved> View::known_place(uint32_t index) const {
  std::unique_lock lock(mutex_);
  if (const auto found = hashed_.find(index); found != hashed_.end()) {
    std::optional<ScanFile> file = found->second;
    lock.unlock();
    if (!file || !is_unchanged(fs_.info(file->path), file->info)) return std::nullopt;
    const Extent extent = file->extent();
    return Resolved{std::move(file->path), extent};
  }
  const std::shared_ptr<const Inventory> inventory = inventory_;
  lock.unlock();

  const Entry entry = entries_[index];
  if (!entry.user && (entry.critical || options_.hash_everything)) return std::nullopt;
  if (const auto borrowed = inventory->borrowed.find(index); borrowed != inventory->borrowed.end()) {
    const auto lent = base_.find(entry.path);
    if (!lent || lent->fingerprint != borrowed->second) return std::nullopt;
    return Resolved{lent->bytes.path, lent->bytes.extent()};
  }
  Path path = paths().game(entry.path);
  const FileInfo info = fs_.info(path);
  const bool is_right =
      entry.user ? info.exists() || !inventory->lacks(index)
                 : index < inventory->stamps.size() &&
                       is_unchanged(info, {.size = entry.size, .modified_ns = inventory->stamps[index]});
  if (!is_right) return std::nullopt;
  return Resolved{std::move(path), {0, info.size}};
}

std::vector<ScanFile> View::candidates(const Entry& entry) const {
  std::vector<ScanFile> files;
  if (entry.user) return files;  // only its own place will do, whatever that holds
  for (const Path& path :
       {paths().game(entry.path), paths().early_files(offer_.release) / to_path(entry.path)})
    files.push_back({path, fs_.info(path)});
  if (auto lent = entry.executable ? std::nullopt : base_.find(entry.path))
    files.push_back(std::move(lent->bytes));
  std::erase_if(files, [&](const ScanFile& file) {
    return file.info.type != FileType::file || file.extent().size != entry.size;
  });
  return files;
}

void View::search(Context& context, std::span<const uint32_t> indexes) {
  std::vector<std::pair<uint32_t, std::vector<ScanFile>>> open;
  for (const uint32_t index : indexes) open.emplace_back(index, candidates(entries_[index]));
  for (size_t round = 0; !open.empty(); ++round) {
    std::erase_if(open, [&](const auto& file) { return file.second.size() <= round; });
    if (open.empty()) return;
    std::vector<EntryPlace> places;
    places.reserve(open.size());
    for (const auto& [index, files] : open)
      places.push_back({index, files[round].path, files[round].extent().offset});
    const std::vector<bool> right = hash_entries(context, whole_release().manifest, places);
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < open.size(); ++i) {
      if (!right[i]) continue;
      hashed_[open[i].first] = open[i].second[round];
      open[i].second.clear();
    }
  }
}

void View::forget(uint32_t index) {
  if (entries_[index].user) return;
  const std::lock_guard lock(mutex_);
  hashed_[index].reset();
}

void View::refresh() {
  const FileInfo info = fs_.info(paths().inventory);
  if (const std::lock_guard lock(mutex_); inventory_ && is_unchanged(info, inventory_info_)) return;
  Inventory inventory = read_inventory(fs_, paths().inventory);
  if (inventory.release != offer_.release) inventory = {};
  const std::lock_guard lock(mutex_);
  inventory_ = std::make_shared<const Inventory>(std::move(inventory));
  inventory_info_ = info;
}

}  // namespace shoal
