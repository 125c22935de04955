// What every call does where C meets C++: catch, and check and copy what the host gave.
#pragma once

#include <cstring>

#include "clients/c/shoal.h"
#include "engine/library/job.h"

namespace shoal::c {

// Fills `to`, which may be null, and returns the code.
shoal_code tell(shoal_error* to, shoal_code code, std::string_view message = {}) noexcept;
shoal_code tell(shoal_error* to, const Error& error) noexcept;
shoal_code tell_current_error(shoal_error* to) noexcept;

// Runs `action`, which may return a code that it has told itself, and tells how it went.
template <typename Action>
shoal_code guarded(shoal_error* error, const Action& action) noexcept {
  try {
    tell(error, SHOAL_OK);
    if constexpr (std::is_void_v<decltype(action())>) {
      action();
      return SHOAL_OK;
    } else {
      return action();
    }
  } catch (...) {
    return tell_current_error(error);
  }
}

// For the calls that cannot fail, and that ignore a null handle.
template <typename Handle, typename Action>
void with(Handle* handle, const Action& action) noexcept {
  if (handle != nullptr) guarded(nullptr, action);
}

// The rest throw `usage`, naming the argument.

template <typename Value>
Value& required(Value* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorCode::usage, "`{}` is NULL, and is required", name);
  return *pointer;
}

// Null is empty.
std::string to_text(const char* text, std::string_view name);
std::string to_required_text(const char* text, std::string_view name);
std::vector<std::string> to_texts(const char* const* list, std::string_view name);

void read_sized(const void* from, void* to, size_t size, std::string_view name);

// A struct that starts with its size, whichever version of the header the host had. Null is all defaults.
template <typename Sized>
Sized read_sized(const Sized* from, std::string_view name) {
  Sized value{};
  if (from != nullptr) read_sized(from, &value, sizeof value, name);
  return value;
}

// Fills as much as the host's struct has room for. Ignores null.
template <typename Sized>
void write_sized(Sized value, Sized* to) noexcept {
  if (to == nullptr) return;
  value.size = to->size;
  std::memcpy(to, &value, std::min<size_t>(to->size, sizeof value));
}

// Cuts it between two characters if it does not fit.
void write_text(std::string_view text, std::span<char> to) noexcept;

}  // namespace shoal::c
