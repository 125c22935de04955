// Walks the pointers that a segment's matches copy from an old executable into its successor.
#pragma once

#include <algorithm>

#include "protocol/patch/pointers.h"
#include "protocol/patch/relinks.h"
#include "protocol/patch/script.h"

namespace shoal::patch {

// The part of a match that lies in one zone and in one section of that zone's old executable.
struct Piece {
  uint32_t at;
  uint32_t size;
  uint32_t old_address;
  uint32_t new_address;
  uint32_t relink;
  Content content;
};

template <typename Visit>
void for_each_piece(const Script& script, std::span<const Relink> relinks, Visit visit) {
  auto first = script.matches.begin();
  for (const Zone& zone : script.zones) {
    while (first != script.matches.end() && first->end() <= zone.at) ++first;
    for (auto match = first; match != script.matches.end() && match->at < zone.end(); ++match) {
      const uint64_t move = match->old_offset - match->at;
      const uint64_t old_begin = std::max(match->at, zone.at) + move;
      const uint64_t old_end = std::min(match->end(), zone.end()) + move;
      for (const Section& section : relinks[zone.relink].old_executable.sections) {
        const uint64_t begin = std::max(old_begin, section.extent.offset);
        const uint64_t end = std::min(old_end, section.extent.end());
        if (begin >= end) continue;
        const auto at = static_cast<uint32_t>(begin - move);
        visit(Piece{at, static_cast<uint32_t>(end - begin),
                    static_cast<uint32_t>(section.address + (begin - section.extent.offset)),
                    zone.address + (at - zone.at), zone.relink, section.content});
      }
    }
  }
}

struct CopiedPointer {
  size_t at;  // in the output
  PointerKind kind;
  uint32_t old_target;
  uint32_t new_origin;
};

// Calls visit(CopiedPointer) for the pointers of a piece, whose old bytes `output` holds.
template <typename Visit>
void for_each_copied_pointer(const Piece& piece, const Relink& relink, ByteView output, Visit visit) {
  find_pointers(output.subspan(piece.at, piece.size), piece.old_address, piece.content,
                relink.old_executable.space, [&](const Pointer& pointer) {
                  // A jump within the piece moved together with its target.
                  if (pointer.kind == PointerKind::jump && pointer.target - piece.old_address < piece.size)
                    return;
                  const auto address = static_cast<uint32_t>(piece.new_address + pointer.at);
                  visit(CopiedPointer{piece.at + pointer.at, pointer.kind, pointer.target,
                                      origin_of(pointer.kind, address, relink.new_space)});
                });
}

}  // namespace shoal::patch
