// Follows Settings > Network > Proxy: a script if one is named or found, or else the manual proxy.
#include "engine/sources/http/system_proxy.h"

#include <windows.h>

#include <shlwapi.h>
#include <winhttp.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "engine/sources/url.h"
#include "protocol/text.h"
#include "protocol/windows_text.h"

namespace shoal {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::minutes kRemembered{5};
constexpr size_t kMostRemembered = 256;
constexpr int kScriptTimeoutMs = 3000;

// WinHTTP leaves its strings for the caller to free.
std::string take(wchar_t* text) {
  const std::unique_ptr<void, decltype(&::GlobalFree)> owner(text, ::GlobalFree);
  return text == nullptr ? "" : windows::narrow(text);
}

std::vector<std::string> items_of(std::string list) {
  std::ranges::replace(list, ' ', ';');
  std::vector<std::string> items;
  for (const std::string_view item : split(list, ';')) {
    if (!item.empty()) items.push_back(ascii_lower(item));
  }
  return items;
}

bool is_exempt(const Url& url, const std::string& exceptions) {
  const std::string host = url.host.substr(0, url.host.find(':', url.host.find(']') + 1));
  if (host == "localhost" || host == "[::1]" ||
      (host.starts_with("127.") && host.find_first_not_of("0123456789.") == host.npos))
    return true;
  return std::ranges::any_of(items_of(exceptions), [&](const std::string& pattern) {
    if (pattern == "<local>") return host.find_first_of(".:") == host.npos;
    return std::ranges::any_of(
        std::array{host, url.host, url.scheme + "://" + host}, [&](const std::string& name) {
          return ::PathMatchSpecW(windows::widen(name).c_str(), windows::widen(pattern).c_str()) != 0;
        });
  });
}

// From a list like "proxy:8080" or "http=first:8080;https=second:8080;socks=third:1080".
std::string choose(const Url& url, const std::string& proxies) {
  std::string socks;
  for (const std::string& item : items_of(proxies)) {
    const size_t equals = item.find('=');
    if (equals == item.npos || item.starts_with(url.scheme + "=")) return item.substr(equals + 1);
    if (item.starts_with("socks=")) socks = "socks4a://" + item.substr(equals + 1);
  }
  return socks;
}

// Nothing if there is no script, or it fails.
std::optional<std::string> ask_script(const Url& url, bool detect, const std::string& script) {
  // Most networks have no script, and looking for one takes seconds. The caller's lock guards this.
  static bool found_none = false;
  if (script.empty() && (!detect || found_none)) return std::nullopt;
  const std::unique_ptr<void, decltype(&::WinHttpCloseHandle)> session(
      ::WinHttpOpen(L"Shoal", WINHTTP_ACCESS_TYPE_NO_PROXY, nullptr, nullptr, 0), ::WinHttpCloseHandle);
  ::WinHttpSetTimeouts(session.get(), kScriptTimeoutMs, kScriptTimeoutMs, kScriptTimeoutMs, kScriptTimeoutMs);
  const std::wstring script_url = windows::widen(script);
  WINHTTP_AUTOPROXY_OPTIONS options{};
  if (script.empty()) {
    options.dwFlags = WINHTTP_AUTOPROXY_AUTO_DETECT;
    options.dwAutoDetectFlags = WINHTTP_AUTO_DETECT_TYPE_DHCP | WINHTTP_AUTO_DETECT_TYPE_DNS_A;
  } else {
    options.dwFlags = WINHTTP_AUTOPROXY_CONFIG_URL;
    options.lpszAutoConfigUrl = script_url.c_str();
  }
  // The script sees no path or query, which may hold a token.
  const std::wstring site = windows::widen(url.scheme + "://" + url.host + "/");
  WINHTTP_PROXY_INFO answer{};
  if (::WinHttpGetProxyForUrl(session.get(), site.c_str(), &options, &answer) == 0) {
    found_none = found_none || ::GetLastError() == ERROR_WINHTTP_AUTODETECTION_FAILED;
    return std::nullopt;
  }
  take(answer.lpszProxyBypass);
  return choose(url, take(answer.lpszProxy));
}

std::string look_up(const Url& url) {
  WINHTTP_CURRENT_USER_IE_PROXY_CONFIG settings{};
  if (is_exempt(url, "") || ::WinHttpGetIEProxyConfigForCurrentUser(&settings) == 0) return {};
  const std::string script = take(settings.lpszAutoConfigUrl);
  const std::string proxies = take(settings.lpszProxy);
  const std::string exceptions = take(settings.lpszProxyBypass);
  if (const auto answer = ask_script(url, settings.fAutoDetect != 0, script)) return *answer;
  return is_exempt(url, exceptions) ? "" : choose(url, proxies);
}

}  // namespace

std::string system_proxy_for(const std::string& url) {
  const std::optional<Url> parsed = Url::parse(url);
  if (!parsed) return {};
  for (const std::string& variable : {parsed->scheme + "_proxy", std::string("all_proxy")}) {
    if (::GetEnvironmentVariableA(variable.c_str(), nullptr, 0) != 0) return {};
  }
  static std::mutex mutex;
  static std::map<std::string, std::string> by_site;
  static Clock::time_point expiry;
  const std::lock_guard lock(mutex);
  if (Clock::now() > expiry || by_site.size() == kMostRemembered) {
    by_site.clear();
    expiry = Clock::now() + kRemembered;
  }
  const auto [known, is_new] = by_site.try_emplace(parsed->scheme + "://" + parsed->host);
  if (is_new) known->second = look_up(*parsed);
  return known->second;
}

}  // namespace shoal
