#include "engine/swarm/libtorrent/membership.h"

#include <boost/asio/post.hpp>
#include <libtorrent/add_torrent_params.hpp>
#include <libtorrent/announce_entry.hpp>
#include <libtorrent/extensions/smart_ban.hpp>
#include <libtorrent/extensions/ut_pex.hpp>
#include <libtorrent/torrent_info.hpp>
#include <libtorrent/torrent_status.hpp>
#include <utility>

#include "protocol/limits.h"

namespace shoal::swarm {
namespace {

// Of the 255 that libtorrent makes without waiting for its next tick.
constexpr size_t kDialsBeforeRefill = 128;

lt::piece_index_t index_of(uint32_t piece) {
  return lt::piece_index_t(static_cast<int>(piece));
}

std::shared_ptr<lt::torrent_info> to_torrent_info(const Torrent& torrent) {
  const Bytes metainfo = to_metainfo(torrent, {});
  lt::load_torrent_limits limits;
  limits.max_buffer_size = limits::kObjectSize;
  return std::make_shared<lt::torrent_info>(lt::span<const char>(as_text(metainfo)), limits, lt::from_span);
}

}  // namespace

Membership::Membership(
    lt::session_handle& session, ConnectionHost& host,
    std::function<lt::torrent_handle(lt::add_torrent_params, std::shared_ptr<Share>)> add_torrent)
    : session_(session), network_(session.get_context()), host_(host), add_torrent_(std::move(add_torrent)) {}

void Membership::wake() {
  if (is_woken_.exchange(true)) return;
  boost::asio::post(network_, [self = shared_from_this()] {
    self->is_woken_ = false;
    self->catch_up();
  });
}

void Membership::add_trackers(const std::vector<std::string>& tier) {
  if (tier.empty() || tiers_.size() == UINT8_MAX || std::ranges::count(tiers_, tier) > 0) return;
  tiers_.push_back(tier);
  if (!handle_.is_valid()) return;
  for (const std::string& url : tier) {
    lt::announce_entry tracker(url);
    tracker.tier = static_cast<uint8_t>(tiers_.size() - 1);
    handle_.add_tracker(tracker);
  }
}

std::vector<lt::download_priority_t> Membership::priorities() const {
  std::vector<lt::download_priority_t> priorities;
  priorities.reserve(share_->torrent.piece_count());
  for (uint32_t piece = 0; piece < share_->torrent.piece_count(); ++piece)
    priorities.push_back(share_->stock.wants(piece) ? lt::default_priority : lt::dont_download);
  return priorities;
}

void Membership::enter() {
  lt::add_torrent_params params;
  params.ti = to_torrent_info(share_->torrent);
  params.save_path = "unused";
  // Peers are dialled at once on a resume, but not on a start.
  params.flags = lt::torrent_flags::paused | lt::torrent_flags::apply_ip_filter |
                 lt::torrent_flags::disable_dht | lt::torrent_flags::duplicate_is_error;
  for (size_t tier = 0; tier < tiers_.size(); ++tier) {
    params.trackers.insert(params.trackers.end(), tiers_[tier].begin(), tiers_[tier].end());
    params.tracker_tiers.resize(params.trackers.size(), static_cast<int>(tier));
  }
  params.piece_priorities = priorities();
  params.have_pieces.resize(static_cast<int>(share_->torrent.piece_count()), false);
  for (uint32_t piece = 0; piece < share_->torrent.piece_count(); ++piece) {
    if (share_->stock.holds(piece)) params.have_pieces.set_bit(index_of(piece));
  }

  connections_ = make_connections(host_, share_, [weak = weak_from_this(), &network = network_] {
    boost::asio::post(network, [weak] {
      if (const auto self = weak.lock()) self->start();
    });
  });
  params.extensions = {
      [plugin = connections_](const lt::torrent_handle&, lt::client_data_t) { return plugin; },
      lt::create_smart_ban_plugin};
  if (host_.territory().reaches_internet()) params.extensions.emplace_back(lt::create_ut_pex_plugin);
  handle_ = add_torrent_(std::move(params), share_);
}

void Membership::start() {
  if (!share_ || !handle_.is_valid()) return;
  is_running_ = true;
  handle_.resume();
  catch_up();
}

void Membership::exit() {
  if (handle_.is_valid()) session_.remove_torrent(handle_);
  handle_ = {};
  connections_.reset();
  is_running_ = false;
  dials_ = 0;
}

void Membership::leave() {
  exit();
  share_.reset();
}

void Membership::catch_up() {
  if (!share_ || (connections_ && !is_running_)) return;
  const Stock::News news = share_->stock.take_news();
  if (!connections_) {
    if (news.is_open) enter();
    return;
  }
  may_have_lost_ = may_have_lost_ || news.may_have_lost;
  if (news.wants_changed) handle_.prioritize_pieces(priorities());
  // The disk drops these bytes and answers from the stock. libtorrent has no cheaper way to gain a piece.
  static const std::vector<char> kBlank(kPieceSize);
  for (const uint32_t piece : news.gained) handle_.add_piece(index_of(piece), kBlank.data());
  for (const uint32_t piece : news.refused) connections_->blame(index_of(piece));
  connections_->send_news();
}

bool Membership::has_lost_pieces() const {
  const auto announced = handle_.status(lt::torrent_handle::query_pieces).pieces;
  for (uint32_t piece = 0; piece < static_cast<uint32_t>(announced.size()); ++piece) {
    if (announced[index_of(piece)] && !share_->stock.holds(piece)) return true;
  }
  return false;
}

void Membership::beat(bool withholds) {
  if (!share_) return;
  share_->crowd.set_withholding(withholds);
  catch_up();
  if (!is_running_) return;
  connections_->beat();
  dials_ += connections_->take_dial_count();
  if (share_->crowd.is_downloading()) return;

  if (std::exchange(may_have_lost_, false) && has_lost_pieces()) {
    // libtorrent cannot take a piece back, so the torrent starts anew.
    host_.context().log(LogLevel::step, "no longer sharing some pieces torrent={} pieces={}/{}",
                        share_->torrent.name, share_->stock.pieces_held(), share_->torrent.piece_count());
    exit();
    enter();
  } else if (dials_ > kDialsBeforeRefill && connections_->is_empty()) {
    // A pause refills the quick dials. It is not announced, or idle seeds would keep each other dialling.
    dials_ = 0;
    handle_.set_flags(lt::torrent_flags::disable_lsd);
    handle_.pause();
    handle_.resume();
    handle_.unset_flags(lt::torrent_flags::disable_lsd);
  }
}

}  // namespace shoal::swarm
