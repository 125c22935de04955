#include "protocol/torrent.h"

#include <map>
#include <set>

#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/peer_note.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

// A release whose chunks lie scattered over sparse blocks of a few packs, some of them more than once.
struct Scattered {
  explicit Scattered(uint64_t seed) {
    std::mt19937_64 random(seed);
    for (uint32_t block = 0; block < 40; ++block) {
      const ObjectRef pack{sha256(random_bytes(8, block / 10)), limits::kObjectSize};
      blocks.push_back({{pack, {block % 10 * kMiB, kMiB}}, kMiB});
      const uint64_t live_share = random() % 101;
      for (uint32_t offset = 0, size = 0; offset + limits::kChunkSize <= kMiB; offset += size) {
        size = static_cast<uint32_t>(1 + random() % limits::kChunkSize);
        if (random() % 100 >= live_share) continue;
        const Chunk chunk{sha256(random_bytes(8, random())), size};
        for (uint64_t copies = 1 + random() % 8 / 7; copies > 0; --copies) {
          const auto at = static_cast<ptrdiff_t>(random() % (chunks.size() + 1));
          chunks.insert(chunks.begin() + at, chunk);
          locations.insert(locations.begin() + at, {block, offset});
        }
      }
    }
  }

  Torrent torrent() const {
    Torrent torrent = lay_out_release(chunks, blocks, locations);
    torrent.name = "sample.shoal";
    torrent.piece_hashes.resize(torrent.piece_count(), Sha1{7});
    return torrent;
  }

  std::vector<Chunk> chunks;
  std::vector<Block> blocks;
  std::vector<Location> locations;
};

TEST_CASE("a release's pieces hold each chunk once, and never part a block") {
  const Scattered release(GENERATE(range(uint64_t{0}, uint64_t{20})));
  const Torrent torrent = release.torrent();
  CHECK_NOTHROW(check_torrent_fits(torrent, release.chunks));
  std::set<Hash> distinct;
  for (const Chunk& chunk : release.chunks) distinct.insert(chunk.id);
  std::set<Hash> streamed;
  std::map<uint32_t, uint32_t> piece_of_block;
  bool blocks_are_whole = true;
  for (uint32_t piece = 0; piece < torrent.piece_count(); ++piece) {
    for (const uint32_t chunk : torrent.chunks_of(piece)) {
      streamed.insert(release.chunks[chunk].id);
      blocks_are_whole &=
          piece_of_block.try_emplace(release.locations[chunk].block, piece).first->second == piece;
    }
  }
  CHECK(blocks_are_whole);
  CHECK(streamed == distinct);
  CHECK(torrent.chunks.size() == distinct.size());
  CHECK(torrent.piece_count() < piece_of_block.size());

  const Torrent decoded = decode_torrent(encode_torrent(torrent));
  CHECK(decoded.chunks == torrent.chunks);
  CHECK(decoded.piece_ends == torrent.piece_ends);
  CHECK(info_hash_of(decoded) == info_hash_of(torrent));
}

TEST_CASE("a release's pieces hold blocks of one group only") {
  const Scattered release(GENERATE(range(uint64_t{0}, uint64_t{20})));
  std::vector<uint32_t> groups(release.blocks.size());
  for (uint32_t block = 0; block < groups.size(); ++block) groups[block] = block % 3;
  const Torrent torrent = lay_out_release(release.chunks, release.blocks, release.locations, groups);
  CHECK(torrent.chunks.size() == release.torrent().chunks.size());
  for (uint32_t piece = 0; piece < torrent.piece_count(); ++piece) {
    std::set<uint32_t> held;
    for (const uint32_t chunk : torrent.chunks_of(piece)) held.insert(groups[release.locations[chunk].block]);
    CHECK(held.size() == 1);
  }
}

TEST_CASE("a patch's pieces are full, and its slices never cross an object") {
  const std::vector<ObjectRef> objects{{sha256(random_bytes(1, 1)), kMiB + 10},
                                       {sha256(random_bytes(1, 2)), kMiB}};
  Torrent torrent = lay_out_patch(objects);
  torrent.name = "patch.shoal";
  torrent.piece_hashes.resize(3);
  const Torrent decoded = decode_torrent(encode_torrent(torrent));
  CHECK(decoded.size == 2 * kMiB + 10);
  CHECK(decoded.piece_ends == std::vector<uint32_t>{1, 3, 4});
  std::vector<Extent> extents;
  for (const Part& part : slice_parts(decoded)) extents.push_back(part.extent);
  CHECK(extents == std::vector<Extent>{{0, kMiB}, {kMiB, 10}, {0, kMiB - 10}, {kMiB - 10, 10}});
}

TEST_CASE("a torrent that contradicts itself or its release is refused") {
  const Scattered release(1);
  Torrent torrent = release.torrent();
  SECTION("a piece without a hash") {
    torrent.piece_hashes.pop_back();
  }
  SECTION("a size of other pieces") {
    torrent.size += kMiB;
  }
  SECTION("no size") {
    torrent.size = 0;
  }
  SECTION("a name that is a path") {
    torrent.name = "../x";
  }
  SECTION("a chunk that the release lacks") {
    torrent.chunks[3] = static_cast<uint32_t>(release.chunks.size());
  }
  SECTION("a chunk twice") {
    torrent.chunks[3] = torrent.chunks[4];
  }
  SECTION("a last piece that is too short") {
    --torrent.size;
  }
  CHECK(error_of([&] { check_torrent_fits(decode_torrent(encode_torrent(torrent)), release.chunks); }) ==
        ErrorCode::damaged);
}

TEST_CASE("swarms spread over trackers, and keep theirs when another goes") {
  const std::vector<std::string> trackers{"udp://a:1", "udp://b:1", "udp://c:1"};
  const std::vector<std::string> fewer{trackers[1], trackers[0]};
  std::map<std::string, int> swarms;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const InfoHash swarm = sha1(random_bytes(8, seed));
    std::vector<std::string> order = order_trackers(trackers, swarm);
    ++swarms[order.front()];
    std::erase(order, trackers[2]);
    CHECK(order == order_trackers(fewer, swarm));
  }
  for (const std::string& tracker : trackers) CHECK(swarms[tracker] > 60);
}

TEST_CASE("a tracker's URL is completed or refused") {
  CHECK(to_tracker_url("HTTP://host:80") == "http://host:80/announce");
  CHECK(to_tracker_url("udp://[::1]:6969/") == "udp://[::1]:6969/announce");
  CHECK(to_tracker_url("https://host/announce/key?x=1") == "https://host/announce/key?x=1");
  for (const char* bad :
       {"", "host:80", "ftp://host", "http://", "http://a:b@host", "http://host/a b", "udp://h\n"})
    CHECK(error_of([&] { to_tracker_url(bad); }) == ErrorCode::usage);
}

TEST_CASE("a peer's note may claim only pieces that exist, each once") {
  const auto round_trip = [](std::vector<uint32_t> claims) {
    return decode_peer_note(encode_peer_note({.claims = std::move(claims)}), 2000).claims;
  };
  CHECK(round_trip({1999, 0}) == std::vector<uint32_t>{0, 1999});
  CHECK(error_of([&] { round_trip({2000}); }) == ErrorCode::damaged);
  CHECK(error_of([&] { round_trip({5, 6, 5}); }) == ErrorCode::damaged);
  CHECK(error_of([] { decode_peer_note(Bytes(PeerNote::kLargest + 1), 1); }) == ErrorCode::damaged);
}

}  // namespace
}  // namespace shoal::testing
