#include "engine/repository/dropped.h"

#include "protocol/ledger.h"

namespace shoal {

void explain_if_dropped(Source& source, const std::optional<Channel>& channel, const Offer& offer) {
  if (channel && std::ranges::count(channel->offers, offer) > 0) return;
  Ledger ledger;
  source.read_file(kLedgerPath, Ledger::kMaxSize, Presence::likely_absent,
                   [&](ByteView file) { ledger = decode_ledger(file); });
  ledger.require_kept(offer);
}

}  // namespace shoal
