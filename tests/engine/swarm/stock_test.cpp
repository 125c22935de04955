#include "engine/swarm/stock.h"

#include "engine/swarm/upload_allowance.h"
#include "store/files.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;

// Three pieces of one 100-byte chunk each. The first two lie in /a and the last in /b.
struct ThreePieces {
  ThreePieces() {
    std::vector<Chunk> chunks;
    chunks.reserve(3);
    for (uint32_t chunk = 0; chunk < 3; ++chunk) chunks.push_back({sha256(bytes_of(chunk)), 100});
    shelf = std::make_shared<PlacedShelf>(fs, chunks);
    shelf->add_entry({.first_chunk = 0, .chunk_count = 2}, "/a");
    shelf->add_entry({.first_chunk = 2, .chunk_count = 1}, "/b");
    write_file(fs, "/a", ByteView(content).first(200));
    write_file(fs, "/b", bytes_of(2));
  }

  ByteView bytes_of(uint32_t chunk) const { return ByteView(content).subspan(size_t{chunk} * 100, 100); }

  Bytes piece(uint32_t number) const {
    Bytes bytes = to_bytes(bytes_of(number));
    bytes.resize(torrent.size_of(number));
    return bytes;
  }

  std::optional<Bytes> read(uint32_t number) {
    Bytes bytes(torrent.size_of(number), 0xff);
    return stock.read(number, bytes) ? std::optional(bytes) : std::nullopt;
  }

  MemoryFileSystem fs;
  const Bytes content = random_bytes(300, 1);
  const Torrent torrent{.size = 2 * kPieceSize + 100, .chunks = {0, 1, 2}, .piece_ends = {1, 2, 3}};
  std::shared_ptr<PlacedShelf> shelf;
  Stock stock{torrent, [] {}};
};

TEST_CASE_METHOD(ThreePieces, "a changed file is never sent, and all of it stops being offered") {
  stock.offer(shelf, std::vector(3, Holding::present));
  CHECK((read(0) == piece(0)));
  fs.open("/a", OpenMode::write, Permissions::plain)->write(150, as_bytes("mod"));
  CHECK(!read(1));
  CHECK(!stock.holds(0));
  CHECK(stock.take_news().may_have_lost);
  CHECK((read(2) == piece(2)));
}

TEST_CASE_METHOD(ThreePieces, "a piece follows its file from the stage to the game") {
  shelf->place(2, {shelf->add_file("/staged"), 0});
  fs.rename("/b", "/staged");
  stock.offer(shelf, std::vector(3, Holding::present));
  CHECK((read(2) == piece(2)));
  fs.rename("/staged", "/b");
  CHECK((read(2) == piece(2)));
}

TEST_CASE_METHOD(ThreePieces, "only right pieces are stored, and each chunk once") {
  std::vector<uint32_t> stored;
  stock.offer(shelf, {Holding::wanted, Holding::wanted, Holding::present},
              [&](std::span<const FetchedChunk> chunks) {
                for (const FetchedChunk& chunk : chunks) stored.push_back(chunk.position);
              });
  Bytes wrong = piece(0);
  wrong[GENERATE(size_t{0}, size_t{kPieceSize - 1})] ^= 1;
  CHECK(!stock.take(0, wrong));
  CHECK(stock.take(0, piece(0)));
  CHECK(stock.take(2, piece(2)));
  stock.add(std::array{FetchedChunk{0, bytes_of(0)}, FetchedChunk{1, bytes_of(1)}});
  CHECK(stored == std::vector<uint32_t>{0, 1});
  const Stock::Tally tally = stock.wait({});
  CHECK((tally.from_peers == 100 && tally.from_origin == 100 && tally.pieces_wanted == 0));
}

TEST_CASE_METHOD(ThreePieces, "a full disk fails the download, and is not blamed on the peer") {
  stock.offer(shelf, std::vector(3, Holding::wanted), [](auto) { throw DiskFull("full"); });
  CHECK(stock.take(0, piece(0)));
  CHECK(!stock.holds(0));
  CHECK(error_of([&] { stock.wait(1h); }) == ErrorCode::disk);
}

TEST_CASE("processes share one monthly allowance, which a new month renews") {
  MemoryFileSystem fs;
  const Context context(fs);
  const UploadAllowance::Clock::time_point january = std::chrono::sys_days(std::chrono::year(2027) / 1 / 31);
  const auto drain = [](UploadAllowance& allowance, auto when) {
    uint64_t sent = 0;
    while (allowance.take(10, when)) sent += 10;
    return sent;
  };
  CHECK(UploadAllowance(context, 1600, "/state").take(10, january));
  UploadAllowance first(context, 1600, "/state");
  UploadAllowance second(context, 1600, "/state");
  CHECK(first.take(10, january));
  const uint64_t by_second = drain(second, january);
  CHECK(by_second + drain(first, january) == 1580);
  CHECK(drain(first, january + 23h) == 0);
  CHECK(drain(first, january + 24h) == 1600);
}

TEST_CASE("uploads that cannot be counted are not made") {
  MemoryFileSystem fs;
  const Context context(fs);
  fs.limit_free_space(0);
  CHECK(!UploadAllowance(context, kGiB, "/state").take(1, UploadAllowance::Clock::now()));
  CHECK(UploadAllowance(context, std::nullopt, "/state").take(1, UploadAllowance::Clock::now()));
}

}  // namespace
}  // namespace shoal::testing
