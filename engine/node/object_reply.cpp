#include "engine/node/object_reply.h"

#include <atomic>

#include "engine/storage/serving.h"

namespace shoal::caching {
namespace {

class ReplyClaim final : public Claim {
 public:
  ReplyClaim(httpd::Request request, httpd::LateReply reply, Trust wanted_trust, CountBytes count)
      : Claim(true, wanted_trust),
        request_(std::move(request)),
        reply_(std::move(reply)),
        count_(std::move(count)) {}

  Extent select(uint64_t size) const override {
    const httpd::Response response = httpd::content_response(request_, size, nullptr);
    return response.status < 400 && request_.method != "HEAD" ? response.body : Extent{};
  }

  bool is_wanted() const override { return has_ended_ ? !*has_ended_ : reply_.is_wanted(); }

  void supply(const std::shared_ptr<File>& file, uint64_t size,
              const std::shared_ptr<httpd::Arrival>& arrival) override {
    httpd::Response response =
        as_repository_file(httpd::file_response(request_, size, file, arrival), true, count_);
    has_ended_ = std::make_shared<std::atomic<bool>>(false);
    response.on_end = [has_ended = has_ended_](uint64_t, bool) { *has_ended = true; };
    reply_.send(from_node(std::move(response)));
  }

  void refuse(const Refusal& refusal) override { reply_.send(from_node(refusal_response(refusal.kind))); }

 private:
  const httpd::Request request_;
  const httpd::LateReply reply_;
  const CountBytes count_;
  std::shared_ptr<std::atomic<bool>> has_ended_;  // once the reply has begun
};

}  // namespace

httpd::Response from_node(httpd::Response response) {
  response.headers.push_back({"Shoal-Node", "1"});
  return response;
}

httpd::Response as_repository_file(httpd::Response response, bool is_object, CountBytes count) {
  if (response.status >= 400) return response;
  response.headers.push_back({"Content-Type", kRepositoryFileType});
  response.headers.push_back({"Cache-Control", cache_control_for(is_object)});
  response.on_sent = std::move(count);
  return response;
}

// The reasons name upstreams, which are the admin's business.
httpd::Response refusal_response(Refusal::Kind kind) {
  if (kind == Refusal::Kind::missing) return httpd::text_response(404, "This node has no such file.\n");
  if (kind == Refusal::Kind::unavailable)
    return httpd::text_response(502, "This node cannot get that file now.\n");
  httpd::Response response = httpd::text_response(503, "This node is busy.\n");
  response.headers.push_back({"Retry-After", "1"});
  return response;
}

std::shared_ptr<Claim> reply_claim(const httpd::Request& request, const httpd::LateReply& reply,
                                   Claim::Trust trust, CountBytes count) {
  return std::make_shared<ReplyClaim>(request, reply, trust, std::move(count));
}

}  // namespace shoal::caching
