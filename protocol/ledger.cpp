#include "protocol/ledger.h"

#include "protocol/ledger.pb.h"
#include "protocol/wire.h"

namespace shoal {

void Ledger::require_kept(const Offer& offer) const {
  if (!has_dropped(offer)) return;
  fail(ErrorCode::no_release,
       "version {} was dropped from the repository, by `shoal gc` or an export; choose a newer one, or "
       "have its build published again as a new version",
       offer.version);
}

Bytes encode_ledger(const Ledger& ledger) {
  wire::Ledger message;
  message.set_epoch(ledger.epoch);
  for (const Hash& layout : ledger.dropped) message.add_dropped_layouts(layout.raw());
  for (const auto& [id, time] : ledger.condemned) {
    message.add_condemned_ids(id.raw());
    message.add_condemned_at(time);
  }
  return serialize(message);
}

Ledger decode_ledger(ByteView file) {
  const auto message = parse_message<wire::Ledger>(file, "ledger");
  column_length("ledger", message.condemned_ids(), message.condemned_at());
  Ledger ledger{message.epoch()};
  for (const std::string& layout : message.dropped_layouts()) ledger.dropped.insert(Hash::from_raw(layout));
  for (int i = 0; i < message.condemned_ids_size(); ++i) {
    require_valid(message.condemned_at(i) > 0, "ledger");
    ledger.condemned.emplace(Hash::from_raw(message.condemned_ids(i)), message.condemned_at(i));
  }
  return ledger;
}

}  // namespace shoal
