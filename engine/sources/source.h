// Where a repository's bytes come from. A source moves bytes and retries; its caller judges them.
//
// The caller's `accept` function refuses bytes by throwing an Error coded `damaged` or `untrusted`. The
// source then logs "refused url=URL reason=MESSAGE" and asks again, elsewhere if it can. Any other exception
// ends the call and is rethrown. The bytes are lent only until `accept` returns.
//
// When nobody supplies acceptable bytes, the call throws `untrusted` if any were refused as such, and
// otherwise `unavailable`, naming the URL and the cause. What was accepted before a failure stays accepted.
// One thread at a time calls a source, and `accept` does not call it.
#pragma once

#include <functional>
#include <map>

#include "engine/runtime/context.h"
#include "protocol/object.h"

namespace shoal {

enum class Presence {
  required,       // every mirror is tried before it counts as missing
  likely_absent,  // one attempt at the best mirror; any failure counts as missing
};

struct PartOptions {
  // At most this many calls of `accept` run at once, and never more than Context::threads.
  unsigned max_workers = ~0U;
  // If set, a part that every mirror lacks or gets wrong is reported here, on the calling thread and with
  // no waiting to retry, and the other parts go on. A network that is down still throws.
  std::function<void(size_t index)> on_unusable;
  // Whether the parts' bytes are added to Context::progress.done as they arrive.
  bool counts_as_progress = false;
  // If set, it is asked every few milliseconds on the calling thread, and once it says so the call may
  // return with parts left unread.
  std::function<bool()> is_moot;
};

class Source {
 public:
  using AcceptFile = std::function<void(ByteView bytes)>;
  using AcceptPart = std::function<void(size_t index, ByteView bytes, unsigned worker)>;

  virtual ~Source() = default;

  // Reads a whole file by its repository path, refusing one over `max_size`, and calls `accept` on the
  // calling thread. Returns false if it is missing.
  virtual bool read_file(const std::string& path, size_t max_size, Presence presence,
                         const AcceptFile& accept) = 0;

  // Reads each part and has it accepted exactly once, in any order, from several threads at once; `worker`
  // is as in parallel_for. Parts are not empty and do not overlap. Those that touch within an object
  // share a request, or several of at least 4 MB, and no byte outside them is asked for. Memory in flight
  // is bounded.
  virtual void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                          const PartOptions& options) = 0;

  // Adds base URLs to try after the ones known so far. They get none of the host's credentials.
  virtual void add_mirrors(std::span<const std::string> urls) = 0;

  // Tells which title the repository holds, which a node with many needs. May be repeated.
  virtual void name_title(const std::string& /*title*/) {}

  // Bytes of successful replies' bodies so far, wasted ones included, and requests made.
  virtual uint64_t bytes_received() const = 0;
  virtual uint64_t requests_made() const = 0;
  // The same for a LAN cache node, whose bytes the count above leaves out.
  virtual uint64_t bytes_from_node() const { return 0; }
  // bytes_received() by where they came from: a folder, or a URL without its secrets.
  virtual std::map<std::string, uint64_t> bytes_by_mirror() const { return {}; }
};

}  // namespace shoal
