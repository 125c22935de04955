#include "protocol/peer_note.h"

#include <algorithm>

#include "protocol/wire.h"

namespace shoal {

Bytes encode_peer_note(const PeerNote& note) {
  wire::PeerNote message;
  message.set_rank(note.rank);
  message.set_serial(note.serial);
  message.set_seen(note.seen);
  message.mutable_claims()->Add(note.claims.begin(), note.claims.end());
  message.set_started(note.started);
  message.set_downloading(note.downloading);
  message.set_withholds(note.withholds);
  return serialize(message);
}

PeerNote decode_peer_note(ByteView bytes, uint32_t piece_count) {
  constexpr std::string_view kWhat = "peer's note";
  require_valid(bytes.size() <= PeerNote::kLargest, kWhat);
  const auto message = parse_message<wire::PeerNote>(bytes, kWhat);
  PeerNote note{message.rank(),     message.serial(),
                message.seen(),     {message.claims().begin(), message.claims().end()},
                message.started(),  message.downloading(),
                message.withholds()};
  std::ranges::sort(note.claims);
  require_valid(note.claims.size() <= PeerNote::kMostClaims &&
                    std::ranges::adjacent_find(note.claims) == note.claims.end() &&
                    (note.claims.empty() || note.claims.back() < piece_count),
                kWhat);
  return note;
}

}  // namespace shoal
