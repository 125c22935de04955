#include "tests/engine/sources/source_fixture.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;

// A node that holds every object back until `is_ready`, or until its client has left.
class NodeFixture : public SourceFixture {
 public:
  NodeFixture() { network.stall_timeout = 3s; }
  ~NodeFixture() { is_ready = true; }

  void play_node(const Call& call) {
    if (call.mentions("/filled")) return call.reply(200, {}, std::to_string(++questions));
    wait_for([&] { return is_ready || questions >= questions_until_ready; });
    call.serve();
  }

  static void wait_for(const std::function<bool()>& condition) {
    while (!condition()) std::this_thread::sleep_for(1ms);
  }

  std::atomic<int> questions{0};
  int questions_until_ready = 1'000'000;
  std::atomic<bool> is_ready{false};
};

TEST_CASE_METHOD(NodeFixture, "a client waits for a node that is filling", "[node]") {
  // They take longer than a node that is not filling gets.
  questions_until_ready = 8;
  const FaultServer origin(files);
  const FaultServer node(files, [&](const Call& call) { play_node(call); });
  network.node = node.url();
  open({origin.url()}).name_title("a b");
  const bool has_all = reads_all();
  is_ready = true;
  CHECK(has_all);
  CHECK(origin.count() == 0);
  CHECK(node.count("GET /titles/a%20b/") == node.count());
  CHECK(source->bytes_from_node() == kTotalSize);
  CHECK(source->bytes_received() == 0);
  CHECK(context.progress.done == kTotalSize);
}

TEST_CASE_METHOD(NodeFixture, "a node that only claims to be filling is left in the end", "[node]") {
  network.stall_timeout = 500ms;
  const FaultServer origin(files);
  const FaultServer node(
      files, [&](const Call& call) { call.mentions("/filled") ? play_node(call) : call.stall(); });
  network.node = node.url();
  open({origin.url()});
  CHECK(reads_all());
  CHECK_THAT(log, Contains("going on without the node"));
}

TEST_CASE_METHOD(NodeFixture, "a slow node keeps a client whose origin is no faster", "[node]") {
  network.stall_timeout = 1s;
  const FaultServer origin(files, [&](const Call& call) {
    is_ready = true;
    call.stall();
  });
  const FaultServer node(files, [&](const Call& call) {
    call.mentions("/filled") || is_ready ? play_node(call) : call.stall();
  });
  network.node = node.url();
  open({origin.url()});
  CHECK(reads_all());
  CHECK_THAT(log, !Contains("stalled"));
}

TEST_CASE_METHOD(NodeFixture, "a download goes back to a node that has come back", "[node]") {
  const FaultServer origin(files, [&](const Call& call) {
    is_ready = true;
    call.stall();
  });
  const FaultServer node(files, [&](const Call& call) { is_ready ? play_node(call) : call.reply(500); });
  network.node = node.url();
  open({origin.url()});
  CHECK(reads_all());
  CHECK_THAT(log, !Contains("stalled"));
  CHECK(context.progress.done == kTotalSize);
}

TEST_CASE_METHOD(NodeFixture, "the origin supplies only what the node cannot", "[node]") {
  const int status = GENERATE(404, 502);
  network.stall_timeout = 60s;
  const FaultServer origin(files);
  const FaultServer node(files, [&](const Call& call) {
    is_ready = true;
    call.mentions(path_of(0)) ? call.reply(status) : play_node(call);
  });
  network.node = node.url();
  open({origin.url()});
  CHECK(reads_all());
  CHECK(source->bytes_received() == kPartsInPack * kPartSize);
}

TEST_CASE_METHOD(NodeFixture, "a node that lies again after a complaint is not asked again", "[node]") {
  ServedFiles lies = files;
  for (auto& [path, bytes] : lies) bytes.assign(bytes.size(), 'x');
  const FaultServer origin(files);
  const FaultServer node(lies);
  network.node = node.url();
  open({origin.url()});
  CHECK(reads_all());
  const uint64_t wasted = source->bytes_from_node();
  CHECK(reads_all());
  CHECK(source->bytes_from_node() == wasted);
}

TEST_CASE_METHOD(NodeFixture, "with node and origin both gone, the error names the origin", "[node]") {
  network.stall_timeout = 300ms;
  const FaultServer origin(files, [](const Call& call) { call.reply(500); });
  const FaultServer node(files, [](const Call& call) { call.reply(500); });
  network.node = node.url();
  open({origin.url()});
  CHECK_THAT(message_of([&] { read_parts(); }), Contains(origin.url()));
  CHECK_THAT(message_of([&] { read_file(); }), Contains(origin.url()));
}

TEST_CASE_METHOD(NodeFixture, "a moot download leaves a node that is filling, and skips the origin",
                 "[node]") {
  const FaultServer origin(files);
  const FaultServer node(
      files, [&](const Call& call) { call.mentions("/filled") ? play_node(call) : call.stall(); });
  network.node = node.url();
  options.is_moot = [&] { return questions > 0; };
  open({origin.url()});
  CHECK(read_parts() == 0);
  CHECK(origin.count() == 0);
}

}  // namespace
}  // namespace shoal::testing
