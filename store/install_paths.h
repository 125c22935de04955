// The names of all that an install keeps. docs/formats.md describes each.
#pragma once

#include "protocol/hash.h"
#include "protocol/path_rules.h"
#include "store/files.h"

namespace shoal {

struct InstallPaths {
  explicit InstallPaths(Path game_folder) : root(std::move(game_folder)) {}

  Path root;
  Path own = root / kStateFolder;
  Path state = own / "state";
  Path inventory = own / "inventory";
  Path next_state = own / "state.next";
  Path next_inventory = own / "inventory.next";
  Path index = own / "index.mdb";
  Path index_checksum = own / "index.sum";
  Path updater_lock = own / "lock";
  Path lease_lock = own / "lease";
  Path journal_draft = own / "journal.draft";
  Path journal_clearing = own / "journal.clear";
  Path journal_filling = own / "journal.fill";
  Path ballast = own / "ballast";
  Path releases = own / "releases";
  Path stages = own / "stage";
  Path retained = own / "retained";
  Path displaced = own / "displaced";
  Path health = own / "health";
  Path health_lock = own / "health.lock";
  Path machine = own / "machine";
  Path starts = own / "starts";
  Path early = own / "early";
  Path early_lock = own / "early.lock";

  static std::string short_name(const Hash& id) { return id.hex().substr(0, 16); }

  Path game(std::string_view path) const { return root / to_path(path); }
  Path stage(const Hash& release) const { return stages / short_name(release); }
  Path early_files(const Hash& release) const { return early / short_name(release); }
  // A whole new file, link or folder.
  Path staged(const Hash& release, std::string_view path) const {
    return stage(release) / "tree" / to_path(path);
  }
  // The new extents, end to end, of a file that changes in place.
  Path staged_extents(const Hash& release, std::string_view path) const {
    return stage(release) / (short_name(sha256(as_bytes(path))) + ".extents");
  }
};

}  // namespace shoal
