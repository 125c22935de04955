#include "engine/node/admin/admin_site.h"

#include <utility>

#include "engine/discovery/beacon.h"
#include "engine/node/admin/access.h"
#include "engine/node/admin/admin_folder.h"
#include "engine/node/admin/changes.h"
#include "engine/node/admin/metrics.h"
#include "engine/node/admin/status_json.h"
#include "engine/node/admin/summary.h"
#include "httpd/pages.h"

namespace shoal::admin {

// assets.cmake writes it.
ByteView web_file(std::string_view name);

namespace {

constexpr std::chrono::milliseconds kTick{20};
constexpr size_t kMostWaitingChanges = 32;

httpd::Response json_response(unsigned status, std::string json) {
  return httpd::string_response(status, "application/json", std::move(json));
}

httpd::Response refusal(unsigned status, ErrorCode code, const char* message) {
  httpd::Response response = json_response(status, format_failure(Error(code, message)));
  if (status == 401) response.headers.push_back({"WWW-Authenticate", "Bearer"});
  return response;
}

httpd::Response greeting(const NodeStatus& status) {
  std::string text(discovery::kGreeting);
  for (const TitleStatus& title : status.titles) text += title.name + "\n";
  return httpd::text_response(200, std::move(text));
}

// A node without its uplink is doing its job, so a warning is no reason to restart it.
httpd::Response health(const NodeStatus& status) {
  std::string text = "ok\n";
  for (const std::string& warning : warnings(status)) text += warning + "\n";
  return httpd::text_response(200, std::move(text));
}

}  // namespace

AdminSite::AdminSite(Context& context, Node& node, const Path& cache, std::string token)
    : context_(context),
      node_(node),
      token_(std::move(token)),
      added_(context, node, added_titles_folder(cache)) {
  take_snapshot();
}

void AdminSite::take_snapshot() {
  auto taken = std::make_shared<const Snapshot>(Snapshot{node_.status(), added_.names()});
  const std::lock_guard lock(mutex_);
  snapshot_.swap(taken);
}

std::shared_ptr<const AdminSite::Snapshot> AdminSite::snapshot() {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

httpd::Response AdminSite::respond(const httpd::Request& request, const httpd::Server& server) {
  std::optional<httpd::Response> own = route(request, server);
  return own ? httpd::guarded(std::move(*own)) : node_.respond(request);
}

std::optional<httpd::Response> AdminSite::route(const httpd::Request& request, const httpd::Server& server) {
  constexpr std::string_view kApi = "/api/";
  const std::string_view path = request.path;
  if (path.starts_with(kApi)) return respond_to_api(request, path.substr(kApi.size()));
  if (request.method == "POST") {
    httpd::Response response = httpd::text_response(405, "Only the admin API takes a POST.\n");
    response.headers.push_back({"Allow", "GET, HEAD"});
    return response;
  }
  if (auto file = httpd::page_file(path, web_file)) return file;
  if (path == discovery::kIdentityPath) return greeting(snapshot()->status);
  if (path == "/healthz") return health(snapshot()->status);
  if (path == "/metrics") return metrics_response(snapshot()->status, server.stats());
  return std::nullopt;
}

httpd::Response AdminSite::respond_to_api(const httpd::Request& request, std::string_view name) {
  const Access access = judge_access(request, token_);
  if (access == Access::other_site)
    return refusal(403, ErrorCode::untrusted, "other sites may not use this node; open its own address");
  if (access == Access::wrong_token)
    return refusal(401, ErrorCode::untrusted, "that is not this node's admin token");
  if (access == Access::unknown_name)
    return refusal(401, ErrorCode::untrusted, "give the admin token, or reach the node by its IP address");
  if (request.method != "POST") {
    if (name != "status") return refusal(404, ErrorCode::usage, "GET /api/status, or POST a change");
    const auto latest = snapshot();
    return json_response(200, format_status(latest->status, throughput_.rates(), latest->added_titles,
                                            access == Access::admin));
  }
  if (access != Access::admin) return refusal(401, ErrorCode::untrusted, "a change needs the admin token");

  const std::lock_guard lock(mutex_);
  if (changes_.size() == kMostWaitingChanges)
    return refusal(503, ErrorCode::busy, "the node is busy with other changes; try again");
  changes_.push_back({std::string(name), request.body});
  change_queued_.notify_one();
  return changes_.back().reply.placeholder();
}

void AdminSite::apply_changes() {
  while (!context_.cancel_requested) {
    std::unique_lock lock(mutex_);
    if (!change_queued_.wait_for(lock, kTick, [&] { return !changes_.empty(); })) continue;
    Change change = std::move(changes_.front());
    changes_.pop_front();
    lock.unlock();
    httpd::Response response;
    try {
      response = json_response(
          200, apply_change(context_, node_, snapshot()->status, added_, change.action, change.request));
    } catch (const Error& error) {
      response = json_response(error.code() == ErrorCode::disk ? 500 : 400, format_failure(error));
    }
    lock.lock();
    answers_.push_back({std::move(change.reply), httpd::guarded(std::move(response))});
    answer_queued_.notify_one();
  }
}

void AdminSite::sample_status() {
  for (auto due = Throughput::Clock::now() + Throughput::kInterval; !context_.cancel_requested;) {
    std::unique_lock lock(mutex_);
    answer_queued_.wait_for(lock, kTick, [&] { return !answers_.empty(); });
    std::vector<Answer> answers = std::exchange(answers_, {});
    lock.unlock();
    const auto now = Throughput::Clock::now();
    if (now < due && answers.empty()) continue;
    take_snapshot();
    for (Answer& answer : answers) answer.reply.send(std::move(answer.response));
    if (now < due) continue;
    throughput_.sample(snapshot()->status.traffic);
    // After a stall it goes on from now, rather than catch up in a burst.
    due = (now - due > Throughput::kInterval / 2 ? now : due) + Throughput::kInterval;
  }
}

}  // namespace shoal::admin
