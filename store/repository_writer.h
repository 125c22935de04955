// Adds objects to a repository, wherever it lies.
#pragma once

#include <algorithm>
#include <mutex>
#include <set>

#include "protocol/object.h"
#include "store/files.h"

namespace shoal {

// Thread-safe. A failure or a crash leaves only objects that nothing names.
class RepositoryWriter {
 public:
  // An object that is written bit by bit, to a file if it has one and else to memory. One thread at a time.
  struct Draft {
    void append(ByteView bytes) {
      hasher.add(bytes);
      if (file) {
        file->write(length, bytes);
      } else {
        shoal::append(held, bytes);
      }
      length += bytes.size();
    }
    uint64_t size() const { return length; }

    std::unique_ptr<File> file;
    Path path;
    Bytes held;
    Hasher hasher;
    uint64_t length = 0;
  };

  virtual ~RepositoryWriter() = default;

  // Objects can be read only after commit_objects().
  virtual Draft begin_object() = 0;
  virtual ObjectRef finish_object(Draft draft) = 0;
  ObjectRef add_object(ByteView bytes) {
    Draft draft = begin_object();
    draft.append(bytes);
    return finish_object(std::move(draft));
  }
  // Forgets an object that turned out not to be needed, if it is not too late.
  virtual void drop_object(const ObjectRef& object) = 0;

  // A name for a temporary file, which goes when the writer does.
  virtual Path scratch_path() = 0;

  // Gives the finished objects their names, durably. Returns how many bytes the repository did not have.
  virtual uint64_t commit_objects() = 0;
  // All that commits took in so far.
  virtual std::vector<ObjectRef> committed() = 0;
};

}  // namespace shoal
