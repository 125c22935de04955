#include "engine/swarm/libtorrent/connections.h"

#include <libtorrent/bdecode.hpp>
#include <libtorrent/entry.hpp>
#include <libtorrent/peer_connection_handle.hpp>
#include <libtorrent/peer_info.hpp>
#include <libtorrent/torrent_peer.hpp>
#include <numeric>
#include <utility>

namespace shoal::swarm {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr const char* kExtension = "shoal_note";
constexpr int kOwnMessageId = 20;
constexpr uint8_t kExtendedMessage = 20;
// Each may hold a piece in memory. libtorrent's own limit would also count the two connections of peers
// that dial each other at once, and so leave holes in a room that starts together.
constexpr size_t kMostPeers = 96;
constexpr int kLargestBacklog = 4 * kMiB;
constexpr auto kHeartbeat = 700ms;
constexpr auto kLongestSilence = 2300ms;
// Two peers that both want nothing would only fill each other's slots.
constexpr auto kLongestIdleness = 5s;

// Who sent the blocks of each unfinished piece; nothing where several did.
using Senders = std::map<lt::piece_index_t, std::optional<lt::address>>;

class Connection final : public lt::peer_plugin {
 public:
  Connection(ConnectionHost& host, std::shared_ptr<Share> share, std::shared_ptr<Senders> senders,
             lt::peer_connection_handle peer)
      : host_(host),
        senders_(std::move(senders)),
        share_(std::move(share)),
        crowd_(share_->crowd),
        peer_(std::move(peer)),
        address_(peer_.remote().address()),
        is_neighbour_(host.territory().is_neighbour(address_)) {
    crowd_.add(id(), is_neighbour_);
    if (!peer_.is_outgoing()) crowd_.set_stranger(id(), true);
    // uTP yields to other traffic, and is far too slow for a LAN.
    if (lt::torrent_peer* known = record(); known != nullptr && is_neighbour_) known->supports_utp = false;
  }

  ~Connection() override { crowd_.remove(id()); }

  bool is_open() const { return is_open_; }
  bool is_established() const { return is_open_ && !peer_.in_handshake(); }

  // Local discovery finds a neighbour once for each address family.
  bool repeats(const Connection& other) const {
    return address_.is_v6() && other.address_.is_v4() && is_neighbour_ && other.is_neighbour_ &&
           remote_rank_ && remote_rank_ == other.remote_rank_;
  }

  void drop_as_repeat() {
    should_forget_ = true;
    peer_.disconnect(lt::errors::duplicate_peer_id, lt::operation_t::bittorrent);
  }

  void drop_as_surplus() {
    peer_.disconnect(lt::errors::too_many_connections, lt::operation_t::bittorrent,
                     lt::peer_connection_interface::failure);
  }

  void send_note() {
    if (!is_open_ || message_id_ == 0) return;
    const Bytes note = encode_peer_note(crowd_.note_for(id()));
    const size_t size = note.size() + 2;
    Bytes message{
        0, 0, static_cast<uint8_t>(size >> 8), static_cast<uint8_t>(size), kExtendedMessage, message_id_};
    append(message, note);
    spoke_at_ = Clock::now();
    peer_.send_buffer(as_text(message).data(), static_cast<int>(message.size()));
  }

  // `excused` is time in which this process was not listening.
  void beat(Clock::time_point now, Clock::duration excused, bool is_downloading) {
    heard_at_ += excused;
    if (!is_established()) return;
    if (is_downloading || is_remote_downloading_ || peer_.is_peer_interested()) useful_at_ = now;
    if (is_downloading && message_id_ != 0 && now > heard_at_ + kLongestSilence) {
      log("silent");
      peer_.disconnect(lt::errors::timed_out, lt::operation_t::bittorrent,
                       lt::peer_connection_interface::failure);
    } else if (now > useful_at_ + kLongestIdleness && (message_id_ != 0 || peer_.upload_only())) {
      peer_.disconnect(lt::errors::upload_upload_connection, lt::operation_t::bittorrent);
    } else if (std::exchange(should_redial_, false)) {
      peer_.disconnect(lt::errors::optimistic_disconnect, lt::operation_t::bittorrent);
    } else if (is_remote_downloading_ && now > spoke_at_ + kHeartbeat) {
      send_note();
    }
  }

  void add_handshake(lt::entry& handshake) override { handshake["m"][kExtension] = kOwnMessageId; }

  void on_connected() override { set_stranger(true); }

  bool on_handshake(lt::span<const char> reserved_bits) override {
    const bool has_extensions = (reserved_bits[5] & 0x10) != 0;
    if (!has_extensions) set_stranger(false);
    log("connected");
    return true;
  }

  bool on_extension_handshake(const lt::bdecode_node& handshake) override {
    const lt::bdecode_node messages = handshake.dict_find_dict("m");
    const int64_t id = messages ? messages.dict_find_int_value(kExtension) : 0;
    if (id <= 0 || id > UINT8_MAX || message_id_ != 0) {
      set_stranger(false);
      return true;
    }
    message_id_ = static_cast<uint8_t>(id);
    heard_at_ = Clock::now();
    should_redial_ = took_tcp_for_nothing();
    send_note();
    return true;
  }

  bool on_extended(int length, int message, lt::span<const char> body) override {
    if (message != kOwnMessageId) return false;
    if (!is_open_ || (body.size() < length && length <= int{PeerNote::kLargest})) return true;
    heard_at_ = Clock::now();
    PeerNote note;
    const ByteView bytes = as_bytes({body.data(), static_cast<size_t>(body.size())});
    if (body.size() < length || catch_error(ErrorCode::damaged, [&] {
          note = decode_peer_note(bytes, share_->torrent.piece_count());
        })) {
      drop_as_faulty(lt::errors::invalid_extended);
      return true;
    }
    is_remote_downloading_ = note.downloading;
    remote_rank_ = note.rank;
    if (crowd_.hear(id(), std::move(note))) send_note();
    return true;
  }

  bool on_have(lt::piece_index_t piece) override { return set_holds(piece, true); }
  bool on_dont_have(lt::piece_index_t piece) override { return set_holds(piece, false); }

  bool on_have_all() override {
    std::vector<uint32_t> pieces(share_->torrent.piece_count());
    std::iota(pieces.begin(), pieces.end(), 0);
    return set_holds(pieces, true);
  }

  bool on_bitfield(const lt::bitfield& bits) override {
    std::vector<uint32_t> pieces;
    for (int piece = 0; piece < std::min(bits.size(), static_cast<int>(share_->torrent.piece_count()));
         ++piece) {
      if (bits[piece]) pieces.push_back(static_cast<uint32_t>(piece));
    }
    return set_holds(pieces, true);
  }

  void sent_request(const lt::peer_request& block) override {
    asked_for_.resize(share_->torrent.piece_count());
    asked_for_[static_cast<size_t>(static_cast<int>(block.piece))] = true;
  }

  bool on_piece(const lt::peer_request& block, lt::span<const char> bytes) override {
    // libtorrent would keep any block, and each unfinished piece takes memory.
    const auto piece = static_cast<size_t>(static_cast<int>(block.piece));
    if (piece >= asked_for_.size() || !asked_for_[piece]) {
      drop_as_faulty(lt::errors::invalid_piece);
      return true;
    }
    heard_at_ = Clock::now();
    crowd_.count_block(static_cast<uint64_t>(bytes.size()));
    std::optional<lt::address>& sender = senders_->try_emplace(block.piece, address_).first->second;
    if (sender != address_) sender.reset();
    return false;
  }

  // Once a second. Only pieces wait for room in the send buffer; refusals and answers do not.
  void tick() override {
    lt::peer_info info;
    peer_.get_peer_info(info);
    if (info.used_send_buffer > kLargestBacklog) drop_as_faulty(lt::errors::too_many_requests_when_choked);
  }

  // libtorrent would ban whoever sent blocks of four bad pieces, honest or not. It puts them all on parole
  // as well, where each sends whole pieces, and that finds the liar alone.
  void on_piece_failed(lt::piece_index_t /*piece*/) override {
    if (lt::torrent_peer* known = record()) known->trust_points = 0;
  }

  void sent_payload(int bytes) override { host_.on_uploaded(static_cast<uint64_t>(bytes)); }

  void on_disconnect(const lt::error_code& reason) override {
    is_open_ = false;
    crowd_.remove(id());
    if (!peer_.is_connecting()) log("left", reason.message());
    if (reason == lt::errors::too_many_corrupt_pieces || reason == lt::errors::peer_banned)
      host_.on_bad_peer(address_);
    // libtorrent would dial a peer that left until it gave up on it for ever, and then ignore its next
    // announcement. This makes it forget the peer instead.
    if (lt::torrent_peer* known = record(); known != nullptr && (should_forget_ || !crowd_.is_downloading()))
      known->connectable = false;
  }

 private:
  Crowd::PeerId id() const { return reinterpret_cast<uintptr_t>(this); }

  // What libtorrent remembers of the peer. It has no call for what is needed of it here.
  lt::torrent_peer* record() const {
    const std::shared_ptr<const lt::peer_connection_interface> connection = peer_.native_handle();
    return connection ? connection->peer_info_struct() : nullptr;
  }

  // Whether it was dialled in a moment when uTP was off for a neighbour's sake.
  bool took_tcp_for_nothing() const {
    const lt::torrent_peer* known = record();
    if (is_neighbour_ || !peer_.is_outgoing() || known == nullptr || !known->supports_utp) return false;
    lt::peer_info info;
    peer_.get_peer_info(info);
    return !(info.flags & lt::peer_info::utp_socket);
  }

  void drop_as_faulty(const lt::error_code& reason) {
    peer_.disconnect(reason, lt::operation_t::bittorrent, lt::peer_connection_interface::peer_error);
  }

  void set_stranger(bool is_stranger) {
    if (is_open_) crowd_.set_stranger(id(), is_stranger);
  }

  bool set_holds(lt::piece_index_t piece, bool holds) {
    return set_holds(std::array{static_cast<uint32_t>(static_cast<int>(piece))}, holds);
  }

  // Returns false, so that libtorrent handles the message too.
  bool set_holds(std::span<const uint32_t> pieces, bool holds) {
    if (is_open_) crowd_.set_holds(id(), pieces, holds);
    return false;
  }

  void log(std::string_view event, std::string_view reason = {}) const {
    host_.context().log(LogLevel::step, "peer {} address={} torrent={}{}{}", event, address_.to_string(),
                        share_->torrent.name, reason.empty() ? "" : " reason=", reason);
  }

  ConnectionHost& host_;
  const std::shared_ptr<Senders> senders_;
  const std::shared_ptr<Share> share_;
  Crowd& crowd_;
  lt::peer_connection_handle peer_;
  const lt::address address_;
  const bool is_neighbour_;
  bool is_open_ = true;
  uint8_t message_id_ = 0;  // 0 for a stock client
  bool is_remote_downloading_ = false;
  std::optional<uint64_t> remote_rank_;
  std::vector<bool> asked_for_;
  bool should_redial_ = false;
  bool should_forget_ = false;
  Clock::time_point heard_at_ = Clock::now();
  Clock::time_point useful_at_ = heard_at_;
  Clock::time_point spoke_at_;
};

class ConnectionSet final : public Connections {
 public:
  ConnectionSet(ConnectionHost& host, std::shared_ptr<Share> share, std::function<void()> on_ready)
      : host_(host), share_(std::move(share)), on_ready_(std::move(on_ready)) {}

  void send_news() override {
    const uint64_t version = share_->crowd.note_version();
    if (std::exchange(sent_version_, version) == version) return;
    for (const auto& connection : open_connections()) connection->send_note();
  }

  void beat() override {
    const auto now = Clock::now();
    const Clock::duration excused = std::max<Clock::duration>(now - std::exchange(beat_at_, now) - 250ms, 0s);
    const bool is_downloading = share_->crowd.is_downloading();
    size_t count = 0;
    const auto open = open_connections();
    for (const auto& connection : open) {
      if (std::ranges::any_of(open, [&](const auto& other) { return connection->repeats(*other); }))
        connection->drop_as_repeat();
      if (connection->is_established() && ++count > kMostPeers) connection->drop_as_surplus();
      connection->beat(now, excused, is_downloading);
    }
  }

  bool is_empty() const override { return connections_.empty(); }
  size_t take_dial_count() override { return std::exchange(dial_count_, 0); }

  std::shared_ptr<lt::peer_plugin> new_connection(const lt::peer_connection_handle& peer) override {
    if (peer.is_outgoing()) ++dial_count_;
    auto connection = std::make_shared<Connection>(host_, share_, senders_, peer);
    connections_.push_back(connection);
    return connection;
  }

  void on_add_peer(const lt::tcp::endpoint& peer, lt::peer_source_flags_t /*source*/,
                   lt::add_peer_flags_t flags) override {
    if ((flags & first_time) && host_.territory().is_neighbour(peer.address())) host_.on_neighbour_found();
  }

  void on_piece_pass(lt::piece_index_t piece) override { senders_->erase(piece); }

  void blame(lt::piece_index_t piece) override {
    const auto sent = senders_->extract(piece);
    if (sent.empty()) return;
    if (const std::optional<lt::address>& sender = sent.mapped()) host_.on_bad_peer(*sender);
  }

  void on_files_checked() override { on_ready_(); }

 private:
  // A copy, since whatever is done to one may close it.
  std::vector<std::shared_ptr<Connection>> open_connections() {
    std::vector<std::shared_ptr<Connection>> open;
    for (const std::weak_ptr<Connection>& known : connections_) {
      if (auto connection = known.lock(); connection && connection->is_open())
        open.push_back(std::move(connection));
    }
    connections_.assign(open.begin(), open.end());
    return open;
  }

  ConnectionHost& host_;
  const std::shared_ptr<Share> share_;
  const std::function<void()> on_ready_;
  const std::shared_ptr<Senders> senders_ = std::make_shared<Senders>();
  std::vector<std::weak_ptr<Connection>> connections_;
  uint64_t sent_version_ = 0;
  size_t dial_count_ = 0;
  Clock::time_point beat_at_ = Clock::now();
};

}  // namespace

std::shared_ptr<Connections> make_connections(ConnectionHost& host, std::shared_ptr<Share> share,
                                              std::function<void()> on_ready) {
  return std::make_shared<ConnectionSet>(host, std::move(share), std::move(on_ready));
}

}  // namespace shoal::swarm
