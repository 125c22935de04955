// Between Shoal's UTF-8 and the UTF-16 of Windows. Thread-safe.
#pragma once

#include <string>

namespace shoal::windows {

// Names on Windows may hold half a surrogate pair. That becomes three bytes which are no valid UTF-8, and
// back, so that every file can be reached and none is mistaken for another. Other stray bytes become U+FFFD.
std::wstring widen(std::string_view utf8);
std::string narrow(std::wstring_view utf16);

// The system's words for a code from GetLastError() or WSAGetLastError(), with no full stop.
std::string describe_error(unsigned long code);

}  // namespace shoal::windows
