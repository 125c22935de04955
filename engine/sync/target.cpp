#include "engine/sync/target.h"

#include <utility>

#include "store/kept_releases.h"

namespace shoal {

std::optional<Release> read_whole_release(FileSystem& fs, const InstallPaths& paths, const Hash& id) {
  auto release = read_kept_release(fs, paths, id);
  if (release && !read_kept_chunks(fs, paths, *release)) return std::nullopt;
  return release;
}

Target::Target(Context& context, Source& source, const InstallPaths& paths, const std::optional<Offer>& offer,
               const Release* installed, const std::optional<Offer>& previous, bool use_patches)
    : context_(context),
      source_(source),
      offer_(offer),
      installed_(installed),
      may_have_chain_(use_patches && offer && installed != nullptr && installed->id != offer->release) {
  is_kept_ = true;
  if (!offer) return;
  if (auto kept = installed != nullptr && installed->id == offer->release
                      ? *installed
                      : read_whole_release(context.fs, paths, offer->release)) {
    release_ = std::move(*kept);
    return;
  }
  is_kept_ = false;
  release_ = remote().header();

  // A draft would hide that a new version has the very content of the previous one, which is retained.
  auto reverted = previous ? read_kept_release(context.fs, paths, previous->release) : std::nullopt;
  if (reverted && reverted->header.chunks == release_.header.chunks &&
      read_kept_chunks(context.fs, paths, *reverted)) {
    release_ = remote().fetch(std::array<const Release*, 1>{&*reverted});
    return;
  }
  is_draft_ = true;
  if (PatchChain* patches = chain()) {
    release_.manifest = patches->take_entries();
    return;
  }
  is_draft_ = false;
  release_ = remote().fetch({&installed_, installed_ == nullptr ? 0U : 1U});
}

RemoteRelease& Target::remote() {
  if (remote_) return *remote_;
  if (!offer_) fail(ErrorCode::bug, "the empty release has no layout");
  return remote_.emplace(context_, source_, *offer_);
}

PatchChain* Target::chain() {
  if (std::exchange(may_have_chain_, false)) {
    chain_ = PatchChain::load(context_, source_, remote(), *installed_, release_);
    if (chain_ && !is_draft_ && !chain_->learn_all(release_.manifest.chunks)) chain_.reset();
  }
  return chain_ ? &*chain_ : nullptr;
}

void Target::update_draft() {
  if (is_draft_ && chain_) release_.manifest.chunks = chain_->draft();
}

void Target::complete() {
  if (!is_draft_ || !chain_) return;
  update_draft();
  const bool is_right = PageTree(as_bytes(release_.manifest.chunks)).root() == release_.header.chunks;
  if (!is_right) {
    adopt_chunks(release_, remote().correct_chunks(release_));
    if (!chain_->learn_all(release_.manifest.chunks)) throw PatchContradiction();
  }
  is_draft_ = false;
}

}  // namespace shoal
