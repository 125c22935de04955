// The swarm on libtorrent. Callers' threads only post to its network thread, which owns all state here.
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <future>
#include <libtorrent/alert_types.hpp>
#include <libtorrent/session.hpp>
#include <libtorrent/session_params.hpp>
#include <utility>

#include "engine/sources/url.h"
#include "engine/swarm/libtorrent/disk.h"
#include "engine/swarm/libtorrent/membership.h"
#include "engine/swarm/libtorrent/settings.h"
#include "engine/swarm/upload_allowance.h"
#include "protocol/names.h"

namespace shoal::swarm {
namespace {

using Clock = std::chrono::steady_clock;
using Pack = lt::settings_pack;
using namespace std::chrono_literals;

constexpr auto kBeat = 100ms;
constexpr auto kInterfaceCheck = 5s;
// libtorrent dials a new peer at once, or else at its next tick, within a second.
constexpr auto kTimeToDial = 1100ms;
constexpr unsigned kMostDiskThreads = 4;
constexpr int kInternetUploadSlots = 8;

bool names_loopback(const std::string& tracker) {
  const auto url = Url::parse("http" + tracker.substr(tracker.find("://")));
  if (!url) return false;
  const std::string host = url->host.substr(0, url->host.rfind(':'));
  lt::error_code error;
  return host == "localhost" || url->host.starts_with("[::1]") ||
         (lt::make_address(host, error).is_loopback() && !error);
}

// libtorrent would take another port on each interface, and announce only the first.
uint16_t find_free_port(lt::io_context& network) {
  lt::tcp::acceptor probe(network);
  lt::error_code error;
  probe.open(lt::tcp::v4(), error);
  probe.bind({lt::tcp::v4(), 0}, error);
  return probe.local_endpoint(error).port();
}

class Session final : public Swarm, private ConnectionHost {
 public:
  Session(Context& context, PeerOptions options)
      : context_(context),
        options_(std::move(options)),
        territory_(options_),
        allowance_(context, options_.upload_per_month, options_.upload_ledger) {
    for (std::string& url : options_.trackers) url = to_tracker_url(url);
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() override {  // NOLINT(bugprone-exception-escape): only if memory runs out
    kept_.clear();
    if (session_) stop();
  }

  std::string address() override {
    const std::lock_guard lock(mutex_);
    start();
    return format_endpoint(territory_.listen_host().value_or(lt::address_v4()), port_);
  }

  std::shared_ptr<Share> join(Torrent torrent, std::span<const std::string> channel_trackers) override {
    const std::lock_guard lock(mutex_);
    start();
    const InfoHash hash = info_hash_of(torrent);
    std::erase_if(joined_, [](const auto& known) { return known.second.share.expired(); });
    Joined& joined = joined_[hash];
    std::shared_ptr<Share> share = joined.share.lock();
    if (!share) share = enrol(std::move(torrent), joined);
    post([member = joined.member.lock(), own = order_trackers(options_.trackers, hash),
          named = order_trackers(usable(channel_trackers), hash)] {
      member->add_trackers(own);
      member->add_trackers(named);
    });
    return share;
  }

  void keep(std::shared_ptr<Share> share) override {
    const std::lock_guard lock(mutex_);
    kept_.insert(std::move(share));
  }

  void drop_kept() override {
    const std::lock_guard lock(mutex_);
    kept_.clear();
  }

  void set_limits(uint64_t upload_rate, uint64_t download_rate, bool metered) override {
    const std::lock_guard lock(mutex_);
    options_.upload_rate = upload_rate;
    download_rate_ = options_.download_rate = download_rate;
    metered_ = metered;
    if (!session_) return;
    post([this, upload_rate, download_rate] {
      if (!timer_) return;
      set(Pack::upload_rate_limit, to_rate(upload_rate));
      set(Pack::download_rate_limit, to_rate(download_rate));
    });
  }

  uint64_t download_rate() const override { return download_rate_; }

  void note_origin_rate(uint64_t bytes_per_second) override {
    const uint64_t cap = download_rate_;
    if (cap == 0) return;
    const uint64_t left = std::max(cap - std::min(cap, bytes_per_second), cap / 50 + 1);
    post([this, left] {
      if (timer_) set(Pack::download_rate_limit, to_rate(left));
    });
  }

  uint64_t bytes_uploaded() const override { return uploaded_; }

 private:
  struct Joined {
    std::weak_ptr<Share> share;
    std::weak_ptr<Membership> member;
  };

  std::shared_ptr<Share> enrol(Torrent torrent, Joined& joined) {
    auto member = std::make_shared<Membership>(
        *session_, static_cast<ConnectionHost&>(*this),
        [this](lt::add_torrent_params params, std::shared_ptr<Share> share) {
          being_added_ = std::move(share);
          lt::error_code error;
          lt::torrent_handle handle = session_->add_torrent(std::move(params), error);
          if (error) context_.log(LogLevel::warning, "a torrent cannot be shared: {}", error.message());
          being_added_.reset();
          return handle;
        });
    auto share = std::make_shared<Share>(std::move(torrent), [weak = std::weak_ptr(member)] {
      if (const auto alive = weak.lock()) alive->wake();
    });
    post([this, member, share] {
      member->attach(share);
      member->beat(withholds_);
      members_.insert(member);
    });
    // The wire holds the share for longer than its users do, so theirs is a count of its own.
    std::shared_ptr<Share> lent(share.get(), [this, member, share](Share*) mutable {
      share.reset();
      post([this, gone = std::move(member)] {
        gone->leave();
        members_.erase(gone);
      });
    });
    joined = {lent, member};
    return lent;
  }

  const Context& context() const override { return context_; }
  const Territory& territory() const override { return territory_; }
  void on_uploaded(uint64_t bytes) override { uploaded_ += bytes; }

  // libtorrent tries uTP first for every new peer or for none.
  void on_neighbour_found() override {
    if (!territory_.reaches_internet() || !timer_) return;
    if (!utp_resumes_at_) allow_dialling_by_utp(false);
    utp_resumes_at_ = Clock::now() + kTimeToDial;
  }

  void on_bad_peer(const lt::address& address) override {
    if (!territory_.ban(address)) return;
    context_.log(LogLevel::step, "peer banned address={}", address.to_string());
    post([this] {
      if (timer_) session_->set_ip_filter(territory_.filter());
    });
  }

  template <typename Handler>
  void post(Handler handler) {
    boost::asio::post(*network_, std::move(handler));
  }

  template <typename Action>
  void on_network_thread(Action action) {
    std::packaged_task<void()> task(std::move(action));
    post([&task] { task(); });
    task.get_future().get();
  }

  void set(int setting, int value) {
    Pack pack;
    pack.set_int(setting, value);
    session_->apply_settings(std::move(pack));
  }

  void allow_dialling_by_utp(bool allowed) {
    Pack pack;
    pack.set_bool(Pack::enable_outgoing_utp, allowed);
    session_->apply_settings(std::move(pack));
  }

  std::vector<std::string> usable(std::span<const std::string> channel_trackers) const {
    std::vector<std::string> urls;
    if (options_.reach != Reach::internet) return urls;
    for (const std::string& url : channel_trackers) {
      catch_error(ErrorCode::usage, [&] {
        std::string checked = to_tracker_url(url);
        if (!territory_.is_loopback_only() || names_loopback(checked)) urls.push_back(std::move(checked));
      });
    }
    return urls;
  }

  void start() {
    if (!session_) create();
    if (port_ != 0) return;
    std::string cause = "no interface has that address";
    on_network_thread([&] {
      const uint16_t chosen = territory_.listen_port();
      for (int attempt = 0; port_ == 0 && attempt < (chosen == 0 ? 5 : 1); ++attempt) {
        session_->apply_settings(
            listen_settings(options_, territory_, chosen == 0 ? find_free_port(*network_) : chosen));
        port_ = session_->listen_port();
        read_alerts(&cause);
      }
    });
    if (port_ == 0) {
      fail(ErrorCode::usage, "cannot listen for peers on {}: {}; give another --peer-listen",
           options_.listen.empty() ? "any interface" : options_.listen, cause);
    }
  }

  void create() {
    Pack settings = session_settings(options_, territory_);
    // Trackers that the user or the channel named may lie outside the LAN.
    settings.set_bool(Pack::apply_ip_filter_to_trackers, false);
    lt::session_params params(std::move(settings), {});
    params.disk_io_constructor = [this](lt::io_context& network, const lt::settings_interface&,
                                        lt::counters&) {
      return make_disk(network, std::min(context_.threads, kMostDiskThreads),
                       {[this] { return being_added_; },
                        [this](uint64_t bytes) {
                          return !metered_ && allowance_.take(bytes, UploadAllowance::Clock::now());
                        }});
    };
    session_ = std::make_unique<lt::session>(std::move(params));
    network_ = &session_->get_context();
    on_network_thread([&] {
      territory_.refresh();
      apply_territory();
      timer_ = std::make_unique<boost::asio::steady_timer>(*network_);
      beat();
    });
  }

  void stop() {
    on_network_thread([&] {
      timer_.reset();
      // Worth a moment only with a tracker that is known to answer.
      if (tracker_answered_ && !tracker_failed_) set(Pack::stop_tracker_timeout, 1);
      for (const auto& member : std::exchange(members_, {})) member->leave();
    });
    session_.reset();
  }

  void apply_territory() {
    // The caps are the global class's, so neighbours join it too. Their own class only spares them the queue.
    const uint32_t global = 1U << static_cast<uint32_t>(lt::session::global_peer_class_id);
    const uint32_t local = 1U << static_cast<uint32_t>(lt::session::local_peer_class_id);
    session_->set_peer_class_filter(territory_.classify(global | local, global));
    session_->set_ip_filter(territory_.filter());
  }

  void set_withholding(bool withholds) {
    withholds_ = withholds;
    lt::peer_class_info neighbours = session_->get_peer_class(lt::session::local_peer_class_id);
    neighbours.ignore_unchoke_slots = !withholds;
    session_->set_peer_class(lt::session::local_peer_class_id, neighbours);
    set(Pack::unchoke_slots_limit, withholds ? 0 : kInternetUploadSlots);
    if (withholds && !metered_) context_.log(LogLevel::step, "uploads stopped for this month");
  }

  void read_alerts(std::string* listen_failure) {
    std::vector<lt::alert*> alerts;
    session_->pop_alerts(&alerts);
    for (const lt::alert* alert : alerts) {
      if (const auto* failed = lt::alert_cast<lt::listen_failed_alert>(alert)) {
        if (listen_failure != nullptr) *listen_failure = failed->error.message();
      } else if (const auto* reply = lt::alert_cast<lt::tracker_reply_alert>(alert)) {
        tracker_answered_ = true;
        context_.log(LogLevel::step, "tracker answered url={} peers={}", shown(*reply), reply->num_peers);
      } else if (const auto* error = lt::alert_cast<lt::tracker_error_alert>(alert)) {
        tracker_failed_ = tracker_failed_ || error->error == lt::errors::timed_out;
        context_.log(LogLevel::step, "tracker failed url={} reason={} {:.200}", shown(*error),
                     error->error.message(), error->failure_reason());
      }
    }
  }

  static std::string_view shown(const lt::tracker_alert& alert) {
    const std::string_view url = alert.tracker_url();
    return url.substr(0, url.find('?'));
  }

  void beat() {
    const auto now = Clock::now();
    read_alerts(nullptr);
    if (now > interfaces_checked_at_ + kInterfaceCheck) {
      interfaces_checked_at_ = now;
      if (territory_.refresh()) {
        apply_territory();
        if (port_ != 0) session_->apply_settings(listen_settings(options_, territory_, port_));
      }
    }
    if (utp_resumes_at_ && now > *utp_resumes_at_) {
      utp_resumes_at_.reset();
      allow_dialling_by_utp(true);
    }
    const bool withholds =
        metered_ || !allowance_.allows(lt::default_block_size, UploadAllowance::Clock::now());
    if (withholds != withholds_) set_withholding(withholds);
    for (const auto& member : members_) member->beat(withholds_);

    timer_->expires_after(kBeat);
    timer_->async_wait([this](const lt::error_code& error) {
      if (!error && timer_) beat();
    });
  }

  Context& context_;
  PeerOptions options_;
  std::atomic<uint64_t> download_rate_{options_.download_rate};
  std::atomic<bool> metered_{options_.metered};
  std::atomic<uint64_t> uploaded_{0};

  std::mutex mutex_;
  std::map<InfoHash, Joined> joined_;
  std::set<std::shared_ptr<Share>> kept_;
  std::atomic<uint16_t> port_{0};

  Territory territory_;
  UploadAllowance allowance_;
  std::set<std::shared_ptr<Membership>> members_;
  std::shared_ptr<Share> being_added_;
  std::unique_ptr<boost::asio::steady_timer> timer_;
  Clock::time_point interfaces_checked_at_ = Clock::now();
  std::optional<Clock::time_point> utp_resumes_at_;
  bool withholds_ = false;
  bool tracker_answered_ = false;
  bool tracker_failed_ = false;

  lt::io_context* network_ = nullptr;
  std::unique_ptr<lt::session> session_;
};

}  // namespace
}  // namespace shoal::swarm

std::unique_ptr<shoal::Swarm> shoal::open_swarm(Context& context, PeerOptions options) {
  return std::make_unique<swarm::Session>(context, std::move(options));
}
