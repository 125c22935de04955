#include "engine/node/activity.h"

namespace shoal::caching {
namespace {

constexpr size_t kMostClients = 4096;
constexpr size_t kMostErrors = 50;
constexpr size_t kLongestError = 1000;

}  // namespace

void Meter::add(uint64_t Traffic::*counter, uint64_t amount) {
  for (Meter* meter = this; meter != nullptr; meter = meter->whole_) {
    const std::lock_guard lock(meter->mutex_);
    meter->traffic_.*counter += amount;
  }
}

Traffic Meter::read() const {
  const std::lock_guard lock(mutex_);
  return traffic_;
}

std::shared_ptr<std::atomic<uint64_t>> Activity::note_request(const std::string& address,
                                                              const std::string& title) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = by_address_.try_emplace(address);
  if (is_new) known->second = clients_.insert(clients_.begin(), {{.address = address}});
  clients_.splice(clients_.begin(), clients_, known->second);
  if (clients_.size() > kMostClients) {
    by_address_.erase(clients_.back().status.address);
    clients_.pop_back();
  }
  ClientStatus& client = clients_.front().status;
  client.title = title;
  client.seen_at = seconds_since_1970();
  ++client.requests;
  return clients_.front().bytes;
}

void Activity::note_error(const std::string& title, std::string_view message) {
  NodeError error{seconds_since_1970(), title, printable(message.substr(0, kLongestError))};
  std::unique_lock lock(mutex_);
  ++error_count_;
  errors_.remove_if([&](const NodeError& earlier) {
    const bool is_same = earlier.title == error.title && earlier.message == error.message;
    if (is_same) error.count += earlier.count;
    return is_same;
  });
  errors_.push_front(error);
  if (errors_.size() > kMostErrors) errors_.pop_back();
  lock.unlock();
  if (error.count == 1)
    context_.log(LogLevel::warning, "{}{}{}", title, title.empty() ? "" : ": ", error.message);
}

void Activity::describe(NodeStatus& status) const {
  status.started_at = started_at_;
  status.traffic = meter.read();
  const std::lock_guard lock(mutex_);
  status.error_count = error_count_;
  status.errors.assign(errors_.begin(), errors_.end());
  for (const Client& client : clients_) status.clients.emplace_back(client.status).bytes = *client.bytes;
}

}  // namespace shoal::caching
