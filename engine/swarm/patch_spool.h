// A patch's bytes on their way through the swarm: pieces go in, in any order, and whole segments come out.
#pragma once

#include <deque>

#include "engine/swarm/download.h"

namespace shoal {

// Thread-safe. Its file stays open, and so can be served, for as long as its download's shelf lives.
class PatchSpool {
 public:
  // Whether all of these segments lie in the torrent's objects.
  static bool covers(const Torrent& torrent, std::span<const Part> segments);

  // Keeps what an earlier run left in the file at `path`. `torrent` must cover the segments, and outlive it.
  // Throws `disk`.
  PatchSpool(FileSystem& fs, Path path, const Torrent& torrent, std::span<const Part> segments);

  // Gets the pieces that the segments lie in. It and `origin` must outlive the download.
  SwarmDownload download_from(Source& origin);

  // Waits for a segment to be whole, reads it, and gives its index. Nothing once no more will come.
  std::optional<size_t> next_segment(Bytes& bytes);
  // No more pieces will come. After abandon(), whole segments are dropped too, and the download ends.
  void finish();
  void abandon();

  // Takes the file's name away, so that its space is freed when the shelf goes.
  void unlink();

 private:
  struct Segment {
    Extent extent;  // in the torrent's stream
    size_t lacking_slices = 0;
  };
  class SpoolShelf;

  void store(std::span<const FetchedChunk> slices);

  FileSystem& fs_;
  const Path path_;
  const Torrent& torrent_;
  const std::vector<Part> parts_;
  const std::shared_ptr<SpoolShelf> shelf_;
  std::vector<Holding> slices_;
  std::vector<std::vector<size_t>> segments_of_slice_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Segment> segments_;
  std::deque<size_t> whole_;
  bool is_finished_ = false;
  std::atomic<bool> is_abandoned_{false};
};

}  // namespace shoal
