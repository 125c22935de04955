// Seeds the releases and patches that channels offer, straight from a repository's objects.
#pragma once

#include "engine/sources/source.h"
#include "engine/swarm/swarm.h"
#include "protocol/channel.h"

namespace shoal {

// Opens an object that is wholly on this machine, and gives null for any other. It is called from several
// threads at once, and may be until the swarm is destroyed. What it gives is checked before it is sent.
using OpenObject = std::function<std::shared_ptr<File>(const ObjectRef&)>;

// One thread at a time. `context` and `swarm` must outlive it. It seeds until it is destroyed.
class RepositorySeeder {
 public:
  RepositorySeeder(Context& context, Swarm& swarm, OpenObject open);
  ~RepositorySeeder();

  // Seeds what these channels offer, unless they turn peers off, and nothing else. Call it again whenever
  // they change, or objects come or go. Metadata comes from `source`, once for each offer; one that cannot
  // be read is logged and tried again at the next call. Throws `cancelled`, or as Swarm::join().
  void follow(Source& source, std::span<const Channel> channels);

 private:
  struct Seeded;

  Seeded load(Source& source, const Offer& offer, const Channel& channel);

  Context& context_;
  Swarm& swarm_;
  OpenObject open_;
  std::vector<Seeded> seeded_;
};

}  // namespace shoal
