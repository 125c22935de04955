// How long a download leaves the origin idle for its peers' sake. It only calculates: it is told the time.
//
// Waiting runs up a debt, and each byte from a peer pays off the time that the origin would have taken for
// it. So a download is never much later than it would be without peers, whatever they do or say.
#pragma once

#include "engine/swarm/crowd.h"

namespace shoal {

using Seconds = std::chrono::duration<double>;

// One thread at a time.
class Patience {
 public:
  // `assumed_rate` stands in for the origin's until that is measured. Rates are in bytes of chunks a second.
  // `cap` is the download's own, or 0.
  Patience(double assumed_rate, uint64_t cap);

  void note_waiting(Seconds time, const Crowd::Outlook& outlook);
  // For time spent on waiting for answers, or on a batch that was called off.
  void note_haggling(Seconds time) { owed_by_claimers_ += time; }
  void note_delivery(uint64_t bytes, const Crowd::Outlook& outlook);
  // `outlook` is from when the batch began.
  void note_batch(size_t pieces, uint64_t bytes, Seconds time, const Crowd::Outlook& outlook);

  // How long to wait for neighbours to answer a proposal.
  static std::chrono::milliseconds time_to_answer(const Crowd::Outlook& outlook);
  Doubt doubt(const Crowd::Outlook& outlook) const;
  // How many pieces to claim at once: few enough to share the work, and enough to keep the link full.
  size_t batch_size(const Crowd::Outlook& outlook) const;

 private:
  Seconds lease(const Crowd::Outlook& outlook) const;

  double assumed_rate_;
  double highest_rate_;  // that peers are measured against
  bool is_capped_;
  Seconds fetched_since_pardon_{};
  double link_rate_ = 0;  // for all neighbours together
  size_t largest_batch_ = 0;
  double pieces_a_second_ = 0;
  Seconds owed_by_holders_{};
  Seconds owed_by_claimers_{};
};

}  // namespace shoal
