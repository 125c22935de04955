// What all sources share about refused bytes and giving up.
#pragma once

#include <optional>

#include "engine/runtime/context.h"

namespace shoal {

// Thrown when a source cannot supply something, as opposed to what its caller's functions throw.
class SourceFailure : public Error {
 public:
  SourceFailure(bool untrusted, const std::string& message, bool refused = false)
      : Error(untrusted ? ErrorCode::untrusted : ErrorCode::unavailable, message), refused_(refused) {}

  // Whether `error` is one for which bytes did come, and failed their check.
  static bool is_refusal(const Error& error) {
    const auto* const failure = dynamic_cast<const SourceFailure*>(&error);
    return failure != nullptr && failure->refused_;
  }

 private:
  bool refused_;
};

// Runs a caller's `accept`, and returns the error with which it refused its bytes, if it did.
template <typename Accept>
std::optional<Error> refusal_from(const Accept& accept) {
  try {
    accept();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged && error.code() != ErrorCode::untrusted) throw;
    return error;
  }
  return std::nullopt;
}

inline void log_refusal(const Context& context, std::string_view url, std::string_view reason) {
  context.log(LogLevel::step, "refused url={} reason={}", url, reason);
}

}  // namespace shoal
