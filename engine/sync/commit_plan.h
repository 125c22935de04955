// Turns a survey into the journal and the inventory of a commit.
#pragma once

#include "engine/sync/survey.h"
#include "store/retention.h"

namespace shoal {

// One thread at a time. All that it is given must outlive it.
class CommitPlan {
 public:
  CommitPlan(FileSystem& fs, const Present& present, const Release& target, const Survey& survey,
             Stage& stage, ChunkPrefixes for_rollback);

  // The free space that staging, retention and a later rollback need together. A return to the retained
  // release needs only what the update to this one kept free for it.
  uint64_t disk_needed(bool returns_to_previous) const;

  // Whether a rollback would need chunks of files that the player changed or deleted.
  bool loses_rollback_chunks() const;

  struct Commit {
    Journal journal;
    Inventory inventory;
    std::vector<Path> unsynced;
  };

  // Call once the stage is full. Saves the bytes that will be overwritten in place, and touches no game
  // file's content. Throws `busy` if such a file is open or has changed, and `disk`.
  Commit prepare(bool discard_changes);

 private:
  bool is_replaced(size_t installed) const { return successors_[installed] == Survey::kNone; }

  void plan_clearing(Commit& commit, Spill& saved) const;
  void plan_overwrite(Commit& commit, uint32_t entry, Spill& saved) const;

  FileSystem& fs_;
  const Present& present_;
  const Release& target_;
  const Survey& survey_;
  Stage& stage_;
  ChunkPrefixes for_rollback_;
  std::vector<uint32_t>
      successors_;  // for each installed entry: the target's that keeps it in place, or kNone
};

}  // namespace shoal
