// Pairs each changed executable with the old one that it resembles, and works out their address map.
#pragma once

#include "protocol/patch/draft.h"
#include "protocol/patch/relinks.h"

namespace shoal::patch {

// Matches and maps each need the other, so there are two rounds. The first ignores all pointers and gives
// rough maps. The second matches pointers through those, and their true values give the final maps.
// Borrows the job and the drafts; one thread at a time.
class Relinker {
 public:
  // Runs the first round, and gives the drafts their zones. `gone` is the old bytes that the new release
  // lacks.
  Relinker(const Job& job, const Tuning& tuning, std::span<Draft> drafts, std::span<const Extent> gone);

  // The views for the second round. They borrow from this object.
  PointerView old_view() const;
  PointerView new_view() const;

  // Runs the second round, with a matcher of those views. Drafts that hold executables keep their matches.
  std::vector<Relink> finish(DraftMatcher& matcher);

 private:
  enum class Round : uint8_t { rough, final };

  void find_executables(std::span<Draft> drafts, std::span<const Extent> gone);
  void match_without_pointers(const Tuning& tuning, std::span<const Extent> gone);
  void pair_executables();
  std::vector<Relink> elect_maps(Round round) const;

  const Job& job_;
  std::vector<Draft*> drafts_;  // those that hold executables
  std::vector<Executable> old_executables_, new_executables_;
  std::vector<Relink> relinks_;  // once paired, one for each new executable
  AddressMap identity_;
};

}  // namespace shoal::patch
