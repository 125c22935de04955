#include "protocol/peer_note.h"

#include <algorithm>

#include "protocol/layout.pb.h"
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
  message.mutable_objections()->Add(note.objections.begin(), note.objections.end());
  return serialize(message);
}

PeerNote decode_peer_note(ByteView bytes, uint32_t piece_count) {
  constexpr std::string_view kWhat = "peer's note";
  require_valid(bytes.size() <= PeerNote::kLargest, kWhat);
  const auto message = parse_message<wire::PeerNote>(bytes, kWhat);
  const auto pieces_in = [&](const auto& field) {
    std::vector<uint32_t> pieces(field.begin(), field.end());
    std::ranges::sort(pieces);
    require_valid(pieces.size() <= PeerNote::kMostClaims &&
                      std::ranges::adjacent_find(pieces) == pieces.end() &&
                      (pieces.empty() || pieces.back() < piece_count),
                  kWhat);
    return pieces;
  };
  return {message.rank(),    message.serial(),      message.seen(),      pieces_in(message.claims()),
          message.started(), message.downloading(), message.withholds(), pieces_in(message.objections())};
}

}  // namespace shoal
