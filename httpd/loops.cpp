#include "httpd/loops.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <unordered_map>

#include "httpd/connection.h"
#ifdef _WIN32
#include "httpd/windows_watch.h"
#else
#include "httpd/posix_watch.h"
#endif

namespace shoal::httpd {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr auto kTick = 20ms;
constexpr auto kSweepInterval = 200ms;
constexpr int kAcceptsPerTurn = 1024;
constexpr int kAcceptsBeforeHelp = 32;
// A round of all clients sends about this much, so that a newcomer to a busy server does not wait for long.
// A turn always has room for a whole block, since sending one in parts costs more.
constexpr uint64_t kRoundBytes = 64 * kMiB;
constexpr size_t kScratchSize = 128 * kKiB;

}  // namespace

class Loops::Loop {
 public:
  explicit Loop(Loops& all) : all_(all) {
    const std::lock_guard lock(all_.mutex_);
    all_.running_.push_back(this);
  }

  ~Loop() {
    stop_watching();
    const std::scoped_lock lock(all_.mutex_, door_->mutex);
    std::erase(all_.running_, this);
    door_->loop = nullptr;
  }

  void run(const std::atomic<bool>& stop) {
    const auto keep_running = asio::make_work_guard(io_);
    while (!stop) {
      if (!all_.is_watched_.exchange(true)) {
        listener_.emplace(io_, all_.listener_);
        watch_listener();
      }
      io_.run_for(kTick);
      sweep();
    }
  }

 private:
  // Callbacks name a client by a number that is never used again, so a late one finds nothing.
  using Id = uint64_t;

  struct Client {
    std::unique_ptr<Connection> connection;
    std::optional<Watch> watch;
    std::shared_ptr<Arrival::Waker> waker;
    unsigned awaited = 0;  // a bit for each Need whose callback is on its way
  };

  // How producers reach a loop that may have ended.
  struct Door {
    explicit Door(Loop* owner) : loop(owner) {}
    std::mutex mutex;
    Loop* loop;
  };

  static unsigned bit(Need need) { return 1U << static_cast<unsigned>(need); }

  uint64_t turn_bytes() const { return std::clamp(kRoundBytes / (load_ + 1), 1280 * kKiB, 2 * kMiB); }

  void watch_listener() {
    listener_->wait(Need::input, [this](error_code error) {
      if (error == asio::error::operation_aborted) return;
      // A failure takes a moment to pass, and the next tick watches again.
      !error&& accept_some() ? watch_listener() : stop_watching();
    });
  }

  void stop_watching() {
    if (!listener_) return;
    listener_.reset();
    all_.is_watched_ = false;
  }

  // Returns false if accepting failed.
  bool accept_some() {
    for (int count = 1; count <= kAcceptsPerTurn; ++count) {
      Socket::Accepted accepted = all_.listener_.accept();
      if (!accepted.socket.is_open()) return !accepted.failed;
      if (count % kAcceptsBeforeHelp == 0) call_for_help();
      if (!all_.site_.admit(accepted.client)) continue;
      auto connection = std::make_unique<Connection>(all_.site_, std::move(accepted.socket), accepted.client);
      const Need need = connection->advance(turn_bytes(), scratch_);
      if (need != Need::close) hand_over(std::move(connection), need);
    }
    return true;
  }

  void call_for_help() {
    const std::lock_guard lock(all_.mutex_);
    for (Loop* other : all_.running_) {
      if (other == this || other->is_called_.exchange(true)) continue;
      return asio::post(other->io_, [other] {
        other->is_called_ = false;
        other->accept_some();
      });
    }
  }

  void hand_over(std::unique_ptr<Connection> connection, Need need) {
    const std::lock_guard lock(all_.mutex_);
    Loop* idlest = this;
    for (Loop* other : all_.running_) {
      if (other->load_ < idlest->load_) idlest = other;
    }
    ++idlest->load_;
    asio::post(idlest->io_, [idlest, connection = std::move(connection), need]() mutable {
      const Id id = idlest->next_id_++;
      Client& client = idlest->clients_[id];
      client.connection = std::move(connection);
      idlest->await(id, client, need);
    });
  }

  // Gives a client a turn, now that what it awaited has come. Need::close stands for the sweep.
  void serve(Id id, Need met, bool failed = false) {
    const auto found = clients_.find(id);
    if (found == clients_.end()) return;
    Client& client = found->second;
    client.awaited &= ~bit(met);
    const Need need = failed ? Need::close : client.connection->advance(turn_bytes(), scratch_);
    if (need != Need::close) return await(id, client, need);
    clients_.erase(found);
    --load_;
  }

  void await(Id id, Client& client, Need need) {
    if (need == Need::producer) {
      // A new waker withdraws the last, which may belong to a reply that has timed out.
      client.waker = std::make_shared<Arrival::Waker>([door = door_, id] {
        const std::lock_guard lock(door->mutex);
        if (door->loop != nullptr) door->loop->serve_soon(id, Need::producer);
      });
      return client.connection->wake_when_produced(client.waker);
    }
    if ((client.awaited & bit(need)) != 0) return;
    client.awaited |= bit(need);
    if (need == Need::turn) return serve_soon(id, need);
    if (!client.watch) client.watch.emplace(io_, client.connection->socket());
    client.watch->wait(need, [this, id, need](error_code error) { serve(id, need, error.failed()); });
  }

  void serve_soon(Id id, Need met) {
    asio::post(io_, [this, id, met] { serve(id, met); });
  }

  // One pass over all clients costs less than a timer for each request.
  void sweep() {
    const Clock::time_point now = Clock::now();
    if (now < next_sweep_) return;
    next_sweep_ = now + kSweepInterval;
    for (const auto& [id, client] : clients_) {
      if (client.connection->is_overdue(now)) serve_soon(id, Need::close);
    }
  }

  Loops& all_;
  asio::io_context io_{1};
  const std::shared_ptr<Door> door_ = std::make_shared<Door>(this);
  std::optional<Watch> listener_;
  std::unordered_map<Id, Client> clients_;
  Id next_id_ = 0;
  std::atomic<size_t> load_{0};  // clients, with those on their way here
  std::atomic<bool> is_called_{false};
  Clock::time_point next_sweep_;
  Bytes scratch_ = Bytes(kScratchSize);
};

void Loops::run(const std::atomic<bool>& stop) {
  const BrokenPipeGuard guard;
  Loop(*this).run(stop);
}

}  // namespace shoal::httpd
