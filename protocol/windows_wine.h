#pragma once

#include <windows.h>

namespace shoal::windows {

// Players on Linux run Windows launchers under Wine and Proton, which differ from Windows in a few things.
inline bool is_wine() {
  return ::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != nullptr;
}

}  // namespace shoal::windows
