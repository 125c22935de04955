// One request to one mirror: its credentials, redirects, stalls and pace, and the meaning of its reply.
#pragma once

#include "engine/sources/http/web_client.h"

namespace shoal {

struct Wish {
  std::string path;
  std::optional<Extent> range;
  std::optional<uint64_t> file_size;
  bool revalidate = false;  // caches are to ask the origin
};

// Whether the bytes at a repository path never change.
inline bool is_immutable(std::string_view path) {
  return path.starts_with("objects/");
}

// The request starts at construction and stops at destruction. It moves on within WebClient::poll().
class Exchange : private HttpReceiver {
 public:
  // Gets the body in order, with each piece's offset in the file. Returns false to end the request.
  using Sink = std::function<bool(uint64_t offset, ByteView bytes)>;

  Exchange(WebClient& client, size_t mirror, Wish wish, Sink sink);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() override;

  // Call between polls. Follows a redirect or notices a stall, and says whether the request is over.
  bool advance();
  // Ends the request without a fault. The sink is not called again.
  void abandon() { over_ = true; }

  const Visit& visit() const { return visit_; }
  const Wish& wish() const { return wish_; }
  // Of the last reply, after any redirects.
  const HttpHead& head() const { return head_; }
  const std::optional<Fault>& fault() const { return fault_; }
  // Whether the reply is the file from its start, whatever was asked for.
  bool is_whole_file() const { return has_body_ && head_.status == 200; }
  // The size of the whole file, if the reply tells it.
  std::optional<uint64_t> announced_size() const;
  // The same, from a reply with a range too.
  std::optional<uint64_t> file_size() const;

 private:
  void send();
  void sign(HttpRequest& request);
  bool on_head(const HttpHead& head) override;
  bool on_body(ByteView bytes) override;
  void on_end(TransferEnd end, std::string_view reason) override;

  Fault judge_status() const;
  bool begin_range();
  void plan_redirect();
  bool is_web_page(ByteView start) const;
  void count_received(size_t bytes);
  bool end_with(Fault fault);

  WebClient& client_;
  Mirror& mirror_;
  const Wish wish_;
  const Sink sink_;
  Visit visit_;
  Url url_;
  std::string secret_query_;
  std::string signed_query_;
  unsigned redirects_ = 0;

  HttpHead head_;
  bool has_body_ = false;
  uint64_t position_ = 0;
  SteadyClock::time_point last_heard_;
  bool redirecting_ = false;
  bool transfer_ended_ = false;
  bool over_ = false;
  std::optional<Fault> fault_;
  std::unique_ptr<HttpTransfer> transfer_;
};

}  // namespace shoal
