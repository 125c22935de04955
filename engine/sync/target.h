// The release that the folder is to equal, from wherever its manifest costs least: the install's own copy,
// a chain of patches, or the pages that differ.
#pragma once

#include "engine/repository/remote_release.h"
#include "engine/sync/patch_chain.h"
#include "store/install_paths.h"

namespace shoal {

// Thrown when a signed patch turns out to contradict the signed release. Start again without patches.
struct PatchContradiction : std::runtime_error {
  PatchContradiction() : std::runtime_error("the patch contradicts its release") {}
};

// One thread at a time. Calls use the network only as they must, and throw as Source does.
// All that it is given must outlive it.
class Target {
 public:
  // With no offer it is the empty release. Patches start from `installed`, which may be null. `previous` is
  // the release before the installed one.
  Target(Context& context, Source& source, const InstallPaths& paths, const std::optional<Offer>& offer,
         const Release* installed, const std::optional<Offer>& previous, bool use_patches);

  // While has_placeholders(), its chunk list is a draft. The list's sizes never change.
  const Release& release() const { return release_; }
  bool has_placeholders() const { return is_draft_; }
  // Whether the install has a copy of the manifest.
  bool is_kept() const { return is_kept_; }

  RemoteRelease& remote();
  // Null if no usable patches lead here. Looks for them on the first call.
  PatchChain* chain();

  // Puts the ids that segments have made so far into the draft.
  void update_draft();
  // Replaces the draft with the signed list, fetching the pages that are still unknown.
  void complete();

 private:
  Context& context_;
  Source& source_;
  const std::optional<Offer>& offer_;
  const Release* installed_;
  bool may_have_chain_;
  std::optional<RemoteRelease> remote_;
  std::optional<PatchChain> chain_;
  Release release_;
  bool is_draft_ = false;
  bool is_kept_ = false;
};

// A kept release with its chunks, or nothing.
std::optional<Release> read_whole_release(FileSystem& fs, const InstallPaths& paths, const Hash& id);

}  // namespace shoal
