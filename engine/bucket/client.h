// Signed and retried requests to one repository in an S3-compatible store.
#pragma once

#include <mutex>

#include "engine/bucket/place.h"
#include "engine/bucket/signature.h"
#include "engine/sources/http/transport.h"
#include "engine/storage/storage.h"

namespace shoal::bucket {

struct Request {
  std::string method = "GET";
  std::string path;  // within the repository; empty for the bucket itself
  Fields query;
  Fields headers;
  ByteView body;
  std::optional<Hash> body_hash;  // if it is known already
  size_t max_reply = 8 * kMiB;
  // If set, it is called before each attempt, and may throw.
  std::function<void()> before_attempt;
  // For what must happen even after a cancel: one short attempt.
  bool is_parting = false;
};

struct Reply {
  HttpHead head;
  std::string body;

  bool is_ok() const { return head.status / 100 == 2; }
};

// Thread-safe; each call blocks. Calls throw `cancelled`, `unavailable` for a store that keeps failing,
// `disk` if it refuses the keys, and `usage` if the bucket is not there. No message holds a secret.
class Client {
 public:
  // Requests that are worth having under way at once.
  static constexpr unsigned kConnections = 8;

  // Throws `usage` for a malformed address. `context` must outlive it.
  Client(Context& context, const RepositoryAddress& address);

  Context& context() const { return context_; }
  const Place& place() const { return place_; }
  const BucketOptions& options() const { return options_; }
  // Seconds since 1970 by the store's clock, once it has answered.
  int64_t now() const;

  // Returns any reply that trying again would not change.
  Reply send(const Request& request);
  // Throws for a reply that is no success.
  void require_ok(const Request& request, const Reply& reply) const;

  // A request that stores a file with the headers that it should be served with.
  static Request put(const std::string& path, ByteView bytes);

  std::optional<StoredFile> read(const std::string& path, size_t max_size);
  std::vector<ListedFile> list(const std::string& folder);
  // Sends a put() that holds only while the file has this tag or, with an empty one, is missing. Returns the
  // new tag, or nothing if the file was another.
  std::optional<std::string> put_if(Request request, const std::string& tag);

  // Reads ranges as a player would from a CDN. It must not outlive this.
  std::unique_ptr<Source> open_source();

 private:
  // Nothing, with `failure` set, if no whole reply came.
  std::optional<Reply> attempt(const Request& request, std::string& failure);
  std::unique_ptr<HttpTransport> take_transport();

  Context& context_;
  const BucketOptions options_;
  const Place place_;
  std::atomic<int64_t> clock_offset_{0};
  std::atomic<bool> has_answered_{false};
  std::mutex mutex_;
  std::vector<std::unique_ptr<HttpTransport>> idle_;
};

}  // namespace shoal::bucket
