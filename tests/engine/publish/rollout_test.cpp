// A studio's commands, and what each device of a fleet then chooses.
#include <algorithm>
#include <set>

#include "protocol/choice.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/studio.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

constexpr size_t kDevices = 2000;
using Devices = std::set<size_t>;
using Versions = std::vector<std::string>;

size_t count_shared(const Devices& first, const Devices& second) {
  return static_cast<size_t>(std::ranges::count_if(first, [&](size_t i) { return second.contains(i); }));
}

// Every device starts on version 1.
struct Fleet {
  Fleet() {
    for (size_t i = 0; i < kDevices; ++i) devices.push_back({.id = fmt::format("device-{}", i)});
    publish("1");
    update();
  }

  void ask_for(std::string_view percent, const std::string& replaces) {
    studio.request.rollout = {percent.empty() ? std::nullopt : std::optional(parse_share(percent)), replaces};
  }

  void publish(const std::string& version, std::string_view percent = "", const std::string& replaces = "") {
    ask_for(percent, replaces);
    studio.publish(version, {{"a", file(version)}});
  }

  void promote(const std::string& version, std::string_view percent = "", const std::string& replaces = "") {
    ask_for(percent, replaces);
    studio.request.version = version;
    shoal::promote(studio.context, studio.request, "");
  }

  void withdraw(const std::string& version) {
    change_channel(studio.context, kRepository, "stable", {.withdraws = version}, studio_key());
  }

  Channel channel() { return list_channels(studio.context, kRepository).at(0).channel; }

  Versions offered() {
    Versions versions;
    for (const Offer& offer : channel().offers) versions.push_back(offer.version);
    return versions;
  }

  void update() {
    const Channel now = channel();
    for (Device& device : devices) {
      const std::optional<Offer> offer = choose_offer(now, device).offer;
      if (offer && device.installed && device.installed->release != offer->release)
        device.had = {device.installed->release};
      device.installed = offer;
    }
  }

  // After all have updated.
  Devices on(const std::string& version) {
    update();
    Devices found;
    for (size_t i = 0; i < kDevices; ++i) {
      if (devices[i].installed.value_or(Offer()).version == version) found.insert(i);
    }
    return found;
  }

  MemoryFileSystem disk;
  Studio studio{disk};
  std::vector<Device> devices;
};

TEST_CASE_METHOD(Fleet, "rollout: a version below the minimum cannot be promoted to any share") {
  studio.request.min_version = "2";
  publish("2");
  studio.request.min_version.reset();
  const std::string share = GENERATE("", "10");
  CHECK_THAT(message_of([&] { promote("1", share); }), Catch::Contains("forbid version 1"));
  CHECK(offered() == Versions{"2"});
}

TEST_CASE_METHOD(Fleet, "rollout: a share reaches about that many devices, and widening drops none") {
  publish("2", "1");
  const Devices first = on("2");
  CHECK((first.size() >= 8 && first.size() <= 35));

  // Even those that have not updated yet keep their turn.
  for (Device& device : devices) device.installed.reset();
  promote("2", "10");
  const Devices second = on("2");
  CHECK((second.size() >= 150 && second.size() <= 250));
  CHECK(std::ranges::includes(second, first));
  CHECK(on("1").size() == kDevices - second.size());

  promote("2", "100");
  CHECK(on("2").size() == kDevices);
  CHECK(offered() == Versions{"2"});
}

TEST_CASE_METHOD(Fleet, "rollout: each release starts with other devices") {
  publish("2", "10");
  const Devices first = on("2");
  promote("2");
  publish("3", "10");
  CHECK(count_shared(first, on("3")) < first.size() / 4);
}

TEST_CASE_METHOD(Fleet, "rollout: a halt leaves updated devices alone, and reaches no others") {
  const std::string share = GENERATE("50", "100");
  publish("2", share);
  const std::vector<Device> before = devices;
  const Devices due = on("2");
  std::copy(before.begin() + kDevices / 2, before.end(), devices.begin() + kDevices / 2);
  const Devices updated(due.begin(), due.lower_bound(kDevices / 2));

  promote("2", "0");
  CHECK(on("2") == updated);
  CHECK(on("1").size() == kDevices - updated.size());
  promote("2", share);
  CHECK(on("2") == due);
}

TEST_CASE_METHOD(Fleet, "rollout: halting what is no longer on offer does not bring it back") {
  publish("2");
  publish("3", "10");
  withdraw("3");
  for (const char* version : {"1", "3"}) CHECK(error_of([&] { promote(version, "0"); }) == ErrorCode::usage);
  CHECK(offered() == Versions{"2"});
  publish("4", "0");
  CHECK(offered() == Versions{"4", "2"});
}

TEST_CASE_METHOD(Fleet, "rollout: a withdrawal moves only that version's devices") {
  publish("2", "50");
  publish("3", "10");
  const Devices on_2 = on("2");
  const Devices on_3 = on("3");
  SECTION("of the older rollout") {
    withdraw("2");
    CHECK(on("3") == on_3);
    CHECK(on("1").size() == kDevices - on_3.size());
  }
  SECTION("of the newer") {
    const Devices on_1 = on("1");
    withdraw("3");
    CHECK(on("3").empty());
    CHECK(std::ranges::includes(on("2"), on_2));
    CHECK(std::ranges::includes(on("1"), on_1));
  }
}

TEST_CASE_METHOD(Fleet, "rollout: a withdrawal that leaves nothing, or names nothing, is refused") {
  CHECK(error_of([&] { withdraw("1"); }) == ErrorCode::usage);
  CHECK(error_of([&] { withdraw("9"); }) == ErrorCode::no_release);
  CHECK(offered() == Versions{"1"});
}

TEST_CASE_METHOD(Fleet, "rollout: a hotfix reaches exactly the faulty version's devices first") {
  const bool updates_between = GENERATE(false, true);
  publish("2", "10");
  const Devices hit = on("2");
  SECTION("while that is rolling out") {}
  SECTION("after a halt") {
    promote("2", "0");
  }
  SECTION("after a withdrawal") {
    withdraw("2");
  }
  SECTION("after a rollback") {
    promote("1");
  }
  if (updates_between) update();
  publish("2.1", "", "2");
  CHECK(on("2.1") == hit);

  publish("2.2", "", "2.1");
  CHECK(on("2.2") == hit);
  promote("2.2", "50");
  CHECK(std::ranges::includes(on("2.2"), hit));
  CHECK(on("2.2").size() > kDevices / 3);
  promote("2.2");
  CHECK(on("2.2").size() == kDevices);
}

TEST_CASE_METHOD(Fleet, "rollout: a hotfix leaves the devices of a later version alone") {
  publish("2", "10");
  const Devices ahead = on("2");
  publish("1.1", "", "1");
  publish("1.2", "", "1.1");
  CHECK(on("2") == ahead);
  CHECK(on("1.2").size() == kDevices - ahead.size());

  promote("2");
  CHECK(on("2").size() == kDevices);
  withdraw("2");
  CHECK(on("1.2").size() == kDevices);
}

TEST_CASE_METHOD(Fleet, "rollout: a hotfix that no device would get is refused") {
  publish("2");
  CHECK(error_of([&] { publish("1.1", "", "1"); }) == ErrorCode::usage);
  CHECK(error_of([&] { publish("3", "", "9"); }) == ErrorCode::no_release);
  CHECK(error_of([&] { promote("2", "", "2"); }) == ErrorCode::usage);
  CHECK(offered() == Versions{"2"});
}

TEST_CASE_METHOD(Fleet, "rollout: a hotfix for older hosts leaves newer ones alone") {
  studio.build.requirements = "app>=2";
  publish("2");
  for (size_t i = 0; i < kDevices; ++i) devices[i].host = {{"app", i < 100 ? "1" : "2"}};
  studio.build.requirements.clear();
  publish("1.1", "", "1");
  CHECK(on("1.1").size() == 100);
  CHECK(on("2").size() == kDevices - 100);
}

TEST_CASE_METHOD(Fleet, "rollout: promoting an older version takes every device back, for good") {
  publish("2");
  publish("3");
  publish("4", "10");
  update();
  promote("2");
  CHECK(on("2").size() == kDevices);
  withdraw("2");
  CHECK(on("1").size() == kDevices);
}

TEST_CASE_METHOD(Fleet, "rollout: widening an earlier one does not overtake a later one") {
  publish("2", "10");
  publish("3", "10");
  const Devices ahead = on("3");
  promote("2", "100");
  CHECK(on("3") == ahead);
  CHECK(on("2").size() == kDevices - ahead.size());
}

TEST_CASE_METHOD(Fleet, "rollout: publishing a version again leaves its share as it is") {
  publish("2", "1");
  promote("2", "10");
  const Channel before = channel();
  publish("2", "1");
  promote("2", "10");
  CHECK(channel() == before);
}

TEST_CASE("rollout: shares are read as people type them") {
  CHECK(parse_share("0") == 0);
  CHECK(parse_share("0.01") == 1);
  CHECK(parse_share("12.5 %") == 1250);
  CHECK(parse_share("100%") == kEveryone);
  for (const char* typed : {"", "%", "-1", "101", "0.001", "1,5", "nan", "ten", "1e999"}) {
    CAPTURE(typed);
    CHECK(error_of([&] { parse_share(typed); }) == ErrorCode::usage);
  }
}

}  // namespace
}  // namespace shoal::testing
