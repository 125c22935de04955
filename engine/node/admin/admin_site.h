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

  // Answers for the node too. It never waits for a change or works out a status; those are left to the two
  // calls below.
  httpd::Response respond(const httpd::Request& request, const httpd::Server& server);

  // Each runs until context.cancel_requested is set, on a thread that the owner lends.
  void apply_changes();
  void sample_status();

 private:
  struct Change {
    std::string action;
    std::string request;
    httpd::LateReply reply;
  };

  // The reply to a change, which waits for a snapshot that shows the change.
  struct Answer {
    httpd::LateReply reply;
    httpd::Response response;
  };

  // Node::status() takes long for a large title, and anyone on the LAN may ask at any rate.
  struct Snapshot {
    NodeStatus status;
    std::set<std::string> added_titles;
  };

  void take_snapshot();
  std::shared_ptr<const Snapshot> snapshot();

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
  std::condition_variable answer_queued_;
  std::vector<Answer> answers_;
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace shoal::admin
