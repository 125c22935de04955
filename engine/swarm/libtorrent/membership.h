// Keeps libtorrent's idea of one torrent in step with its share. All of it runs on the network thread.
#pragma once

#include <libtorrent/session_handle.hpp>
#include <libtorrent/torrent_handle.hpp>

#include "engine/swarm/libtorrent/connections.h"

namespace shoal::swarm {

class Membership : public std::enable_shared_from_this<Membership> {
 public:
  // `session` and `host` must outlive it.
  // `add_torrent` adds one to the session, for this share.
  Membership(lt::session_handle& session, ConnectionHost& host,
             std::function<lt::torrent_handle(lt::add_torrent_params, std::shared_ptr<Share>)> add_torrent);

  // May be called from any thread: schedules catch_up().
  void wake();
  void attach(std::shared_ptr<Share> share) { share_ = std::move(share); }
  // Of each such list, the first that works is used.
  void add_trackers(const std::vector<std::string>& tier);
  // To be called several times a second.
  void beat(bool withholds);
  // Takes the torrent out of the session for good.
  void leave();

 private:
  void catch_up();
  void enter();
  void start();
  void exit();
  std::vector<lt::download_priority_t> priorities() const;
  bool has_lost_pieces() const;

  lt::session_handle& session_;
  lt::io_context& network_;
  ConnectionHost& host_;
  std::vector<std::vector<std::string>> tiers_;
  const std::function<lt::torrent_handle(lt::add_torrent_params, std::shared_ptr<Share>)> add_torrent_;
  std::shared_ptr<Share> share_;
  std::atomic<bool> is_woken_{false};
  lt::torrent_handle handle_;
  std::shared_ptr<Connections> connections_;
  bool is_running_ = false;
  bool may_have_lost_ = false;
  size_t dials_ = 0;
};

}  // namespace shoal::swarm
