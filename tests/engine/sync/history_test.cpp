// Random histories of a game and its player, against a model that knows only trees.
#include <utility>

#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

bool is_below(std::string_view path, std::string_view top) {
  return path.size() > top.size() && path.starts_with(top) && path[top.size()] == '/';
}

void erase_path(Tree& tree, const std::string& top) {
  std::erase_if(tree, [&](const auto& item) { return item.first == top || is_below(item.first, top); });
}

class History : Game {
 public:
  explicit History(uint64_t seed) : Game({.ignores_case = seed % 3 == 0}), random_(seed) {
    player.options.smallest_in_place = seed % 2 == 0 ? 64 * kKiB : kGiB;
    publish();
    check(player.install(), 0);
  }

  void step() {
    const size_t choice = pick(10);
    if (choice < 3) return publish();
    if (choice < 5) return meddle();
    if (choice < 8) return update();
    if (choice < 9) return roll_back();
    story += "repair\n";
    check(player.repair(), installed_);
  }

  void uninstall() {
    player.uninstall();
    REQUIRE(player.lost(players_) == kNothing);
    for (const auto& [path, item] : player.tree()) {
      INFO(path);
      REQUIRE((item.type == FileType::directory || players_.contains(path)));
    }
  }

  std::string story;

 private:
  size_t pick(size_t count) { return random_() % count; }

  // Few names, so that paths often collide and change their type.
  std::string any_path() {
    std::string path(1, "abcd"[pick(4)]);
    while (pick(2) == 0 && path.size() < 5) path += {'/', "abc"[pick(3)]};
    return path;
  }

  Item any_item() {
    const size_t kind = pick(8);
    if (kind == 0) return folder();
    if (kind == 1) return link_to(any_path());
    // Few seeds, so that files often share chunks.
    const std::string content = noise(std::array<size_t, 5>{0, 10, 3000, 70'000, 250'000}[pick(5)], pick(3));
    return kind == 2 ? program(content) : file(content);
  }

  void edit(Item& item) {
    if (item.type != FileType::file || item.content.empty()) return;
    const size_t at = pick(item.content.size());
    const size_t kind = pick(5);
    if (kind == 0) item.executable = !item.executable;
    if (kind == 1) item.content.insert(at, noise(pick(5000), random_()));
    if (kind == 2) item.content.resize(at);
    if (kind > 2) item.content[at] ^= 1;
  }

  static void put(Tree& tree, const std::string& path, Item item) {
    erase_path(tree, path);
    std::erase_if(tree, [&](const auto& above) { return is_below(path, above.first); });
    tree = overlaid(tree, {{path, std::move(item)}});
  }

  void publish() {
    Tree tree = releases_.empty() ? Tree() : releases_.back();
    for (auto& [path, item] : tree) {
      if (pick(3) == 0) edit(item);
    }
    if (pick(2) == 0) erase_path(tree, any_path());
    for (size_t count = tree.empty() ? 6 : pick(4); count > 0; --count) put(tree, any_path(), any_item());
    if (releases_.size() > 1 && pick(6) == 0) tree = releases_[releases_.size() - 2];
    studio.request.make_patch = pick(4) != 0;
    story += fmt::format("publish {}\n", releases_.size());
    studio.publish(std::to_string(releases_.size()), tree);
    releases_.push_back(std::move(tree));
  }

  // The player writes a file anywhere, or deletes a path.
  void meddle() {
    const std::string path = any_path();
    story += fmt::format("meddle with {}\n", path);
    Tree tree = player.tree();
    if (pick(3) == 0) {
      if (tree.contains(path)) remove_tree(disk, player.paths.game(path));
    } else {
      const Item item = file(fmt::format("the player's {}", story.size()));
      player.write({{path, item}});
      players_[path] = item;
    }
    tree = player.tree();
    std::erase_if(players_, [&](const auto& item) {
      return !tree.contains(item.first) || tree.at(item.first) != item.second;
    });
    meddled_ = ever_meddled_ = true;
  }

  void update() {
    story += "update\n";
    player.unpin();
    player.options.stage_only = pick(4) == 0;
    if (player.options.stage_only) player.update();
    player.options.stage_only = false;
    check(player.update(), releases_.size() - 1);
  }

  void roll_back() {
    story += "rollback\n";
    if (!previous_) {
      REQUIRE(error_of([&] { player.rollback(); }) == ErrorCode::no_release);
      return;
    }
    // Bytes that the player destroyed have to be downloaded.
    const bool offline = !meddled_ && !meddled_before_;
    if (offline) player.go_offline();
    check(player.rollback(), *previous_);
    if (offline) player.go_online();
    previous_.reset();
  }

  // The folder is the release plus the player's files that are not in its way, and the others are displaced.
  void check(const SyncReport& report, size_t release) {
    REQUIRE(report.version == std::to_string(release));
    const Tree& wanted = releases_[release];
    Tree staying;
    for (const auto& mine : players_) {
      const bool collides = std::ranges::any_of(wanted, [&](const auto& item) {
        return item.first == mine.first ||
               (item.second.type != FileType::directory && is_below(mine.first, item.first));
      });
      // A changed file of the old release leaves with that release.
      const auto owned = releases_[installed_].find(mine.first);
      const bool was_owned =
          owned != releases_[installed_].end() && owned->second.type != FileType::directory;
      if (!collides && !was_owned) staying.insert(mine);
    }
    const Tree expected = overlaid(wanted, staying);
    Tree actual = player.tree();
    // A folder that the player made or used may be left empty.
    std::erase_if(actual, [&](const auto& item) {
      return ever_meddled_ && item.second.type == FileType::directory && !expected.contains(item.first);
    });
    REQUIRE(difference(actual, expected) == kNothing);
    REQUIRE(player.lost(players_) == kNothing);
    if (!ever_meddled_) REQUIRE(report.displaced.empty());
    REQUIRE(verify(player.context, player.paths.root).is_whole());

    players_ = std::move(staying);
    if (release != installed_) {
      previous_ = std::exchange(installed_, release);
      meddled_before_ = meddled_;
    }
    meddled_ = false;
  }

  std::mt19937_64 random_;
  std::vector<Tree> releases_;
  size_t installed_ = 0;
  std::optional<size_t> previous_;  // that a rollback would go to
  Tree players_;                    // files in the game's folder
  bool meddled_ = false;            // since the last change
  bool meddled_before_ = false;     // with the previous release, before it was left
  bool ever_meddled_ = false;
};

TEST_CASE("any history of publishing, meddling, updating and rolling back ends as the model says") {
  const uint64_t seed = GENERATE(range(0U, 60U));
  CAPTURE(seed);
  History history(seed);
  for (int step = 0; step < 25; ++step) {
    INFO(history.story);
    history.step();
  }
  INFO(history.story);
  history.uninstall();
}

}  // namespace
}  // namespace shoal::testing
