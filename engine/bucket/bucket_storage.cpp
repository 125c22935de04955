#include "engine/bucket/bucket_storage.h"

#include "engine/bucket/lease.h"
#include "engine/bucket/uploader.h"
#include "engine/runtime/parallel.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

using bucket::Client;

class BucketStorage final : public Storage {
 public:
  BucketStorage(Context& context, const RepositoryAddress& address)
      : client_(context, address), source_(client_.open_source()), uploader_(client_) {}

  const std::string& name() const override { return client_.place().name; }
  Source& source() override { return *source_; }

  std::optional<StoredFile> read(const std::string& path, size_t max_size) override {
    return client_.read(path, max_size);
  }

  std::vector<ListedFile> list(const std::string& folder) override { return client_.list(folder); }

  // A store guards what it holds against rot, so a publisher need not download the title to trust it.
  bool holds(const ObjectRef& object) override {
    const bucket::Upload upload = look_for_upload(client_, object);
    if (upload != bucket::Upload::foreign) return upload == bucket::Upload::whole;
    std::optional<StoredFile> stored;
    catch_error(ErrorCode::damaged, [&] { stored = read(object_path(object.id), limits::kObjectSize); });
    return stored && sha256(stored->bytes) == object.id;
  }

  void begin_editing() override {
    if (client_.options().single_publisher || has_conditional_write(client_)) return;
    fail(ErrorCode::usage,
         "{} has no conditional write, so two commands at once could lose a release; make sure that only one "
         "runs at a time, and add --single-publisher",
         name());
  }

  void begin_attempt(const Ledger& ledger) override { uploader_.restart(ledger); }
  RepositoryWriter& writer() override { return uploader_; }
  uint64_t free_space() override { return ~uint64_t{0}; }
  int64_t now() override { return client_.now(); }

  void exclusively(const std::function<void()>& action) override {
    if (lease_ || client_.options().single_publisher) return action();
    lease_.emplace(client_);
    try {
      action();
    } catch (...) {
      lease_.reset();
      throw;
    }
    lease_.reset();
  }

  bool replace(const std::string& path, ByteView bytes, const StoredFile* before) override {
    const bucket::Request request = guarded(Client::put(path, bytes));
    if (!client_.options().single_publisher)
      return client_.put_if(request, before == nullptr ? "" : before->tag).has_value();
    client_.require_ok(request, client_.send(request));
    return true;
  }

  // One by one, since not every store can delete in batches.
  void remove(std::span<const std::string> paths) override {
    std::atomic<size_t> next = 0;
    run_threads(Client::kConnections, [&](unsigned) {
      for (size_t index = next++; index < paths.size(); index = next++) {
        const bucket::Request request = guarded({.method = "DELETE", .path = paths[index]});
        const bucket::Reply reply = client_.send(request);
        if (reply.head.status != 404) client_.require_ok(request, reply);
      }
    });
  }

 private:
  bucket::Request guarded(bucket::Request request) {
    if (lease_) request.before_attempt = [lease = &*lease_] { lease->keep(); };
    return request;
  }

  Client client_;
  const std::unique_ptr<Source> source_;
  bucket::Uploader uploader_;
  std::optional<bucket::Lease> lease_;
};

}  // namespace

std::unique_ptr<Storage> open_bucket_storage(Context& context, const RepositoryAddress& address) {
  return std::make_unique<BucketStorage>(context, address);
}

}  // namespace shoal
