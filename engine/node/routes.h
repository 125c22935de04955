// Answers the cache's URLs. docs/node-protocol.md describes them.
#pragma once

#include "engine/node/scrubber.h"
#include "httpd/late_reply.h"

namespace shoal::caching {

// Thread-safe.
class Routes {
 public:
  // All must outlive it.
  Routes(Commons& node, Titles& titles, Scrubber& scrubber)
      : node_(node), titles_(titles), scrubber_(scrubber) {}

  httpd::Response respond(const httpd::Request& request);

  // Answers the requests that were waiting for a look at a channel or a check of an object. Call it often.
  void resume();

 private:
  // A request, and what it has waited for already.
  struct Call {
    const httpd::Request* request = nullptr;
    std::optional<httpd::LateReply> late;
    bool waited_for_title = false;
    bool waited_for_file = false;
    // When it began to wait for a channel, and the title's filled bytes then.
    SteadyClock::time_point asked_at;
    uint64_t filled = 0;

    const httpd::LateReply& answer_later() { return late ? *late : late.emplace(); }
  };
  struct Parked {
    httpd::Request request;
    Call call;
    std::function<bool()> is_ready;
    SteadyClock::time_point deadline;
  };
  // Nothing if the call will be answered later.
  using Answer = std::optional<httpd::Response>;

  Answer answer(Call& call);
  Answer route(Call& call);
  Answer list_titles() const;
  Answer serve_unknown_title(Call& call);
  Answer serve_signed_file(Call& call, const std::shared_ptr<Title>& title, const std::string& path);
  Answer serve_object(Call& call, const std::shared_ptr<Title>& title, const Hash& id);
  Answer park(Call& call, SteadyClock::duration longest, std::function<bool()> is_ready);

  Commons& node_;
  Titles& titles_;
  Scrubber& scrubber_;
  std::mutex mutex_;
  std::list<Parked> parked_;
};

}  // namespace shoal::caching
