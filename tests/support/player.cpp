#include "tests/support/player.h"

namespace shoal::testing {
namespace {

constexpr const char* kOutOfReach = "/unplugged";

void move_durably(FileSystem& fs, const Path& from, const Path& to) {
  fs.rename(from, to);
  fs.sync(std::array{to.parent_path()});
}

}  // namespace

Player::Player(FileSystem& fs) : context(fs) {
  static const PublicKey key = studio_key().public_key();
  title.trust.root_keys = {key};
  context.threads = 1;
  context.log_sink = [this](LogLevel, const std::string& line) { log += line + "\n"; };
}

SyncReport Player::install(const std::string& version) {
  SyncOptions with_source = options;
  with_source.source = kRepository;
  return shoal::install(context, paths.root, title, version, with_source);
}

std::string Player::leased_version() {
  try {
    const Lease held = lease(context, paths.root);
    return status(context, paths.root).version;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::usage && error.code() != ErrorCode::no_release) throw;
    return {};
  }
}

std::string Player::lost(const Tree& items) {
  if (items.empty()) return {};
  const Tree displaced = read_tree(context.fs, paths.displaced);
  const Tree in_place = tree();
  std::string names;
  for (const auto& wanted : items) {
    const auto is_it = [&](const auto& found) { return found.second == wanted.second; };
    if (std::ranges::none_of(displaced, is_it) && std::ranges::none_of(in_place, is_it))
      names += wanted.first + "\n";
  }
  return names;
}

uint64_t Player::retained_bytes() {
  uint64_t size = 0;
  for (const Path& path : files_below(context.fs, paths.retained)) size += context.fs.info(path).size;
  return size;
}

void Player::go_offline() {
  move_durably(context.fs, kRepository, kOutOfReach);
}

void Player::go_online() {
  move_durably(context.fs, kOutOfReach, kRepository);
}

}  // namespace shoal::testing
