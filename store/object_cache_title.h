// What a node remembers of a title, in one file.
#pragma once

#include <map>

#include "protocol/offer.h"
#include "store/file_system.h"

namespace shoal {

// An admin's request to preload something. An empty channel or version matches as in ReleaseChoice.
struct ReleaseWish {
  std::string channel;
  std::string version;
  bool pinned = false;
};

struct KnownRelease {
  std::string channel;  // that the node found it in
  Offer offer;
  std::vector<ObjectRef> objects;  // the layout first; empty until they have been listed
  bool purged = false;
  Extent patch_objects;  // the positions in `objects` that a new install does without

  // If not, `objects` may be those of an earlier layout.
  bool is_listed() const { return !objects.empty() && objects.front() == offer.layout; }
};

struct EarlierChannel {
  std::string name;
  Bytes file;
};

struct TitleRecord {
  std::map<std::string, Bytes> signed_files;     // key sets and channels, by their paths in the repository
  std::vector<EarlierChannel> earlier_channels;  // that newer ones replaced, the newest first
  std::vector<ReleaseWish> wishes;
  std::vector<KnownRelease> releases;  // the last that was found comes first
};

// Empty if the file is missing. Throws `damaged` or `disk`.
TitleRecord read_title_record(FileSystem& fs, const Path& path);

// As save_file().
void save_title_record(FileSystem& fs, const Path& path, const TitleRecord& record);

}  // namespace shoal
