// Uploads objects while their successors are being made.
#pragma once

#include <condition_variable>
#include <deque>

#include "engine/bucket/client.h"
#include "engine/runtime/thread.h"

namespace shoal::bucket {

enum class Upload {
  missing,
  foreign,  // something else put it there, so only its bytes can tell
  whole,    // the store compared its checksum as it arrived
};

// Asks for the object's headers. Throws as `client` does.
Upload look_for_upload(Client& client, const ObjectRef& object);

// Objects that are there already are skipped, so a command that is run again goes on where it stopped.
// finish_object() blocks while all connections are busy, which bounds memory, and it and commit_objects()
// throw what an upload threw. `client` must outlive it.
class Uploader final : public RepositoryWriter {
 public:
  explicit Uploader(Client& client) : client_(client) {}
  // Abandons the uploads that have not started.
  ~Uploader() override;

  // Forgets what it took in, since a collection may have deleted that.
  void restart(const Ledger& ledger);

  Draft begin_object() override;
  ObjectRef finish_object(Draft draft) override;
  void drop_object(const ObjectRef& object) override;
  Path scratch_path() override;
  uint64_t commit_objects() override;
  std::vector<ObjectRef> committed() override;

 private:
  struct Waiting {
    ObjectRef object;
    Bytes bytes;
    bool may_skip = true;
  };

  void work();
  // Returns whether the store lacked it.
  bool upload(const Waiting& waiting);

  Client& client_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Waiting> queue_;
  size_t unfinished_ = 0;  // queued or under way
  std::atomic<bool> is_closing_{false};
  std::exception_ptr failure_;
  uint64_t bytes_added_ = 0;
  std::map<Hash, int64_t> condemned_;
  std::map<Hash, uint64_t> taken_;  // with their sizes
  std::set<Hash> uploaded_;
  Path scratch_;
  size_t scratch_count_ = 0;
  std::vector<std::unique_ptr<Thread>> workers_;
};

}  // namespace shoal::bucket
