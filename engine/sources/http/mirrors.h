// Which server to ask next, when, and when to give up. docs/cdn.md describes this policy for users.
// Nothing here does I/O, and one thread at a time uses it.
#pragma once

#include <random>

#include "engine/sources/http/pacing.h"
#include "engine/sources/open_source.h"
#include "engine/sources/refusal.h"
#include "engine/sources/url.h"

namespace shoal {

// Why a request brought nothing of use.
struct Fault {
  enum class Kind {
    // About one file or part:
    missing,
    denied,  // though new credentials or a new redirect may be accepted
    wrong,
    untrusted,
    // About the whole mirror:
    unreachable,
    failing,
    hopeless,
  };

  Kind kind = Kind::failing;
  std::string reason;
  std::chrono::seconds retry_after{0};
  bool may_be_absent = false;  // S3 denies what it does not have
  bool is_refusal = false;     // of bytes that came

  static Fault from_refusal(const Error& error) {
    return {.kind = error.code() == ErrorCode::untrusted ? Kind::untrusted : Kind::wrong,
            .reason = error.what(),
            .is_refusal = true};
  }
  bool is_about_mirror() const { return kind >= Kind::unreachable; }
};

struct Mirror {
  Url base;                          // its path has no trailing slash
  std::vector<std::string> headers;  // the host's fixed ones
  bool can_authorize = false;
  bool can_sign = false;
  std::optional<Credentials> credentials;
  unsigned renewals = 0;
  unsigned renewals_told = 0;  // to the host's `sign`

  bool honours_ranges = false;  // as far as is known
  bool garbles_ranges = false;  // it cuts them from compressed bytes
  uint64_t deliveries = 0;      // how often it brought bytes of use
  uint64_t deliveries_at_renewal = 0;
  uint64_t bytes_received = 0;
  unsigned requests_in_flight = 0;
  uint64_t demerits = 0;

  // The present outage, if `failures` is not zero.
  unsigned failures = 0;
  SteadyClock::time_point first_failure, last_failure, retry_at;
  bool given_up = false;
  std::string trouble;

  bool can_renew() const { return can_authorize || can_sign; }
  std::string shown(const std::string& path) const { return base.shown() + "/" + path; }
};

// Where and when a request was made.
struct Visit {
  size_t mirror = 0;
  unsigned renewals = 0;
  uint64_t deliveries = 0;
  SteadyClock::time_point started;
};

// How one file or part has fared at each mirror.
class Attempts {
 public:
  void charge(const Visit& visit, const Fault& fault);
  // Credentials may expire any number of times, as long as bytes arrive in between.
  void forgive_denials();

  // Whether some mirror answered for it, badly.
  bool any() const { return !records_.empty(); }
  // Whether a cache may hold a bad copy.
  bool should_revalidate(size_t mirror) const { return mirror < records_.size() && records_[mirror].fault; }
  bool allows(size_t mirror, unsigned max_tries) const;
  const Fault* last_fault(size_t mirror) const;

 private:
  struct Record {
    std::optional<Fault> fault;
    unsigned refusals = 0;
    unsigned denial_points = 0;
    uint64_t deliveries = 0;  // the mirror's, at the last denial
  };
  std::vector<Record> records_;
};

class Mirrors {
 public:
  // How often one mirror may get the same bytes wrong.
  static constexpr unsigned kMaxTries = 3;

  // `context` and `options` must outlive it.
  Mirrors(const Context& context, const NetworkOptions& options) : context_(context), options_(options) {}

  // Ignores a duplicate. Only a mirror that `is_own` gets the host's credentials.
  void add(Url base, bool is_own);
  Mirror& operator[](size_t index) { return mirrors_[index]; }

  // Gives the mirrors that were given up one more try.
  void reconsider();
  // The one with the best record, whatever its state.
  size_t best() const;
  // The best one that may be asked now. If there is none, wait as long as has_hope().
  std::optional<size_t> choose(const Attempts& attempts, unsigned max_tries) const;
  bool has_hope(const Attempts& attempts, unsigned max_tries) const;

  // Obtains credentials if they are due, and throws what the host's function throws.
  Visit visit(size_t mirror);
  void note_progress(size_t mirror);
  // Returns whether the fault is to be charged to what was asked for.
  bool report(const Visit& visit, const std::string& path, const Fault& fault);

  // By each one's URL, as it is shown.
  std::map<std::string, uint64_t> bytes_received() const;

  bool is_missing_everywhere(const Attempts& attempts) const;
  SourceFailure failure(const std::string& path, const Attempts& attempts) const;

 private:
  void back_off(Mirror& mirror, const Visit& visit, const Fault& fault);

  const Context& context_;
  const NetworkOptions& options_;
  std::vector<Mirror> mirrors_;
  std::minstd_rand jitter_{std::random_device{}()};
};

// Throws `usage` unless each is one line of the form "Name: value". The message quotes no value.
void check_headers(std::span<const std::string> headers);

}  // namespace shoal
