// Decides what must happen to each path for the folder to equal a release. Changes nothing.
#pragma once

#include "engine/local/scanner.h"
#include "engine/sync/inspection.h"
#include "store/journal.h"
#include "store/stage.h"

namespace shoal {

// The folder as it stands. With nothing installed, the manifest and the findings are empty.
struct Present {
  const InstallPaths& paths;
  const Manifest& manifest;
  const Inventory& inventory;
  const Base& base;
  DiskTraits disk;
  std::vector<Finding> findings;
};

struct Survey {
  static constexpr uint32_t kNone = UINT32_MAX;

  // For each entry of the target.
  std::vector<Treatment> treatments;
  Inventory
      held;  // only the stamps of the entries that are kept or absent, and what is borrowed or still to come
  std::vector<uint32_t> predecessors;  // the installed entry that the disk takes for the same path, or kNone

  std::vector<bool> unchanged;  // for each chunk of an `in_place` file: whether it is already at its offset
  std::vector<std::string> respell;
  std::vector<Journal::Vacate> copies;  // foreign files that have the right bytes but the wrong mode
  std::vector<ScanFile> strays;         // files of unknown content, which may hold useful chunks
};

struct SurveyOptions {
  std::span<const Need> needs;  // for each entry of the target
  bool defers = false;          // files that are only wanted stay absent if they would need a download
  bool stage_is_complete = false;
  uint64_t smallest_in_place = 0;
  // Whether a file that is open now may be expected to be closed by the time of the commit.
  bool commit_is_later = false;
  // Told the size of the strays before any is compared with the target's chunks, which it may complete.
  std::function<void(uint64_t bytes)> before_hashing;
};

// The files and links that a commit of `survey` adds, changes, restores or removes, in order.
std::vector<std::string> changed_paths(const Present& present, const Manifest& target, const Survey& survey);

// Throws `disk` if this disk cannot hold the target's names.
void refuse_unfit_names(const Path& folder, const DiskTraits& disk, const Release& target);

// Throws as the above.
Survey survey_folder(Context& context, const Present& present, const Release& target,
                     const SurveyOptions& options);

}  // namespace shoal
