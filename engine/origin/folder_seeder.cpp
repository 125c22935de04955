#include "engine/origin/folder_seeder.h"

#include <utility>

#include "engine/publish/own_repository.h"

namespace shoal {
namespace {

constexpr std::chrono::milliseconds kTick{20};
constexpr int kTicksBetweenLooks = 50;

OpenObject objects_in(FileSystem& fs, const Path& root) {
  return [&fs, root](const ObjectRef& object) -> std::shared_ptr<File> {
    const Path path = root / object_path(object.id);
    const FileInfo info = fs.info(path);
    return info.type == FileType::file && info.size == object.size ? open_for_reading(fs, path) : nullptr;
  };
}

}  // namespace

FolderSeeder::FolderSeeder(Context& context, Swarm& swarm, Path repository)
    : context_(context),
      root_(std::move(repository)),
      seeder_(context, swarm, objects_in(context.fs, root_)) {
  swarm.address();
  look();
}

void FolderSeeder::look() {
  try {
    OwnRepository repository(context_, root_);
    std::vector<Channel> channels;
    for (const auto& [name, channel] : repository.channels()) channels.push_back(channel);
    seeder_.follow(repository.source(), channels);
    last_failure_.clear();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::cancelled && std::exchange(last_failure_, error.what()) != error.what())
      context_.log(LogLevel::warning, "new releases cannot be seeded: {}", error.what());
  }
  context_.progress.begin(Phase::idle, 0);
}

void FolderSeeder::run() {
  for (int tick = 1; !context_.cancel_requested; tick = (tick + 1) % kTicksBetweenLooks) {
    std::this_thread::sleep_for(kTick);
    if (tick == 0) look();
  }
}

}  // namespace shoal
