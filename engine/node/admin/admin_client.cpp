#include "engine/node/admin/admin_client.h"

#include "engine/node/admin/json.h"
#include "engine/sources/http/small_request.h"
#include "engine/sources/open_source.h"
#include "engine/sources/url.h"

namespace shoal::admin {
namespace {

constexpr std::chrono::milliseconds kTick{20};
constexpr std::chrono::seconds kTimeToLook{15};
// A purge deletes many files.
constexpr std::chrono::seconds kTimeToChange{600};
constexpr size_t kReplySize = 16 * kMiB;

// Gives no object for what is no JSON, or is nested far deeper than any reply.
Json parse_reply(const std::string& text) {
  bool is_too_deep = false;
  const auto limit_depth = [&](int depth, auto /*event*/, auto& /*value*/) {
    is_too_deep = is_too_deep || depth > 16;
    return !is_too_deep;
  };
  Json reply = Json::parse(text, limit_depth, false);
  return is_too_deep ? Json() : reply;
}

}  // namespace

std::string call_node(Context& context, const NodeAddress& node, std::string_view name,
                      std::optional<std::string> request) {
  std::optional<Url> url = Url::parse(is_url(node.url) ? node.url : "http://" + node.url);
  if (!url) fail(ErrorCode::usage, "that is not a node's URL; write it like http://10.0.0.2:7462");
  const std::string shown = url->shown();
  url->path += fmt::format("{}api/{}", url->path.ends_with('/') ? "" : "/", name);
  const auto deadline = std::chrono::steady_clock::now() + (request ? kTimeToChange : kTimeToLook);
  HttpRequest http{.url = url->text(), .body = std::move(request)};
  if (http.body) http.headers.emplace_back("Content-Type: application/json");
  if (!node.token.empty()) http.headers.push_back("Authorization: Bearer " + node.token);

  const auto transport = open_curl_transport({.use_proxy = false});
  const SmallRequest call(*transport, http, kReplySize);
  while (!call.has_ended() && std::chrono::steady_clock::now() < deadline) {
    transport->poll(kTick);
    context.check_cancelled();
  }
  if (call.status() == 0) {
    fail(ErrorCode::unavailable, "no node answers at {}: {}; check that it runs", shown,
         call.has_ended() ? call.failure() : "it timed out");
  }
  Json reply = parse_reply(call.body());
  if (reply.is_object() && reply["ok"] == true) return call.body();
  if (reply.is_object() && reply["error"].is_string()) {
    ErrorCode code = ErrorCode::usage;
    for (const ErrorCode known :
         {ErrorCode::untrusted, ErrorCode::disk, ErrorCode::busy, ErrorCode::no_release}) {
      if (reply["exit_code"] == static_cast<int>(known)) code = known;
    }
    fail(code, "{}", reply["error"].get<std::string>());
  }
  fail(ErrorCode::unavailable, "{} answers with status {}, and not as a node does; check the URL", shown,
       call.status());
}

}  // namespace shoal::admin
