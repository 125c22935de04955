// The seam between a studio's commands and where its repository lies: a folder or a bucket. Paths are as in
// protocol/object.h. Calls throw `disk` for a folder or a refusal, and `unavailable` for a store that does
// not answer. One thread at a time, except where a call says otherwise.
#pragma once

#include "engine/sources/source.h"
#include "engine/storage/address.h"
#include "protocol/ledger.h"
#include "store/repository_writer.h"

namespace shoal {

struct StoredFile {
  Bytes bytes;
  std::string tag;  // by which a store knows these bytes
};

struct ListedFile {
  std::string path;
  uint64_t size = 0;
};

class Storage {
 public:
  virtual ~Storage() = default;

  // For messages.
  virtual const std::string& name() const = 0;
  virtual Source& source() = 0;
  // Throws `damaged` for a file over `max_size`.
  virtual std::optional<StoredFile> read(const std::string& path, size_t max_size) = 0;
  // The files anywhere below `folder`, in any order.
  virtual std::vector<ListedFile> list(const std::string& folder) = 0;
  // Whether the object is there with the right bytes. Thread-safe.
  virtual bool holds(const ObjectRef& object) = 0;

  // Comes once, before any of the calls below. A folder is made, and waits until it has no other editor.
  virtual void begin_editing() = 0;
  // Comes before each run of an edit. The writer stores a condemned object again, even if it is still there.
  virtual void begin_attempt(const Ledger& /*ledger*/) {}
  virtual RepositoryWriter& writer() = 0;
  virtual uint64_t free_space() = 0;
  // Seconds since 1970, by the clock that all editors share.
  virtual int64_t now() = 0;

  // Waits until no other editor is within such a call, and runs `action`, which should be brief.
  virtual void exclusively(const std::function<void()>& action) = 0;
  // These two are called within exclusively(). replace() is atomic and durable, and returns false if the
  // file is no longer `before`, which is null for a new one.
  virtual bool replace(const std::string& path, ByteView bytes, const StoredFile* before) = 0;
  virtual void remove(std::span<const std::string> paths) = 0;
};

// The ids and sizes of its objects. Files with other names are left out.
std::map<Hash, uint64_t> list_objects(Storage& storage);

// Touches nothing yet. `context` must outlive the result. Throws `usage` for an address that is neither.
std::unique_ptr<Storage> open_storage(Context& context, const RepositoryAddress& address);

}  // namespace shoal
