// Every change to an install, with every fault at every operation.
#include "store/commit.h"
#include "tests/support/faults.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

Tree first_release() {
  return {{"bin/game", program(noise(3000, 1))},
          {"data/level", file(noise(2000, 2))},
          {"file_to_folder", file("was a file")},
          {"file_to_link", file("was a file too")},
          {"folder_to_file/a", file("was in a folder")},
          {"folder_to_link/a", file("was in a folder too")},
          {"gone/inner/a", file("removed")},
          {"link_to_file", link_to("modded")},
          {"link_to_folder", link_to("data")},
          {"modded", file("as published")},
          {"options.ini", file("defaults")},
          {"retargeted", link_to("bin")},
          {"script", file("gains a mode")}};
}

Tree second_release() {
  return {{"bin/game", program(flipped(noise(3000, 1), {1500}))},
          {"data/renamed", file(noise(2000, 2))},
          {"empty", file("")},
          {"file_to_folder/a", file("now in a folder")},
          {"file_to_link", link_to("modded")},
          {"folder_to_file", file("now a file")},
          {"folder_to_link", link_to("data")},
          {"link_to_file", file("now a file too")},
          {"link_to_folder/level", file("not through the link")},
          {"modded", file("as published")},
          {"new/deep/a", file("added")},
          {"options.ini", file("new defaults")},
          {"retargeted", link_to("data")},
          {"script", program("gains a mode")}};
}

// What a change must achieve. An empty version stands for no install.
class Change : public Game {
 public:
  using Game::Game;

  // The player's items: those that must stay where they are, and those that are in the change's way.
  void add_players(const Tree& staying, const Tree& in_the_way) {
    for (const Tree* items : {&staying, &in_the_way}) {
      player.write(*items);
      players_items_.insert(items->begin(), items->end());
    }
    staying_.insert(staying.begin(), staying.end());
  }

  void expect_rollback_to(const Tree& release) { rolled_back_ = overlaid(release, staying_); }

  void survives_every_fault(const std::function<void(Player&)>& action, const std::string& version,
                            const Tree& release) {
    disk.image().sync_all();
    action_ = action;
    old_ = {player.leased_version(), player.tree()};
    new_ = {version, overlaid(release, staying_)};
    for (const Fault fault : kAllFaults) {
      const size_t points = for_each_fault(
          fault, disk, [&](FileSystem& fs) { run(fs); },
          [&](const Aftermath& aftermath) {
            INFO(aftermath.point);
            check_report(fault, aftermath);
            if (!checked_.insert(aftermath.image.history()).second) return;
            check_launch(aftermath.image);
            check_retry(aftermath.image);
            if (fault != Fault::torn_power_cut) check_crashes_in_recovery(aftermath.image);
          });
      CHECK(points > 10);
    }
  }

 private:
  struct Outcome {
    std::string version;
    Tree tree;
  };

  void run(FileSystem& fs) const {
    Player actor(fs);
    actor.options = player.options;
    action_(actor);
  }

  // Returns whether a game that starts now, with no network and no free space, gets the new release.
  bool require_old_or_new(MemoryFileSystem& fs) const {
    Player launcher(fs);
    launcher.go_offline();
    fs.limit_free_space(0);
    const std::string version = launcher.leased_version();
    fs.lift_space_limit();
    const Outcome& expected = version == new_.version ? new_ : old_;
    REQUIRE(version == expected.version);
    REQUIRE(difference(launcher.tree(), expected.tree) == kNothing);
    REQUIRE(launcher.lost(players_items_) == kNothing);
    return version == new_.version;
  }

  void require_offline_rollback(MemoryFileSystem& fs) const {
    if (!rolled_back_) return;
    INFO("after a rollback");
    Player actor(fs);
    actor.options = player.options;
    REQUIRE(actor.rollback().version == old_.version);
    REQUIRE(difference(actor.tree(), *rolled_back_) == kNothing);
    REQUIRE(actor.lost(players_items_) == kNothing);
  }

  void require_durably_new(const DiskImage& image) {
    INFO("after a success and a power cut");
    MemoryFileSystem fs(disk.traits(), image);
    fs.image().cut_power();
    if (!durable_.insert(fs.image().history()).second) return;
    REQUIRE(require_old_or_new(fs));
    require_offline_rollback(fs);
  }

  void check_report(Fault fault, const Aftermath& aftermath) {
    if (aftermath.succeeded) require_durably_new(aftermath.image);
    if (!aftermath.error) return;
    INFO(aftermath.error->what());
    // The repository is on the same disk, and a source that cannot be read is unavailable.
    if (fault == Fault::error && aftermath.error->code() == ErrorCode::unavailable) return;
    REQUIRE(aftermath.error->code() == ErrorCode::disk);
    if (fault == Fault::fills)
      REQUIRE_THAT(aftermath.error->what(), Catch::Contains("bytes needed") && Catch::Contains("bytes free"));
  }

  void check_launch(const DiskImage& image) const {
    MemoryFileSystem fs(disk.traits(), image);
    if (require_old_or_new(fs)) require_offline_rollback(fs);
  }

  void check_retry(const DiskImage& image) {
    INFO("after a retry");
    MemoryFileSystem fs(disk.traits(), image);
    // A rollback or an uninstall that turns out to be done says so.
    const std::optional<ErrorCode> refusal = error_of([&] { run(fs); });
    if (!refusal) return require_durably_new(fs.image());
    REQUIRE(refusal == (new_.version.empty() ? ErrorCode::usage : ErrorCode::no_release));
    REQUIRE(require_old_or_new(fs));
  }

  void check_crashes_in_recovery(const DiskImage& image) {
    MemoryFileSystem crashed(disk.traits(), image);
    if (!has_unfinished_commit(crashed, player.paths)) return;
    for (const Fault fault : kCrashes) {
      for_each_fault(
          fault, crashed, [](FileSystem& fs) { Player(fs).leased_version(); },
          [&](const Aftermath& aftermath) {
            if (!recovered_.insert(aftermath.image.history()).second) return;
            INFO("and in recovery, " << aftermath.point);
            MemoryFileSystem fs(disk.traits(), aftermath.image);
            require_old_or_new(fs);
          });
    }
  }

  std::function<void(Player&)> action_;
  Outcome old_, new_;
  std::optional<Tree> rolled_back_;
  Tree staying_, players_items_;
  // Many faults leave the same disk, which needs each check only once.
  std::set<uint64_t> checked_, durable_, recovered_;
};

TEST_CASE("an install into a new folder survives every fault", "[crash]") {
  Change change;
  const Tree release{{"bin/game", program("code")}, {"options.ini", file("defaults")}};
  change.studio.publish("1", release);
  change.survives_every_fault([](Player& player) { player.install(); }, "1", release);
}

TEST_CASE("an install among the player's files survives every fault", "[crash]") {
  Change change;
  change.studio.publish("1", first_release());
  change.add_players({{"data/mod", file("a mod")}, {"options.ini", file("my options")}},
                     {{"bin", link_to("data")}, {"script/mine", file("in a folder in the way")}});
  change.player.write({{"data/level", first_release().at("data/level")}});
  change.survives_every_fault([](Player& player) { player.install(); }, "1", first_release());
}

TEST_CASE("an update survives every fault", "[crash]") {
  Change change;
  change.install_and_publish(first_release(), second_release());
  change.add_players(
      {{"gone/mod", file("a mod")}, {"options.ini", file("my options")}, {"saves/1", file("a save")}},
      {{"empty", file("a file in the way")},
       {"folder_to_file/mine", file("in a folder in the way")},
       {"modded", file("as modified!")},
       {"new", link_to("saves")}});
  change.expect_rollback_to(first_release());
  change.survives_every_fault(&Player::update, "2", second_release());
}

TEST_CASE("a rollback survives every fault", "[crash]") {
  Change change;
  change.install_and_publish(first_release(), second_release());
  change.player.update();
  change.add_players({{"new/deep/mod", file("a mod")}, {"options.ini", file("my options")}},
                     {{"gone", file("a file in the way")}, {"link_to_file", file("a modified file")}});
  change.survives_every_fault(&Player::rollback, "1", first_release());
}

TEST_CASE("an uninstall survives every fault", "[crash]") {
  Change change;
  change.install_and_publish(second_release(), first_release());
  change.player.update();
  change.add_players({{"data/mod", file("a mod")}, {"options.ini", file("my options")}},
                     {{"modded", file("as modified!")}});
  change.survives_every_fault(&Player::uninstall, "", {});
}

TEST_CASE("an update in place and its rollback survive every fault", "[crash]") {
  const std::string archive = noise(220 * kKiB, 3);
  const Tree first{{"archive", file(archive)}, {"index", file("old")}};
  const Tree second{{"archive", file(flipped(archive, {100}) + noise(9000, 4))}, {"index", file("new")}};
  Change change;
  change.player.options.smallest_in_place = 100 * kKiB;
  change.install_and_publish(first, second);
  const auto in_place = [](auto action) {
    return [action](Player& player) {
      if (std::invoke(action, player).changed) REQUIRE_THAT(player.log, Catch::Contains("in_place=1"));
    };
  };
  SECTION("the update") {
    change.expect_rollback_to(first);
    change.survives_every_fault(in_place(&Player::update), "2", second);
  }
  SECTION("the rollback") {
    change.player.update();
    change.survives_every_fault(in_place(&Player::rollback), "1", first);
  }
}

TEST_CASE("an update survives every fault on a disk that guards open files", "[crash]") {
  const Tree first{{"Bin/game", file("old")}, {"gone", file("")}};
  const Tree second{{"bin/game", file("new")}, {"empty", file("")}};
  Change change({.ignores_case = true, .guards_open_files = true});
  change.install_and_publish(first, second);
  change.expect_rollback_to(first);
  change.survives_every_fault(&Player::update, "2", second);
}

TEST_CASE("renames that change only case survive every fault on a disk that ignores it", "[crash]") {
  const Tree first{{"Data/Maps/One", file("one")}, {"Data/two", file("two")}, {"Link", link_to("Data")}};
  const Tree second{{"data/maps/one", file("one")}, {"data/two", file("2")}, {"link", link_to("data")}};
  Change change({.ignores_case = true});
  change.install_and_publish(first, second);
  change.expect_rollback_to(first);
  change.survives_every_fault(&Player::update, "2", second);
}

}  // namespace
}  // namespace shoal::testing
