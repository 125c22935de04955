// Lists a build folder as a release's entries.
#pragma once

#include "engine/local/scanner.h"
#include "engine/publish/config.h"
#include "store/files.h"

namespace shoal {

struct BuildTree {
  std::vector<Entry> entries;   // sorted, with no chunks yet
  std::vector<ScanFile> files;  // one for each entry that is a file, in the same order
  std::vector<Group> groups;
};

// Warns of names that some disks cannot hold. Throws `usage`, naming the path, for whatever cannot be
// published. `repository` must not be in the listing; `config_file`, which may be empty, is left out of it.
BuildTree list_build(Context& context, const Path& folder, const PublishConfig& config,
                     const Path& repository, const Path& config_file);

// For a file whose bytes differ on a second reading.
[[noreturn]] inline void refuse_changed_file(const ScanFile& file) {
  fail(ErrorCode::usage, "{} changed while it was being read; publish once the build is finished",
       to_utf8(file.path));
}

}  // namespace shoal
