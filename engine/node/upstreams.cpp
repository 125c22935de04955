#include "engine/node/upstreams.h"

#include <map>
#include <mutex>

#include "engine/sources/http/pacing.h"
#include "protocol/limits.h"

namespace shoal::caching {
namespace {

// The node tries again by itself, so its admin and its players are better served by hearing of an outage
// soon.
constexpr std::chrono::seconds kOutagePatience{3};
constexpr std::chrono::seconds kShortestRenewal{2};

using Authorize = decltype(NetworkOptions::authorize);

// Some servers deny what they do not have, so any client could otherwise make the node renew without end.
Authorize seldom(Authorize authorize) {
  struct Answer {
    SteadyClock::time_point until;
    Credentials credentials;
    std::exception_ptr failure;
  };
  struct Memory {
    std::mutex mutex;
    std::map<std::string, Answer> answers;
  };
  return [authorize = std::move(authorize), memory = std::make_shared<Memory>()](const std::string& url) {
    const std::lock_guard lock(memory->mutex);
    Answer& answer = memory->answers[url];
    if (SteadyClock::now() >= answer.until) {
      answer = {};
      try {
        answer.credentials = authorize(url);
      } catch (...) {
        answer.failure = std::current_exception();
      }
      answer.until = SteadyClock::now() + kShortestRenewal;
    }
    if (answer.failure) std::rethrow_exception(answer.failure);
    return answer.credentials;
  };
}

// Headers go to the first URL's server. That is surely meant if there is no other, or the studio names it.
void check_header_recipient(std::span<const Url> urls, const TitleFile& title_file) {
  const auto is_first = [&](const Url& url) { return url.same_server(urls.front()); };
  const auto names_first = [&](const std::string& text) {
    return is_first(Url::parse(text).value_or(Url{}));
  };
  if (std::ranges::all_of(urls, is_first) || std::ranges::any_of(title_file.urls, names_first)) return;
  fail(ErrorCode::usage,
       "the title's headers would go to {}, and not to its other servers; use an auth command, which gets "
       "each "
       "server's URL in $SHOAL_URL, or give one server only",
       urls.front().shown());
}

}  // namespace

Upstreams::Upstreams(const TitleOptions& options) : network(options.network) {
  network.node.clear();
  network.bytes_per_second = 0;
  network.outage_patience = kOutagePatience;
  if (network.authorize) network.authorize = seldom(network.authorize);
  std::vector<std::string> all = options.upstreams;
  all.insert(all.end(), options.title_file.urls.begin(), options.title_file.urls.end());
  if (all.empty() || all.size() > 2 * limits::kMirrors) {
    fail(ErrorCode::usage, "a title needs 1 to {} upstreams; give a URL or a repository folder",
         2 * limits::kMirrors);
  }
  for (const std::string& location : all) {
    (is_url(location) ? locations : folders).push_back(location);
    if (std::optional<Url> url = Url::parse(location)) urls.push_back(std::move(*url));
  }
  if (!network.headers.empty()) check_header_recipient(urls, options.title_file);
}

}  // namespace shoal::caching
