// One copy of a repository. Unlike a Source, it hides nothing: no other mirror helps out, and each reply
// comes with its headers.
#pragma once

#include "engine/sources/http/mirrors.h"

namespace shoal::doctor {

struct Ask {
  std::string path;
  uint64_t max_size = 0;
  std::optional<Extent> range;
  bool is_likely_absent = false;  // so that a failure is not worth another try
};

struct Reply {
  std::optional<Fault> fault;  // and then there is no body
  HttpHead head;               // empty for a folder
  Bytes body;                  // empty too, if a range was ignored
  bool ignored_range = false;
  std::optional<uint64_t> file_size;  // if the reply tells it

  bool is_missing() const { return fault && (fault->kind == Fault::Kind::missing || fault->may_be_absent); }
  bool is_outage() const { return fault && (fault->is_about_mirror() || fault->kind == Fault::Kind::denied); }
};

struct Manner {
  size_t at_once = 1;
  SteadyClock::time_point deadline = SteadyClock::time_point::max();
  // Requests that are under way by then may go on until the deadline.
  SteadyClock::time_point last_start = SteadyClock::time_point::max();
  bool offers_gzip = false;
  bool evades_caches = false;  // with a query that none has seen
};

// One thread at a time. Calls throw only `cancelled`, and what the host's credentials throw.
class Place {
 public:
  // Returns whether to go on.
  using Use = std::function<bool(size_t index, Reply& reply)>;

  virtual ~Place() = default;

  // Calls `use` with each reply, in any order. What is not answered by the deadline is left out.
  virtual void fetch_all(std::span<const Ask> asks, const Manner& manner, const Use& use) = 0;

  // One that takes very long is a fault.
  Reply fetch(const Ask& ask, Manner manner = {});
};

// `location` is a URL or a folder. Only a place that `is_own` gets the credentials in `network`. Makes no
// request yet. `context` must outlive it. Throws `usage` as open_source() does.
std::unique_ptr<Place> open_place(Context& context, const std::string& location, NetworkOptions network,
                                  bool is_own);

}  // namespace shoal::doctor
