#include "protocol/container/trouble.h"

#include <array>

namespace shoal::container {

Advice advice_on(Trouble trouble) {
  static constexpr std::array<Advice, kTroubleCount> kAdvice{{
      {"scrambled",
       "Most bytes differ and do not compress. If little really changed, leave out the file's own "
       "compression or encryption, keep compressed files out of archives, or split it into smaller files."},
      {"malformed",
       "It begins like a bundle or a zip archive, but is damaged, encrypted or past a limit. Ship it as the "
       "engine or the archiver wrote it."},
      {"unknown_method",
       "It is encrypted, or compressed by a method that Shoal cannot undo. Use deflate in zip archives and "
       "LZ4 or LZMA in bundles, or no compression."},
      {"lacks_codec",
       "This build of Shoal has no LZMA. Publish with one that has, or build bundles with "
       "ChunkBasedCompression."},
      {"foreign_deflate",
       "Its deflate streams are not zlib's. Make the archive with a tool that uses zlib, such as Python's "
       "zipfile or Java's jar, or store its entries uncompressed."},
      {"foreign_lz4",
       "Its LZ4 blocks are not those of today's liblz4. Build with Unity 2020.3 or later, or with "
       "UncompressedAssetBundle."},
      {"foreign_lzma",
       "Its LZMA stream is not that of today's 7-Zip. Build with Unity 2019.3 or later, or with "
       "UncompressedAssetBundle."},
      {"slow_to_rebuild",
       "One stream takes a player's processor over half a minute to compress again. Split the file, or build "
       "bundles with ChunkBasedCompression, which uses all cores."},
  }};
  return kAdvice.at(static_cast<size_t>(trouble));
}

}  // namespace shoal::container
