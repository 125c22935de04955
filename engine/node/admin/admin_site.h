// All that a node serves besides repositories: the dashboard, the admin API, metrics and its greeting.
#pragma once

#include <condition_variable>
#include <deque>

#include "engine/node/admin/added_titles.h"
#include "engine/node/admin/throughput.h"
#include "httpd/late_reply.h"
#include "httpd/server.h"

namespace shoal::admin {

// Thread-safe. `context` and `node` must outlive it.
class AdminSite {
 public:
  // The largest request that it needs: one that holds a title file.
  static constexpr uint32_t kRequestSize = 256 * kKiB;

  // Gives the node its added titles.
  AdminSite(Context& context, Node& node, const Path& cache, std::string token);

  // Answers for the node too. It never waits for a change; those are left to apply_changes().
  httpd::Response respond(const httpd::Request& request, const httpd::Server& server);

  // Each runs until context.cancel_requested is set, on a thread that the owner lends.
  void apply_changes();
  void sample_throughput();

 private:
  struct Change {
    std::string action;
    std::string request;
    httpd::LateReply reply;
  };

  std::optional<httpd::Response> route(const httpd::Request& request, const httpd::Server& server);
  httpd::Response respond_to_api(const httpd::Request& request, std::string_view name);

  Context& context_;
  Node& node_;
  const std::string token_;
  AddedTitles added_;
  Throughput throughput_;
  std::mutex mutex_;
  std::condition_variable change_queued_;
  std::deque<Change> changes_;
};

}  // namespace shoal::admin
