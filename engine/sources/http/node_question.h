#pragma once

#include "engine/sources/http/web_client.h"

namespace shoal {

// Asks a node, which is `client`'s only mirror, how many bytes of the title it has filled. The request starts
// at construction and moves on while the client's transport is polled.
class NodeQuestion : private HttpReceiver {
 public:
  // `client` must outlive it.
  explicit NodeQuestion(WebClient& client) {
    Url url = client.mirrors[0].base;
    url.path += "/filled";
    transfer_ = client.transport().start({url.text(), {}}, *this);
  }

  bool is_over() const { return is_over_; }
  // 0 if no reply came.
  int status() const { return status_; }
  const std::string& answer() const { return answer_; }

 private:
  static constexpr size_t kLongestAnswer = 32;

  bool on_head(const HttpHead& head) override {
    status_ = head.status;
    return true;
  }
  bool on_body(ByteView bytes) override {
    answer_ += as_text(bytes).substr(0, kLongestAnswer);
    return answer_.size() < kLongestAnswer;
  }
  void on_end(TransferEnd /*end*/, std::string_view /*reason*/) override { is_over_ = true; }

  bool is_over_ = false;
  int status_ = 0;
  std::string answer_;
  std::unique_ptr<HttpTransfer> transfer_;
};

}  // namespace shoal
