// The binary formats: what is written is read back, and nothing else gets past a decoder.
#include <set>

#include "protocol/channel.h"
#include "protocol/costs.h"
#include "protocol/layout.h"
#include "protocol/limits.h"
#include "protocol/locations.h"
#include "protocol/patch_header.h"
#include "protocol/signed_document.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

Hash id_of(uint64_t number) {
  return sha256(as_bytes(std::to_string(number)));
}

std::vector<Chunk> chunks_numbered(std::initializer_list<uint64_t> numbers) {
  std::vector<Chunk> chunks;
  for (const uint64_t number : numbers) chunks.push_back({id_of(number), 100});
  return chunks;
}

PatchRef patch_between(uint64_t from, uint64_t to) {
  return {id_of(from), id_of(to), {id_of(50), 10}, 20, {id_of(51), 5}};
}

struct Samples {
  PrivateKey key = PrivateKey::generate();
  ObjectRef pack{id_of(40), 500};
  std::vector<Block> blocks{{{pack, {0, 200}}, 300}, {{pack, {200, 300}}, 300}};
  std::vector<Location> locations{{0, 0}, {0, 100}, {1, 200}};
  Manifest manifest{
      .entries = {{.path = "bin", .type = EntryType::directory},
                  {.path = "bin/game", .executable = true, .size = 200, .chunk_count = 2},
                  {.path = "options", .user = true, .size = 100, .first_chunk = 2, .chunk_count = 1},
                  {.path = "run", .type = EntryType::link, .first_chunk = 3, .link_target = "bin"}},
      .chunks = chunks_numbered({1, 2, 3})};
  Release release = sign_release(manifest, {"1.0", {{"notes", "first"}}}, "game", key);
  Layout layout{release.document, blocks, {id_of(41)}, {patch_between(1, 2)}};
  PatchHeader patch{.entry_list_delta = {1, 2},
                    .entry_list_size = 9,
                    .new_chunk_sizes = {100, 50},
                    .runs = {{0, 1}, {3, 2}},
                    .codec_data = {{3}},
                    .segments = {{{{{pack, {0, 9}}, id_of(42)}}, {0, 1}, id_of(43), {{0, 1}, {2, 1}}},
                                 {.data = {{{pack, {9, 9}}, id_of(44)}, {{pack, {18, 2}}, id_of(46)}},
                                  .output = {1, 1},
                                  .output_id = id_of(45),
                                  .rebuild = container::Demands{6, 7, 8, 9}}}};
  Offer offer{"1.0", release.id, pack};
};

std::set<Hash> pages_of(ByteView stream) {
  std::set<Hash> pages;
  PageTree(stream).for_each_page([&](const Hash& id, ByteView bytes) {
    REQUIRE(sha256(bytes) == id);
    pages.insert(id);
  });
  return pages;
}

// Returns how many of the mutants were refused. Any other exception, or a crash, fails the test.
size_t refused_mutants(const Bytes& valid, const std::function<void(ByteView)>& decode) {
  decode(valid);
  std::mt19937_64 random(valid.size());
  size_t refused = 0;
  for (int round = 0; round < 1500; ++round) {
    Bytes mutant = valid;
    for (uint64_t edits = 1 + random() % 3; edits > 0 && !mutant.empty(); --edits) {
      const auto at = mutant.begin() + static_cast<ptrdiff_t>(random() % mutant.size());
      const uint64_t kind = random() % 8;
      if (kind == 0) mutant.erase(at, mutant.end());
      if (kind == 1) mutant.insert(at, 1 + random() % 9, 0xff);
      if (kind > 1) *at = static_cast<uint8_t>(kind == 2 ? 0 : random());
    }
    const auto error = error_of([&] { decode(mutant); });
    if (error && error != ErrorCode::damaged && error != ErrorCode::untrusted)
      FAIL(message_of([&] { decode(mutant); }));
    refused += error ? 1 : 0;
  }
  return refused;
}

TEST_CASE("a block is compressed only if that makes it smaller") {
  BlockEncoder encoder;
  BlockDecoder decoder;
  const Bytes zeros(5000);
  const Bytes stored = to_bytes(encoder.encode(zeros, Effort::fast));
  CHECK(stored.size() < 100);
  CHECK(to_bytes(decoder.decode(stored, zeros.size())) == zeros);
  for (const size_t wrong_size : {4999U, 5001U})
    CHECK(error_of([&] { decoder.decode(stored, wrong_size); }) == ErrorCode::damaged);
  const Bytes dense = random_bytes(5000, 1);
  CHECK(to_bytes(encoder.encode(dense, Effort::max)) == dense);
}

TEST_CASE("similar streams share all but a few pages at each level of their trees") {
  Bytes stream = random_bytes(8 * kMiB, 2);
  const PageRoot root = PageTree(stream).root();
  CHECK(root.depth == 3);
  const std::set<Hash> before = pages_of(stream);
  stream.insert(stream.begin() + 3'000'000, 7, 'x');
  CHECK(PageTree(stream).root() != root);
  const auto changed =
      std::ranges::count_if(pages_of(stream), [&](const Hash& id) { return !before.contains(id); });
  CHECK(changed >= 3);
  CHECK(changed <= 8);
  CHECK(PageTree({}).root() == PageRoot{{sha256({}), 0}, 1});
}

TEST_CASE_METHOD(Samples, "a release takes only the lists that were signed") {
  CHECK(sign_release(manifest, {"1.0", {{"notes", "first"}}}, "game", PrivateKey::generate()).id ==
        release.id);
  CHECK(error_of([&] { open_release(release.document, id_of(0)); }) == ErrorCode::damaged);
  Release opened = open_release(release.document, release.id);
  CHECK(opened.header.meta == release.header.meta);

  manifest.entries[1].executable = false;
  CHECK(error_of([&] { adopt_entries(opened, encode_entries(manifest.entries)); }) == ErrorCode::damaged);
  adopt_entries(opened, release.manifest.entry_list);
  CHECK(encode_entries(opened.manifest.entries) == release.manifest.entry_list);
  CHECK(error_of([&] { adopt_chunks(opened, chunks_numbered({1, 3, 2})); }) == ErrorCode::damaged);
  adopt_chunks(opened, manifest.chunks);
  CHECK(opened.manifest.entry_of(2) == 2);
  CHECK(opened.manifest.chunk_offsets() == std::vector<uint64_t>{0, 100, 200, 300});

  manifest.chunks[0].size = 99;
  CHECK(error_of([&] { manifest.check_chunks(); }) == ErrorCode::damaged);
}

TEST_CASE_METHOD(Samples, "layouts, patch headers, histories and costs are read as they were written") {
  const Layout read_layout = decode_layout(encode_layout(layout));
  CHECK(read_layout.metadata.at(1).stored.extent == Extent{200, 300});
  CHECK(encode_layout(read_layout) == encode_layout(layout));

  const PatchHeader read_patch = decode_patch_header(encode_patch_header(patch), 3);
  CHECK(read_patch.segments.at(0).sources.at(1).first == 2);
  CHECK(read_patch.segments.at(1).output.first == 1);
  CHECK(read_patch.segments.at(1).data.size() == 2);
  CHECK(encode_patch_header(read_patch) == encode_patch_header(patch));

  const HistoryPage history = decode_history(encode_history({{offer}, pack}));
  CHECK(history.offers == std::vector{offer});
  CHECK(history.older == pack);

  const Costs costs = decode_costs(encode_costs({9, {{"cheap", 1}, {"dear", 8}}}));
  CHECK(costs.total == 9);
  CHECK(costs.dearest(1).at(0).first == "dear");
}

TEST_CASE("location pages are read one by one, and cost a few bytes for each block") {
  constexpr uint32_t kChunksPerBlock = 30;
  const std::vector<Chunk> chunks(kChunksPerLocationPage + 100, {id_of(1), 100});
  std::vector<Block> blocks;
  std::vector<Location> written;
  for (uint32_t i = 0; i < chunks.size(); ++i) {
    if (i % kChunksPerBlock == 0) blocks.push_back({{{id_of(i / 9000), kMiB}, {i * 10, 300}}, 3000});
    written.push_back({i / kChunksPerBlock, i % kChunksPerBlock * 100});
  }
  REQUIRE(location_page_count(chunks.size()) == 2);
  BlockTable table;
  std::vector<Location> read(chunks.size());
  for (const size_t page : {1U, 0U}) {
    const Bytes bytes = encode_location_page(page, chunks, blocks, written);
    CHECK(bytes.size() < blocks.size() * 16);
    decode_location_page(bytes, page, chunks, table, read);
  }
  CHECK(table.size() == blocks.size());
  CHECK(std::ranges::equal(read, written, [&](const Location& a, const Location& b) {
    const Part& part = blocks[b.block].stored;
    return a.offset == b.offset && table[a.block].stored.object == part.object &&
           table[a.block].stored.extent == part.extent;
  }));
}

TEST_CASE("a chain of patches is the shortest, and a loop ends") {
  const Layout layout{.patches = {patch_between(3, 4), patch_between(2, 3), patch_between(1, 2),
                                  patch_between(3, 1), patch_between(4, 3), patch_between(8, 9)}};
  const auto chain = find_patch_chain(layout, id_of(1), id_of(4));
  REQUIRE(chain.size() == 3);
  CHECK(chain.front().from_release == id_of(1));
  CHECK(find_patch_chain(layout, id_of(3), id_of(4)).size() == 1);
  CHECK(find_patch_chain(layout, id_of(4), id_of(4)).empty());
  CHECK(find_patch_chain(layout, id_of(8), id_of(4)).empty());
}

TEST_CASE("the difference of two manifests names each new chunk once") {
  const Manifest from{.chunks = chunks_numbered({1, 2, 3})};
  const Manifest to{.chunks = chunks_numbered({7, 2, 3, 7, 8, 1})};
  const ManifestDifference difference = compare_manifests(from, to);
  CHECK(difference.new_chunks == std::vector<uint32_t>{0, 4});
  const std::vector<Chunk> pool = chunks_numbered({1, 2, 3, 7, 8});
  std::vector<Chunk> rebuilt;
  for (const ChunkRun& run : difference.runs)
    rebuilt.insert(rebuilt.end(), pool.begin() + run.first, pool.begin() + run.end());
  CHECK(rebuilt == to.chunks);
}

TEST_CASE_METHOD(Samples, "sizes and counts past the limits are refused") {
  const auto refuses = [](auto decode) { return error_of(decode) == ErrorCode::damaged; };
  for (const Entry& entry : {Entry{.path = "a", .size = limits::kChunkSize + 1, .chunk_count = 1},
                             Entry{.path = "a", .size = 1024 * kGiB, .chunk_count = limits::kChunks + 1},
                             Entry{.path = "a", .type = EntryType::link}}) {
    CHECK(refuses([&] { decode_entries(encode_entries({&entry, 1})); }));
  }
  CHECK(refuses([&] { decode_history(encode_history({std::vector(HistoryPage::kCapacity + 1, offer)})); }));
  CHECK(refuses([&] { decode_history(encode_history({{offer}, {{pack.id, limits::kObjectSize + 1}}})); }));
  CHECK(refuses([&] {
    SignedDocument::parse(
        SignedDocument::sign({DocumentType::release, "game"}, Bytes(limits::kSignedDocumentSize), {}));
  }));
  CHECK(refuses([&] { check_block({{pack, {0, 200}}, limits::kBlockSize + 1}); }));
  CHECK(refuses([&] { check_block({{pack, {400, 200}}, 200}); }));
  layout.patches.resize(limits::kPatchHops + 1, layout.patches.front());
  CHECK(refuses([&] { decode_layout(encode_layout(layout)); }));
  CHECK(refuses([&] { decode_patch_header(encode_patch_header(patch), 2); }));
  patch.new_chunk_sizes[0] = limits::kChunkSize + 1;
  CHECK(refuses([&] { decode_patch_header(encode_patch_header(patch), 3); }));
}

TEST_CASE_METHOD(Samples, "mutated bytes are refused or decoded, and never crash a decoder") {
  const Bytes channel = sign_channel({{1, 1}, {offer}, {"https://example.com"}, pack}, "stable", "game", key);
  const auto payload_of = [](const Bytes& file) {
    return to_bytes(SignedDocument::parse(file).unverified_payload());
  };
  const auto signed_release = [](ByteView payload) {
    open_release(SignedDocument::sign({DocumentType::release, "game"}, payload, {}), sha256(payload));
  };
  const auto location_page = [&](ByteView bytes) {
    BlockTable table;
    std::vector<Location> read(manifest.chunks.size());
    decode_location_page(bytes, 0, manifest.chunks, table, read);
  };
  const std::vector<std::pair<Bytes, std::function<void(ByteView)>>> formats{
      {channel, SignedDocument::parse},
      {payload_of(channel), decode_channel},
      {payload_of(release.document), signed_release},
      {encode_key_set({"game", 1, {key.public_key()}}),
       [](ByteView bytes) { decode_key_set(bytes, "game"); }},
      {encode_history({{offer}, pack}), decode_history},
      {release.manifest.entry_list, decode_entries},
      {encode_layout(layout), decode_layout},
      {encode_location_page(0, manifest.chunks, blocks, locations), location_page},
      {encode_patch_header(patch), [](ByteView bytes) { decode_patch_header(bytes, 3); }},
      {encode_costs({9, {{"a", 1}, {"b", 8}}}), decode_costs},
      {to_bytes(BlockEncoder().encode(Bytes(5000, 'x'), Effort::fast)),
       [](ByteView bytes) { BlockDecoder().decode(bytes, 5000); }},
  };
  for (const auto& [valid, decode] : formats) CHECK(refused_mutants(valid, decode) > 100);
}

}  // namespace
}  // namespace shoal::testing
