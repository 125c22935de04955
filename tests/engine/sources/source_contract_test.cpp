// What every kind of source promises.
#include <numeric>

#include "tests/engine/sources/source_fixture.h"

namespace shoal::testing {
namespace {

TEST_CASE_METHOD(SourceFixture, "every kind of source keeps the contract", "[sources]") {
  const std::string kind = GENERATE("folder", "http", "empty folder, then http", "empty http, then folder");
  CAPTURE(kind);
  const ServedFiles nothing;
  ServedFiles served = files;
  const FaultServer server(served);
  const FaultServer empty_server(nothing);
  const auto start = [&] {
    if (kind == "folder") open({make_folder(served)});
    if (kind == "http") open({server.url()});
    if (kind == "empty folder, then http") open({make_folder(nothing), server.url()});
    if (kind == "empty http, then folder") open({empty_server.url(), make_folder(served)});
  };

  SECTION("parts in any order are each accepted once, and counted") {
    std::shuffle(parts.begin(), parts.end(), std::mt19937(1));
    options.max_workers = GENERATE(1U, 8U);
    start();
    CHECK(reads_all());
    CHECK(context.progress.done == kTotalSize);
    CHECK(source->bytes_received() == kTotalSize);
  }
  SECTION("a file is read, or is missing") {
    start();
    CHECK(read_file());
    CHECK_FALSE(read_file("keys/2.bin"));
    CHECK_FALSE(read_file("keys/2.bin", Presence::likely_absent));
  }
  SECTION("a file over the limit is not shown to the caller") {
    served[kChannel] = files[kChannel] = std::string(kMiB + 1, 'x');
    start();
    CHECK_THAT(message_of([&] { read_file(); }), Contains("larger than"));
  }
  SECTION("bytes that stay wrong end as unavailable or untrusted, and are logged") {
    served[kChannel] = "another";
    served[path_of(0)][5] ^= 1;
    refusal = GENERATE(ErrorCode::damaged, ErrorCode::untrusted);
    const ErrorCode expected = refusal == ErrorCode::damaged ? ErrorCode::unavailable : refusal;
    start();
    CHECK(error_of([&] { read_file(); }) == expected);
    CHECK_FALSE(read_file(kChannel, Presence::likely_absent));
    CHECK(error_of([&] { read_parts(); }) == expected);
    CHECK_THAT(log, Contains("refused url=") && Contains(path_of(0) + " reason=these are not the bytes"));
  }
  SECTION("a missing object is named") {
    served.erase(path_of(0));
    start();
    CHECK_THAT(message_of([&] { read_parts(); }), Contains(path_of(0)));
  }
  SECTION("unusable parts are reported on the calling thread, and the others go on") {
    served[path_of(0)][5] ^= 1;
    served[path_of(8)].resize(7 * kPartSize + 10);
    served.erase(path_of(16));
    std::vector<size_t> unusable;
    options.on_unusable = [&, caller = std::this_thread::get_id()](size_t index) {
      if (std::this_thread::get_id() == caller) unusable.push_back(index);
    };
    start();
    CHECK(read_parts() == 14);
    CHECK_THAT(unusable, Catch::UnorderedEquals<size_t>({0, 15, 16, 17, 18, 19, 20, 21, 22, 23}));
    CHECK(context.progress.done == 14 * kPartSize);
  }
  SECTION("any other exception passes through") {
    start();
    const auto full = [](auto...) { fail(ErrorCode::disk, "full"); };
    CHECK(error_of([&] { source->read_parts(parts, full, {}); }) == ErrorCode::disk);
    CHECK(error_of([&] { source->read_file(kChannel, 99, Presence::required, full); }) == ErrorCode::disk);
    CHECK(reads_all());
  }
  SECTION("a cancel ends the call") {
    start();
    const auto cancel = [&](auto...) { context.cancel_requested = true; };
    CHECK(error_of([&] { source->read_parts(parts, cancel, {}); }) == ErrorCode::cancelled);
  }
  SECTION("mirrors that are added supply what is lacking; folders and duplicates are ignored") {
    served.erase(path_of(0));
    const FaultServer mirror(files);
    start();
    source->add_mirrors(std::vector{make_folder(files)});
    CHECK(error_of([&] { read_parts(); }) == ErrorCode::unavailable);
    source->add_mirrors(std::vector{mirror.url(), mirror.url() + "/"});
    CHECK(reads_all());
    CHECK_FALSE(read_file("keys/2.bin"));
    CHECK(mirror.count("keys/2.bin") == 1);
  }
}

TEST_CASE_METHOD(SourceFixture, "with one thread a folder is read in order by the caller", "[sources]") {
  context.threads = 1;
  std::vector<size_t> order;
  const auto note = [&, caller = std::this_thread::get_id()](size_t index, ByteView, unsigned) {
    if (std::this_thread::get_id() == caller) order.push_back(index);
  };
  open({make_folder(files)}).read_parts(parts, note, {});
  std::vector<size_t> expected(parts.size());
  std::iota(expected.begin(), expected.end(), size_t{0});
  CHECK(order == expected);
}

TEST_CASE_METHOD(SourceFixture, "a missing folder is unavailable", "[sources]") {
  open({make_folder({}) + "/absent"});
  CHECK(error_of([&] { read_parts(); }) == ErrorCode::unavailable);
  CHECK_THAT(message_of([&] { read_file(); }), Contains("no repository folder"));
}

TEST_CASE_METHOD(SourceFixture, "malformed locations and headers are usage errors", "[sources]") {
  for (const char* location :
       {"", "ftp://127.0.0.1/x", "http://", "http://a b/", "http://[::1", "http://h:99999"}) {
    CHECK(error_of([&] { open({location}); }) == ErrorCode::usage);
  }
  for (const char* header : {"no colon", ": nameless", "A: b\r\nC: d", "A b: c"}) {
    network.headers = {header};
    CHECK(error_of([&] { open({"http://127.0.0.1"}); }) == ErrorCode::usage);
  }
}

TEST_CASE("a location is shown without its secrets", "[sources]") {
  CHECK(redacted("https://me:p@ss@cdn.example:8/game?token=1#top") == "https://cdn.example:8/game");
  CHECK(redacted("folder/what?#") == "folder/what?#");
  CHECK_FALSE(is_url("C://games"));
}

}  // namespace
}  // namespace shoal::testing
