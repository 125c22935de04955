// Seeds a repository folder, and follows what is published there.
#pragma once

#include "engine/swarm/repository_seeder.h"

namespace shoal {

// One thread at a time. `context` and `swarm` must outlive it.
class FolderSeeder {
 public:
  // Starts seeding. Throws as Swarm::address(); a repository that is empty or broken is only logged.
  FolderSeeder(Context& context, Swarm& swarm, Path repository);

  // Returns when context.cancel_requested is set.
  void run();

 private:
  void look();

  Context& context_;
  const Path root_;
  RepositorySeeder seeder_;
  std::string last_failure_;
};

}  // namespace shoal
