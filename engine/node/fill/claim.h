#pragma once

#include "httpd/arrival.h"
#include "store/file_system.h"

namespace shoal::caching {

// Why an object cannot be supplied.
struct Refusal {
  enum class Kind { missing, unavailable, no_room, busy };

  Kind kind = Kind::unavailable;
  std::string reason;
};

// Someone's interest in an object that is not cached. Its functions are called on any thread, one at a time
// and with the title's fills locked, so they return at once. It ends with supply() or refuse(), or is
// dropped.
class Claim {
 public:
  enum class Trust {
    any,           // bytes are supplied as they arrive
    last_checked,  // and the last of them only once the object is verified
    all_checked,   // nothing is supplied before that
  };

  Claim(bool urgent, Trust wanted_trust) : is_urgent(urgent), trust(wanted_trust) {}
  virtual ~Claim() = default;

  const bool is_urgent;  // a player waits for it
  const Trust trust;

  // The bytes that it wants of an object of this size.
  virtual Extent select(uint64_t size) const { return {0, size}; }
  virtual bool is_wanted() const { return true; }

  // The first of its bytes are in `file`. `arrival` tells when the others are, or that they never will be.
  virtual void supply(const std::shared_ptr<File>& /*file*/, uint64_t /*size*/,
                      const std::shared_ptr<httpd::Arrival>& /*arrival*/) {}
  virtual void refuse(const Refusal& /*refusal*/) {}
};

}  // namespace shoal::caching
