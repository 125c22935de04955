// Every failure that Shoal expects is thrown as an Error. Its message names the cause and the next step.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string>

namespace shoal {

// The numbers are the command line's exit codes, and never change.
enum class ErrorCode {
  bug = 1,
  usage = 2,        // or input that cannot be published
  untrusted = 3,    // signature, replay, expiry, or signed data that breaks the format's rules
  unavailable = 4,  // no source could supply the data
  disk = 5,         // space or permission
  damaged = 6,      // bytes differ from their hash or cannot be decoded
  busy = 7,         // another updater, or a lease
  no_release = 8,
  waiting = 9,  // for the player's consent, or for a sealed release's key
  cancelled = 130,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

template <typename... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

// Runs `action`. Returns the Error that it throws if that has this code, and lets any other exception pass.
template <typename Action>
std::optional<Error> catch_error(ErrorCode code, Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() != code) throw;
    return error;
  }
  return std::nullopt;
}

}  // namespace shoal
