#include "engine/bucket/uploader.h"

#include <utility>

#include "protocol/limits.h"

namespace shoal::bucket {
namespace {

constexpr const char* kHashHeader = "x-amz-meta-sha256";

}  // namespace

Upload look_for_upload(Client& client, const ObjectRef& object) {
  const Request request{.method = "HEAD", .path = object_path(object.id)};
  const Reply reply = client.send(request);
  if (reply.head.status == 404) return Upload::missing;
  client.require_ok(request, reply);
  return reply.head.content_length == object.size && reply.head.header(kHashHeader) == object.id.hex()
             ? Upload::whole
             : Upload::foreign;
}

Uploader::~Uploader() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  workers_.clear();
  try {
    if (!scratch_.empty()) remove_tree(client_.context().fs, scratch_);
  } catch (const std::exception&) {
    // It lies among the system's temporary files.
  }
}

void Uploader::restart(const Ledger& ledger) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return unfinished_ == 0; });
  failure_ = nullptr;
  condemned_ = ledger.condemned;
  taken_.clear();
}

Uploader::Draft Uploader::begin_object() {
  Draft draft;
  draft.held.reserve(limits::kObjectSize);
  return draft;
}

ObjectRef Uploader::finish_object(Draft draft) {
  const ObjectRef object{draft.hasher.finish(), draft.size()};
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || unfinished_ < Client::kConnections; });
  if (failure_) std::rethrow_exception(failure_);
  if (!taken_.emplace(object.id, object.size).second) return object;
  if (workers_.size() == unfinished_) workers_.push_back(start_thread([this] { work(); }));
  queue_.push_back(
      {object, std::move(draft.held), !condemned_.contains(object.id) || uploaded_.contains(object.id)});
  ++unfinished_;
  changed_.notify_all();
  return object;
}

// It is on its way already, and a collection will find it.
void Uploader::drop_object(const ObjectRef& /*object*/) {}

Path Uploader::scratch_path() {
  const std::lock_guard lock(mutex_);
  if (scratch_.empty()) {
    scratch_ = client_.options().scratch / ("shoal-" + random_hex(8));
    make_directories(client_.context().fs, scratch_);
  }
  return scratch_ / std::to_string(scratch_count_++);
}

uint64_t Uploader::commit_objects() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || unfinished_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(bytes_added_, 0);
}

std::vector<ObjectRef> Uploader::committed() {
  const std::lock_guard lock(mutex_);
  std::vector<ObjectRef> objects;
  objects.reserve(taken_.size());
  for (const auto& [id, size] : taken_) objects.push_back({id, size});
  return objects;
}

bool Uploader::upload(const Waiting& waiting) {
  const Upload there = look_for_upload(client_, waiting.object);
  if (there == Upload::whole && waiting.may_skip) return false;
  Request request = Client::put(object_path(waiting.object.id), waiting.bytes);
  request.body_hash = waiting.object.id;
  request.headers[kHashHeader] = waiting.object.id.hex();
  request.before_attempt = [this] {
    if (is_closing_) fail(ErrorCode::cancelled, "the upload is no longer needed");
  };
  client_.require_ok(request, client_.send(request));
  client_.context().log(LogLevel::step, "uploaded path={} bytes={}", request.path, waiting.object.size);
  return there == Upload::missing;
}

void Uploader::work() {
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [&] { return is_closing_ || !queue_.empty(); });
    if (is_closing_) return;
    const Waiting waiting = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    try {
      const bool is_new = upload(waiting);
      lock.lock();
      uploaded_.insert(waiting.object.id);
      if (is_new) bytes_added_ += waiting.object.size;
    } catch (...) {
      if (!lock) lock.lock();
      if (!failure_) failure_ = std::current_exception();
    }
    --unfinished_;
  }
}

}  // namespace shoal::bucket
