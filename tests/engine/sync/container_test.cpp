// Updates that patch inside bundles and archives, and what a client does when it cannot or should not.
#include "protocol/container/recipe.h"
#include "protocol/layout.h"
#include "tests/protocol/container/sample_containers.h"
#include "tests/support/faults.h"
#include "tests/support/grouped_game.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using Catch::Contains;
using container::Trouble;

constexpr uint64_t kSmallUpdate = 5000;  // metadata included

// An insertion near the front moves all that follows, which changes every compressed byte.
std::string edited(std::string text, std::string_view insertion = "one more line") {
  return text.insert(std::min<size_t>(text.size(), 1000), insertion);
}

// A valid LZ4 block of literals alone, which liblz4 would never make of such text.
std::string literal_block(std::string_view plain) {
  const size_t rest = plain.size() - 15;
  return ("\xf0" + std::string(rest / 255, '\xff') + static_cast<char>(rest % 255)).append(plain);
}

struct Containers : Game {
  Containers() { player.options.preference = Preference::bytes; }

  // Installs the one and publishes the other.
  container::Troubles publish_pair(const Tree& first, const Tree& second) {
    studio.publish("1", first);
    player.install();
    return publish_next("2", second);
  }

  container::Troubles publish_next(const std::string& version, const Tree& tree) {
    newest = tree;
    return studio.publish(version, tree).update.value_or(UpdateCosts()).best.troubles;
  }

  void publish_archives() {
    publish_pair({{"data", file(make_zip({{"a", text}}))}},
                 {{"data", file(make_zip({{"a", edited(text)}}))}});
  }

  void change_rebuild(const std::function<void(PatchSegment&)>& change) {
    PatchHeader header = studio.newest_patch();
    const auto found =
        std::ranges::find_if(header.segments, [](const auto& one) { return one.rebuild.has_value(); });
    REQUIRE(found != header.segments.end());
    change(*found);
    studio.replace_newest_patch(header);
  }

  void change_recipe(const std::function<void(container::Recipe&)>& change) {
    change_rebuild([&](PatchSegment& segment) {
      const Part part = segment.data.at(0).part;
      const Bytes object = read_file(disk, object_file(part.object), kMiB).value_or(Bytes());
      container::Input input = input_of(as_text(object).substr(part.extent.offset, part.extent.size));
      container::Recipe recipe = container::decode_recipe(input);
      change(recipe);
      Bytes data = container::encode_recipe(recipe).value_or(Bytes());
      input.drain([&](ByteView more) { append(data, more); });
      const ObjectRef changed{sha256(data), static_cast<uint32_t>(data.size())};
      make_directories(disk, object_file(changed).parent_path());
      write_file(disk, object_file(changed), data);
      segment.data = {{{changed, {0, data.size()}}, changed.id}};
    });
  }

  uint64_t bytes_to_update() {
    const uint64_t bytes = player.update().bytes_from_origin;
    CHECK(difference(player.tree(), newest) == kNothing);
    return bytes;
  }

  const std::string text = prose(300'000, 1);
  Tree newest;
};

TEST_CASE_METHOD(Containers, "containers: a small edit is a small update, whatever the file is called") {
  const int kind = GENERATE(range(0, 6));
  const auto pack = [&](const std::string& plain) {
    if (kind < 3)
      return make_bundle(plain, kind == 0 ? lzma_style() : BundleStyle{.setting = kind == 1 ? kUnityLz4 : 0});
    return make_zip({{"a", plain}},
                    {.setting = kind == 3 ? kZlibDefault : 1 + 16 * 9, .is_zip64 = kind == 5});
  };
  if (kind == 0 && container::find_codec(CodecId::lzma) == nullptr) return;
  const Tree first{{"ui_3f9a.png", file(pack(text))}, {"maps_77c0", file(pack(prose(100'000, 2)))}};
  CHECK(publish_pair(first, {{"ui_d41d.png", file(pack(edited(text)))},
                             {"maps_0be1", file(pack(edited(prose(100'000, 2))))}})
            .empty());
  CHECK(bytes_to_update() < kSmallUpdate);
  player.go_offline();
  player.rollback();
  CHECK(difference(player.tree(), first) == kNothing);
}

TEST_CASE_METHOD(Containers, "containers: entries that did not change are not compressed again") {
  std::map<std::string, std::string> entries;
  for (uint64_t i = 0; i < 20; ++i) entries[fmt::format("entry{}", i)] = prose(20'000, i);
  const std::string first = make_zip(entries);
  entries["entry7"] = edited(entries["entry7"]);
  publish_pair({{"data", file(first)}}, {{"data", file(make_zip(entries, {.time = 1}))}});
  size_t deflated = 0;
  change_recipe([&](const container::Recipe& recipe) {
    for (const container::Step& step : recipe.steps)
      deflated += step.codec == CodecId::deflate ? step.plain_size : 0;
  });
  CHECK(deflated == entries["entry7"].size());
  CHECK(bytes_to_update() < kSmallUpdate);
}

TEST_CASE_METHOD(Containers,
                 "containers: any history of edits ends exact, for a player who skips releases too") {
  std::mt19937_64 random(GENERATE(range(0U, 4U)));
  std::map<std::string, std::string> entries;
  const auto build = [&] {
    std::string all;
    for (const auto& [name, plain] : entries) all += plain;
    return Tree{{"zip", file(make_zip(entries))},
                {"bundle", file(make_bundle(all, {.block_size = 16 * kKiB}))}};
  };
  for (int i = 0; i < 6; ++i) entries[std::to_string(i)] = prose(random() % 90'000, random());
  studio.publish("0", build());
  player.install();
  for (int version = 1; version <= 3; ++version) {
    for (int edit = 0; edit < 3; ++edit) {
      std::string& plain = entries[std::to_string(random() % 8)];
      const size_t at = random() % (plain.size() + 1);
      const size_t removed = random() % 3000;
      plain.replace(at, removed, prose(random() % 300, 1));
    }
    publish_next(std::to_string(version), build());
  }
  CHECK(bytes_to_update() < 4 * kSmallUpdate);
  CHECK_THAT(player.log, !Contains("left out"));
}

TEST_CASE_METHOD(Containers, "containers: a codec that gives other bytes is not tried again") {
  publish_archives();
  change_recipe([](container::Recipe& recipe) {
    for (container::Step& step : recipe.steps) step.setting = 1 + 16 * 8;
  });
  CHECK(bytes_to_update() > kSmallUpdate);
  CHECK_THAT(player.log, Contains("gives other bytes"));

  player.log.clear();
  const Item bundle = file(make_bundle(prose(300'000, 2)));
  publish_next("3", {{"data", file(make_zip({{"a", edited(text, "another")}}))}, {"bundle", bundle}});
  bytes_to_update();
  CHECK_THAT(player.log, Contains("patches=0") && !Contains("left out"));

  newest["bundle"] = file(make_bundle(edited(prose(300'000, 2))));
  publish_next("4", newest);
  CHECK(bytes_to_update() < kSmallUpdate);
}

TEST_CASE_METHOD(Containers,
                 "containers: a rebuild that cannot be used falls back to packs, and blames no codec") {
  publish_archives();
  SECTION("this build lacks its codec") {
    change_rebuild([](PatchSegment& segment) { segment.rebuild = container::Demands{.codecs = 1U << 20U}; });
  }
  SECTION("it needs more memory than the host allows") {
    player.context.memory = 100 * kMiB;
    change_rebuild([](PatchSegment& segment) {
      segment.rebuild = container::Demands{.inflated_size = kMiB, .memory = 90 * kMiB};
    });
  }
  SECTION("it takes more than it says") {
    const int understated = GENERATE(range(0, 4));
    change_rebuild([&](PatchSegment& segment) {
      container::Demands demands = segment.rebuild.value_or(container::Demands());
      if (understated == 0) demands.codecs.reset();
      if (understated == 1) --demands.inflated_size;
      if (understated == 2) --demands.memory;
      if (understated == 3) demands.milliseconds = 0;
      segment.rebuild = demands;
    });
  }
  SECTION("it is missing") {
    change_rebuild([&](PatchSegment& segment) { disk.remove(object_file(segment.data.at(0).part.object)); });
  }
  SECTION("the old bytes rotted") {
    const int64_t modified = disk.info(player.paths.game("data")).modified_ns;
    const auto old_file = disk.open(player.paths.game("data"), OpenMode::write, Permissions::plain);
    old_file->write(20'000, as_bytes("rot"));
    old_file->set_modified(modified);
  }
  SECTION("the disk has room for the file, but not for its inflated bytes") {
    player.options.dry_run = true;
    disk.limit_free_space(player.update().disk_needed - text.size() / 2);
    player.options.dry_run = false;
  }
  CHECK(bytes_to_update() > kSmallUpdate);
  CHECK_THAT(player.log, !Contains("gives other bytes"));
}

TEST_CASE_METHOD(Containers, "containers: a rebuild's data may come in several pieces") {
  publish_archives();
  change_rebuild([&](PatchSegment& segment) {
    const Part part = segment.data.at(0).part;
    const Bytes object = read_file(disk, object_file(part.object), kMiB).value_or(Bytes());
    segment.data.clear();
    for (const Extent extent :
         {Extent{part.extent.offset, 30}, {part.extent.offset + 30, part.extent.size - 30}})
      segment.data.push_back(
          {{part.object, extent}, sha256(ByteView(object).subspan(extent.offset, extent.size))});
  });
  CHECK(bytes_to_update() < kSmallUpdate);
}

TEST_CASE_METHOD(Containers,
                 "containers: the planner downloads where that is clearly sooner, or as it is told") {
  struct Case {
    Preference preference;
    uint32_t seconds;
    uint64_t rate;  // of the last download
    bool is_metered;
    uint64_t cap;
    bool rebuilds;
  };
  constexpr uint64_t kFast = 100'000'000;
  const Case given = GENERATE(
      Case{Preference::automatic, 60, kFast, false, 0, false},
      Case{Preference::automatic, 60, kFast, true, 0, true},
      Case{Preference::automatic, 60, 1000, false, 0, true},
      Case{Preference::automatic, 60, kFast, false, 1000, true},
      Case{Preference::automatic, 60, 0, false, 0, false}, Case{Preference::automatic, 3, 0, false, 0, true},
      Case{Preference::automatic, 1, kFast, false, 0, true},
      Case{Preference::bytes, 60, kFast, false, 0, true}, Case{Preference::time, 1, kFast, true, 0, false},
      Case{Preference::time, 1, 1000, false, 0, true});
  publish_archives();
  change_rebuild([&](PatchSegment& segment) {
    segment.rebuild = container::Demands{.inflated_size = kMiB, .milliseconds = given.seconds * 1000};
  });
  write_file(disk, player.paths.machine, as_bytes(std::to_string(given.rate)));
  player.options.preference = given.preference;
  player.options.metered = given.is_metered;
  player.options.network.bytes_per_second = given.cap;
  player.options.dry_run = true;
  CHECK((player.update().download_planned < kSmallUpdate) == given.rebuilds);
}

TEST_CASE_METHOD(Containers, "containers: a second of work is not spent on a sliver of a large update") {
  publish_pair({{"data", file(make_zip({{"a", text}}))}},
               {{"data", file(make_zip({{"a", edited(text)}}))}, {"video", file(noise(2 * kMiB, 1))}});
  change_rebuild([&](PatchSegment& segment) {
    segment.rebuild = container::Demands{.inflated_size = kMiB, .milliseconds = 1000};
  });
  write_file(disk, player.paths.machine, as_bytes("100000000"));
  player.options.preference = Preference::automatic;
  bytes_to_update();
  CHECK_THAT(player.log, Contains("rebuilds left out"));
}

TEST_CASE_METHOD(Containers,
                 "containers: an update that fails or is killed anywhere is finished by the next") {
  const std::string plain = text.substr(0, 30'000);
  publish_pair({{"data", file(make_zip({{"a", plain}}))}},
               {{"data", file(make_zip({{"a", edited(plain)}}))}});
  REQUIRE(studio.newest_patch().segments.at(0).rebuild);
  for_each_fault(
      GENERATE(Fault::full_once, Fault::kill), disk,
      [](MemoryFileSystem& faulty) { Player(faulty).update(); },
      [&](const Aftermath& aftermath) {
        INFO(aftermath.point);
        MemoryFileSystem after({}, aftermath.image);
        Player next(after);
        CHECK(next.update().bytes_from_origin < kSmallUpdate);
        CHECK(difference(next.tree(), newest) == kNothing);
      });
}

TEST_CASE_METHOD(Containers,
                 "containers: a cancelled rebuild resumes with no second download and no more room") {
  publish_pair({{"data", file(make_zip({{"a", text}}))}},
               {{"data", file(make_zip({{"a", edited(text, noise(4 * kSmallUpdate, 1))}}))}});
  player.options.dry_run = true;
  disk.limit_free_space(player.update().disk_needed + text.size() / 2);
  player.options.dry_run = false;
  disk.before_operation = [&](const Operation& operation) {
    if (operation.path.extension() == ".rebuilt") player.context.cancel_requested = true;
  };
  CHECK(error_of([&] { player.update(); }) == ErrorCode::cancelled);
  disk.before_operation = nullptr;
  player.context.cancel_requested = false;
  CHECK(bytes_to_update() < kSmallUpdate);
}

TEST_CASE_METHOD(Containers, "containers: a recipe with any field changed still ends in the published file") {
  using container::Recipe;
  const std::vector<std::function<void(Recipe&)>> changes{
      [](Recipe& recipe) { recipe.donors.clear(); },
      [](Recipe& recipe) { recipe.donors.back().stored.offset = kGiB; },
      [](Recipe& recipe) {
        for (auto& donor : recipe.donors) donor.codec = CodecId::lz4;
      },
      [](Recipe& recipe) { recipe.deltas.back().data_size = 0; },
      [](Recipe& recipe) {
        recipe.shared = {1, 2, 3};
      },
      [](Recipe& recipe) {
        for (auto& step : recipe.steps) step.setting = UINT64_MAX;
      },
      [](Recipe& recipe) {
        for (auto& step : recipe.steps) step.kept = {{0, 0}, {5, 0}, {9, kGiB}};
      },
      [](Recipe& recipe) {
        recipe.deltas.insert(recipe.deltas.end(), 1000, {0, 16 * kMiB});
        recipe.steps.push_back({CodecId::lzma, kUnityLzma, 16'000 * kMiB, {{0, 1}}});
      }};
  publish_archives();
  change_recipe(changes.at(GENERATE(range<size_t>(0, 8))));
  CHECK(bytes_to_update() > kSmallUpdate);
}

TEST_CASE_METHOD(Containers, "containers: hostile ones are plain bytes") {
  std::function<std::string(const std::string&)> pack;
  SECTION("a bomb") {
    pack = [](const std::string& plain) {
      return make_zip({{"a", plain.substr(990, 30) + std::string(8 * kMiB, '\0')}});
    };
  }
  SECTION("a false size") {
    pack = [size = GENERATE(1000U, kMiB, UINT32_MAX - 1)](const std::string& plain) {
      std::string zip = make_zip({{"a", plain}});
      return zip.replace(zip.rfind("PK\1\2") + 24, 4, little(size, 4));
    };
  }
  SECTION("an overlap") {
    pack = [](const std::string& plain) {
      std::string zip = make_zip({{"a", plain}, {"b", "text"}});
      return zip.replace(zip.rfind("PK\1\2") + 42, 4, little(0, 4));
    };
  }
  SECTION("a cut") {
    pack = [](const std::string& plain) { return make_bundle(plain).substr(0, 60'000); };
  }
  publish_pair({{"data", file(pack(text))}}, {{"data", file(pack(edited(text)))}});
  for (const PatchSegment& segment : studio.newest_patch().segments) CHECK(!segment.rebuild);
  bytes_to_update();
  CHECK(disk.bytes_written < 4 * kMiB);
}

TEST_CASE_METHOD(Containers, "containers: only the outermost one is opened") {
  const auto nested = [](std::string plain) {
    for (int depth = 0; depth < 20; ++depth) plain = make_zip({{"inner", plain}});
    return Tree{{"data", file(plain)}};
  };
  publish_pair(nested(text), nested(edited(text)));
  for (const PatchSegment& segment : studio.newest_patch().segments)
    CHECK(segment.rebuild.value_or(container::Demands()).inflated_size < text.size());
  bytes_to_update();
}

TEST_CASE_METHOD(Containers, "containers: a publish names the files that patch badly, and why") {
  const auto build = [&](uint64_t seed) {
    std::string peppered = text;
    for (size_t at = seed; at < text.size(); at += 20) peppered.replace(at, 2, noise(2, at));
    const std::string plain = seed == 0 ? text : edited(text.substr(0, 200'000) + peppered.substr(200'000));
    return Tree{{"good", file(make_zip({{"a", edited(prose(90'000, 7), std::to_string(seed))}}))},
                {"foreign", file(make_bundle(plain, {.encode = literal_block}))},
                {"method", file(make_zip({{"a", prose(90'000, seed + 10)}}, {.method = 12}))},
                {"cut", file(make_zip({{"a", prose(90'000, seed + 20)}}).substr(0, 15'000))},
                {"secret", file(noise(300'000, seed))},
                {fmt::format("new{}", seed), file(noise(300'000, seed + 10))}};
  };
  CHECK(publish_pair(build(0), build(1)) == container::Troubles{{"foreign", Trouble::foreign_lz4},
                                                                {"method", Trouble::unknown_method},
                                                                {"cut", Trouble::malformed},
                                                                {"secret", Trouble::scrambled}});
  bytes_to_update();
}

TEST_CASE_METHOD(Game, "containers: a bundle's engine version is checked against the requirements") {
  const auto publish_requiring = [&](const std::string& requirements) {
    studio.build.requirements = requirements;
    studio.publish("1", {{"ui", file(make_bundle("text", {.version = "2021.3.15f1"}))},
                         {"stripped", file(make_bundle("text", {.version = "0.0.0"}))}});
  };
  SECTION("they fit") {
    publish_requiring(GENERATE("", "app>=2", "app<2,unity=2021.3.*", "unity>=2021.3", "unity=2021.3.15f1"));
    CHECK_THAT(studio.log, !Contains("Unity"));
  }
  SECTION("no host could load it") {
    const std::string requirements = GENERATE("unity=2020.3.*", "app>1,unity<2021");
    CHECK_THAT(message_of([&] { publish_requiring(requirements); }),
               Contains("ui was built by Unity 2021.3.15f1"));
  }
  SECTION("some hosts could not") {
    publish_requiring("unity>=2019");
    CHECK_THAT(studio.log, Contains("add unity>=2021.3.15f1"));
  }
  SECTION("it is older than all hosts") {
    publish_requiring("unity>=6000");
    CHECK_THAT(studio.log, Contains("check that it loads"));
  }
}

TEST_CASE_METHOD(GroupedGame, "containers: a patch draws only on groups that the player must hold") {
  // Each new file is most like an old one of a group that this player lacks.
  const bool is_zipped = GENERATE(false, true);
  const auto pack = [&](const std::string& plain) {
    return file(is_zipped ? make_zip({{"a", plain}}) : plain);
  };
  const std::string plain = prose(300'000, 1);
  const std::string line = noise(500, 1);
  for (const char* path : {"code", "fr/voice"}) build[path] = pack(edited(plain, path));
  for (const char* path : {"de/voice", "hd/one"}) build[path] = pack(edited(plain, line + path));
  install({"fr"});
  for (const char* path : {"code", "de/voice", "fr/voice", "hd/one"}) {
    std::string changed = edited(plain, line + path);
    for (size_t at = 2000; at < changed.size(); at += 5000) changed.replace(at, 4, path, 4);
    build[path] = pack(changed);
  }
  build["fr/moved"] = file(flipped(build["menu"].content, {10, 30'000, 60'000, 90'000}));
  studio.publish("2", build);
  CHECK(player.update().bytes_from_origin < kMetadata / 2);
  CHECK(difference(player.tree(), part({"fr"})) == kNothing);
  CHECK_THAT(player.log, Contains("packs=0") && !Contains("left out"));
}

}  // namespace
}  // namespace shoal::testing
