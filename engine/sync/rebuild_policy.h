// Decides whether an install compresses patched streams again, from what it has learnt of its machine.
#pragma once

#include <mutex>
#include <set>

#include "engine/runtime/context.h"
#include "protocol/container/codec.h"
#include "protocol/container/demands.h"
#include "store/install_paths.h"

namespace shoal {

struct SyncOptions;

// Thread-safe. What it learns is kept in the install as a hint: a failure to read or write that is ignored.
// All that it is given must outlive it.
class RebuildPolicy {
 public:
  // With `keeps_patches`, as for a preloaded patch, it never prefers a download.
  RebuildPolicy(const Context& context, const InstallPaths& paths, const SyncOptions& options,
                bool keeps_patches);

  // Whether it has the memory and the codecs, of which none has given wrong bytes.
  bool can_meet(const container::Demands& demands);
  // How many rebuilds of this size may run at once.
  unsigned workers_for(uint64_t memory) const;
  // Whether to download `extra_bytes` more than `least_bytes` rather than rebuild for this long.
  bool prefers_download(double seconds, uint64_t least_bytes, uint64_t extra_bytes);

  void note_mismatch(container::CodecId codec);
  void note_download(uint64_t bytes, double seconds);

 private:
  void load();
  void save();

  const Context& context_;
  Path path_;
  const SyncOptions& options_;
  bool keeps_patches_;
  std::mutex mutex_;
  bool is_loaded_ = false;
  uint64_t bytes_per_second_ = 0;        // of the last big download; 0 if there was none
  std::set<std::string> failed_codecs_;  // by name, so that another version of the library is tried again
};

}  // namespace shoal
