#include "engine/swarm/download.h"

#include <numeric>
#include <utility>

#include "engine/swarm/patience.h"

namespace shoal {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kTick = 10ms;
// After the origin failed, for peers to show that they can go on alone.
constexpr auto kRespite = 3s;
constexpr auto kRateSample = 250ms;

class Downloader {
 public:
  Downloader(Context& context, Swarm& swarm, Share& share, SwarmDownload download)
      : context_(context),
        swarm_(swarm),
        share_(share),
        download_(std::move(download)),
        patience_(download_.assumed_rate, swarm.download_rate()),
        wanted_(share.torrent.piece_count()),
        from_peers_(share.crowd.bytes_received()) {
    std::iota(wanted_.begin(), wanted_.end(), 0);
  }

  Downloader(const Downloader&) = delete;
  Downloader& operator=(const Downloader&) = delete;

  ~Downloader() {
    share_.stock.stop_storing();
    share_.crowd.set_downloading(false);
    swarm_.note_origin_rate(0);
  }

  uint64_t run() {
    share_.crowd.set_downloading(true);
    share_.stock.offer(download_.shelf, std::move(download_.chunks),
                       [&](std::span<const FetchedChunk> chunks) {
                         download_.store(chunks);
                         for (const FetchedChunk& chunk : chunks)
                           context_.progress.done += chunk.bytes.size();
                       });
    while (look_around()) {
      const bool has_looked = Clock::now() >= download_.joined_at + kDiscoveryTime;
      const Doubt doubt = patience_.doubt(outlook_);
      if (!download_.fetch) {
        if (doubt.in_holders || (has_looked && outlook_.held == 0)) break;
      } else if (has_looked && origin_is_usable()) {
        const Crowd::Claim claim = claim_batch(doubt);
        if (!claim.pieces.empty()) {
          fetch(claim.pieces, claim.doubt);
          continue;
        }
      }
      idle();
    }
    return share_.stock.wait({}).from_peers;
  }

 private:
  bool is_abandoned() const { return download_.is_abandoned && download_.is_abandoned(); }

  // Returns whether there is more to do.
  bool look_around() {
    context_.check_cancelled();
    share_.stock.keep_wanted(wanted_);
    outlook_ = share_.crowd.outlook(wanted_);
    const uint64_t before = std::exchange(from_peers_, share_.crowd.bytes_received());
    patience_.note_delivery(from_peers_ - before, outlook_);
    return !wanted_.empty() && !is_abandoned();
  }

  // Peers in doubt are not waited for. If they still contest a claim, they are not heard at all until they
  // have made up for the lost time, or one of them could call every batch off.
  Crowd::Claim claim_batch(Doubt doubt) {
    const size_t count = patience_.batch_size(outlook_);
    is_insisting_ = doubt.in_claims > 0 && (is_insisting_ || was_contested_);
    if (is_insisting_) return share_.crowd.insist(wanted_, count, doubt);
    const auto start = Clock::now();
    Crowd::Claim claim = share_.crowd.claim(wanted_, count, doubt,
                                            doubt.in_claims > 0 ? 0ms : Patience::time_to_answer(outlook_));
    patience_.note_haggling(Clock::now() - start);
    was_contested_ = claim.was_contested;
    return claim;
  }

  void idle() {
    const auto start = Clock::now();
    share_.stock.wait(kTick);
    // Time in which this process did not get to run is no fault of its peers.
    patience_.note_waiting(std::min<Seconds>(Clock::now() - start, 2 * kTick), outlook_);
    sample_origin_rate();
  }

  bool origin_is_usable() {
    if (!origin_failure_) return true;
    if (Clock::now() < origin_failure_->at + kRespite) return false;
    if (from_peers_ == origin_failure_->from_peers) std::rethrow_exception(origin_failure_->error);
    origin_failure_.reset();
    return true;
  }

  void sample_origin_rate() {
    const auto now = Clock::now();
    if (download_.origin == nullptr || now < sampled_at_ + kRateSample) return;
    const uint64_t bytes = download_.origin->bytes_received() + download_.origin->bytes_from_node();
    const Seconds time = now - std::exchange(sampled_at_, now);
    swarm_.note_origin_rate(static_cast<uint64_t>(
        static_cast<double>(bytes - std::exchange(sampled_bytes_, bytes)) / time.count()));
  }

  void fetch(const std::vector<uint32_t>& batch, Doubt doubt) {
    context_.log(LogLevel::step, "claimed pieces={} first={} left={} doubting_holders={} doubting_claims={}",
                 batch.size(), batch.front(), wanted_.size(), doubt.in_holders, doubt.in_claims);
    std::vector<uint32_t> lacking = batch;
    bool is_outbid = false;
    const PartOptions options{.is_moot = [&] {
      sample_origin_rate();
      share_.stock.keep_wanted(lacking);
      is_outbid = is_outbid || share_.crowd.is_outbid(lacking, doubt);
      return lacking.empty() || is_outbid || share_.stock.wait({}).pieces_wanted == 0 || is_abandoned();
    }};
    std::atomic<uint64_t> bytes{0};
    const auto start = Clock::now();
    try {
      download_.fetch(share_.stock.wanted_chunks(batch), options, [&](std::span<const FetchedChunk> chunks) {
        for (const FetchedChunk& chunk : chunks) bytes += chunk.bytes.size();
        share_.stock.add(chunks);
      });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable) throw;
      return set_origin_aside(error.what(), std::current_exception());
    }
    if (is_outbid) {
      context_.log(LogLevel::step, "claim given up first={}", batch.front());
      was_contested_ = true;
      return patience_.note_haggling(Clock::now() - start);
    }
    patience_.note_batch(batch.size(), bytes, Clock::now() - start, outlook_);
    for (const uint32_t piece : batch) {
      if (!share_.stock.wanted_chunks({&piece, 1}).empty()) std::erase(wanted_, piece);
    }
  }

  void set_origin_aside(std::string_view reason, const std::exception_ptr& error) {
    look_around();
    if (!wanted_.empty() && outlook_.held + outlook_.claimed == 0) std::rethrow_exception(error);
    context_.log(LogLevel::step, "going on with peers alone reason={}", reason);
    share_.crowd.claim({}, 0, {}, {});
    origin_failure_.emplace(OriginFailure{error, Clock::now(), from_peers_});
  }

  struct OriginFailure {
    std::exception_ptr error;  // not a copy, which would lose its type
    Clock::time_point at;
    uint64_t from_peers = 0;
  };

  Context& context_;
  Swarm& swarm_;
  Share& share_;
  SwarmDownload download_;
  Patience patience_;
  std::vector<uint32_t> wanted_;
  Crowd::Outlook outlook_;
  uint64_t from_peers_;
  bool was_contested_ = false;
  bool is_insisting_ = false;
  std::optional<OriginFailure> origin_failure_;
  Clock::time_point sampled_at_;
  uint64_t sampled_bytes_ = 0;
};

}  // namespace

uint64_t download_with_peers(Context& context, Swarm& swarm, Share& share, SwarmDownload download) {
  return Downloader(context, swarm, share, std::move(download)).run();
}

void fetch_slices(Source& origin, std::span<const Part> slices, std::span<const Chunk> ids,
                  std::span<const uint32_t> wanted, const PartOptions& options, const Stock::Store& deliver) {
  std::vector<Part> parts;
  for (const uint32_t slice : wanted) parts.push_back(slices[slice]);
  origin.read_parts(
      parts,
      [&](size_t index, ByteView bytes, unsigned) {
        check_hash(bytes, ids[wanted[index]].id);
        deliver(std::array{FetchedChunk{wanted[index], bytes}});
      },
      options);
}

}  // namespace shoal
