#include "engine/origin/origin.h"

#include <future>

#include "tests/engine/sources/source_fixture.h"

namespace shoal::testing {
namespace {

using Catch::StartsWith;

TEST_CASE_METHOD(SourceFixture, "the origin serves a repository and nothing beside it", "[origin]") {
  add_pack(2, kMiB);
  const std::vector<std::string> others{"key.pem", "channels/.a.bin", "channels/stable.bin.new", "keys/a.bin",
                                        "objects/zz/" + path_of(0).substr(11)};
  for (const std::string& path : others) files[path] = "private";
  const Path folder = to_path(make_folder(files));
  if (context.fs.traits(folder).links) context.fs.make_link(folder / "channels/link.bin", "../key.pem");

  Context serving(context.fs);
  serving.log_sink = context.log_sink;
  std::promise<std::string> ready;
  std::jthread thread([&](const std::stop_token& token) {
    const std::stop_callback stop(token, [&] { serving.cancel_requested = true; });
    serve_repository(serving, folder, "127.0.0.1:0", nullptr,
                     [&](const std::string& url) { ready.set_value(url); });
  });
  const std::string url = ready.get_future().get();

  open({url});
  CHECK(read_file());
  CHECK(reads_all());
  CHECK_THAT(http_get(url, "/" + path_of(0)), Contains("immutable") && Contains("application/octet-stream"));
  CHECK_THAT(http_get(url, "/channels/stable.bin?token=1"), Contains("no-cache") && Contains("the channel"));
  for (const std::string& path : others) CHECK_THAT(http_get(url, "/" + path), StartsWith("HTTP/1.1 404"));
  for (const char* target : {"/", "/keys/9.bin", "/channels/link.bin", "/channels/../channels/stable.bin",
                             "/channels/%2e%2e/key.pem", "//channels/stable.bin"}) {
    CHECK_THAT(http_get(url, target), StartsWith("HTTP/1.1 404") && Contains("no-cache"));
  }
  thread.request_stop();
  thread.join();
  CHECK_THAT(log, Contains("path=/channels/stable.bin status=200") && !Contains("token"));
}

TEST_CASE_METHOD(SourceFixture, "the origin needs a folder and an address", "[origin]") {
  const Path folder = to_path(make_folder({}));
  CHECK(error_of([&] { serve_repository(context, folder / "absent", "127.0.0.1:0", nullptr, {}); }) ==
        ErrorCode::usage);
  CHECK(error_of([&] { serve_repository(context, folder, "nowhere", nullptr, {}); }) == ErrorCode::usage);
}

}  // namespace
}  // namespace shoal::testing
