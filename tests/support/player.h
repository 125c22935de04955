// Keeps an install in /games/game from the studio's repository, on one thread.
#pragma once

#include "engine/sync/client.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/studio.h"

namespace shoal::testing {

class Player {
 public:
  explicit Player(FileSystem& fs);

  Context context;
  InstallPaths paths{"/games/game"};
  TitleFile title;
  SyncOptions options;
  std::string log;

  SyncReport install(const std::string& version = "");
  SyncReport update() { return shoal::update(context, paths.root, options); }
  SyncReport repair() { return shoal::repair(context, paths.root, options); }
  SyncReport rollback() { return shoal::rollback(context, paths.root, options); }
  SyncReport uninstall() { return shoal::uninstall(context, paths.root, options); }
  bool unpin() { return shoal::unpin(context, paths.root); }

  // The version that a game would start with, or nothing if it could not start for want of an install.
  std::string leased_version();

  void write(const Tree& items) { write_tree(context.fs, paths.root, items); }
  Tree tree() { return read_tree(context.fs, paths.root); }
  // The paths of those `items` that are nowhere in the game's folder, neither in place nor displaced.
  std::string lost(const Tree& items);
  uint64_t retained_bytes();

  // Takes the repository out of reach, and brings it back.
  void go_offline();
  void go_online();
};

// A studio and a player on one simulated disk.
struct Game {
  explicit Game(DiskTraits traits = {}) : disk(traits) {}

  void install_and_publish(const Tree& first, const Tree& second) {
    studio.publish("1", first);
    player.install();
    studio.publish("2", second);
  }

  // The whole disk but for the install's state, which notes each channel that it verifies.
  Tree everything() {
    Tree tree = read_tree(disk, "/");
    tree.erase(to_utf8(player.paths.state.relative_path()));
    return tree;
  }

  MemoryFileSystem disk;
  Studio studio{disk};
  Player player{disk};
};

}  // namespace shoal::testing
