#include "engine/bucket/lease.h"

#include <utility>

#include "protocol/parse_integer.h"

namespace shoal::bucket {
namespace {

using namespace std::chrono_literals;

// It holds "EXPIRY HOLDER", and an expiry of 0 once it is free. Nothing is deleted, so publishers need no
// right to delete.
constexpr const char* kLockPath = "upkeep/lock.bin";
constexpr const char* kProbePath = "upkeep/probe.bin";

// No request starts later than kRenewalSeconds into a lease, which leaves it time to end or to stall.
constexpr int64_t kLeaseSeconds = 45;
constexpr int64_t kRenewalSeconds = 10;
constexpr size_t kLockSize = kKiB;

}  // namespace

bool has_conditional_write(Client& client) {
  const auto status_with = [&](const char* header, const char* value) {
    Request request = Client::put(kProbePath, as_bytes("shoal"));
    request.headers[header] = value;
    const Reply reply = client.send(request);
    const int status = reply.head.status;
    if (status != 400 && status != 412 && status != 501) client.require_ok(request, reply);
    return status;
  };
  // The first write may be the one that makes the file.
  const bool existed = status_with("if-none-match", "*") == 412;
  return (existed || status_with("if-none-match", "*") == 412) &&
         status_with("if-match", "\"00000000000000000000000000000000\"") == 412;
}

Lease::Lease(Client& client) : client_(client) {
  std::string refused_tag;
  for (int look = 1, refusals = 0;; ++look) {
    const std::optional<StoredFile> lock = client.read(kLockPath, kLockSize);
    const int64_t expiry =
        lock ? parse_integer<int64_t>(split(as_text(lock->bytes), ' ').front()).value_or(0) : 0;
    // No holder writes an expiry far ahead, so such a one is damage, which must not lock the bucket for ever.
    if (expiry < client.now() || expiry > client.now() + 2 * kLeaseSeconds) {
      const std::string tag = lock ? lock->tag : "";
      if (try_write(tag)) break;
      refusals = std::exchange(refused_tag, tag) == tag ? refusals + 1 : 0;
      if (refusals == 10)
        fail(ErrorCode::usage, "{} refuses conditional writes that it should take; add --single-publisher",
             client.place().name);
    }
    if (look == 10)
      client.context().log(LogLevel::warning, "waiting for another publisher of {}", client.place().name);
    std::this_thread::sleep_for(std::min(look, 25) * 20ms);
  }
  renewer_ = start_thread([this] { renew_until_released(); });
}

Lease::~Lease() {
  {
    const std::lock_guard lock(mutex_);
    is_released_ = true;
  }
  released_.notify_all();
  renewer_.reset();
  try {
    const std::string text = "0 " + holder_;
    Request request = Client::put(kLockPath, as_bytes(text));
    request.is_parting = client_.context().cancel_requested || std::current_exception() != nullptr;
    client_.put_if(request, tag_);
  } catch (const std::exception&) {
    // It lapses.
  }
}

bool Lease::try_write(const std::string& tag) {
  const int64_t start = client_.now();
  const std::string text = fmt::format("{} {}", start + kLeaseSeconds, holder_);
  const std::optional<std::string> written = client_.put_if(Client::put(kLockPath, as_bytes(text)), tag);
  if (!written) return false;
  tag_ = *written;
  renewed_at_ = start;
  return true;
}

void Lease::keep() {
  const std::lock_guard lock(mutex_);
  // By the calendar, since a steady clock may stand still while the machine sleeps.
  while (client_.now() - renewed_at_ >= kRenewalSeconds) {
    if (!try_write(tag_))
      fail(ErrorCode::busy, "this command fell silent, and another took over {}; run it again",
           client_.place().name);
  }
}

void Lease::renew_until_released() {
  try {
    for (;; keep()) {
      std::unique_lock lock(mutex_);
      if (released_.wait_for(lock, 1s, [&] { return is_released_; })) return;
    }
  } catch (const std::exception&) {
    // The holder finds out when it next calls keep().
  }
}

}  // namespace shoal::bucket
