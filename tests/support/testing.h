// What every unit test needs: Catch2, seeded data and a check on Shoal's errors.
#pragma once

#include <catch2/catch.hpp>
#include <optional>

#include "protocol/error.h"
#include "tests/support/sample_data.h"

namespace shoal::testing {

// The code of the Error that `action` throws, if it throws one.
template <typename Action>
std::optional<ErrorCode> error_of(Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

// The message of the Error that `action` throws, or nothing.
template <typename Action>
std::string message_of(Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace shoal::testing
