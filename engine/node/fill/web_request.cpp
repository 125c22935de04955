#include "engine/node/fill/web_request.h"

#include <utility>

#include "protocol/limits.h"

namespace shoal::caching {
namespace {

// Waking every client for every packet would cost more than sending to them. What is less than this waits for
// the end of the request, or for the table's next tidying.
constexpr uint64_t kWorthPublishing = 256 * kKiB;

}  // namespace

WebRequest::WebRequest(Surroundings& title, Fills& fills, std::shared_ptr<Fill> fill, const Demand& demand,
                       size_t mirror)
    : title_(title),
      fills_(fills),
      fill_(std::move(fill)),
      restarts_(fill_->restarts),
      is_urgent_(demand.is_urgent),
      mirror_(mirror),
      wish_{object_path(fill_->id), demand.extent, fill_->size, fill_->attempts.should_revalidate(mirror)},
      extent_(demand.extent),
      position_(extent_.offset),
      paid_for_(is_urgent_ ? 0 : extent_.size) {
  if (!is_urgent_) title.node.uplink.count_background(paid_for_);
}

void WebRequest::start(WebClient& client) {
  auto lock = fills_.lock();
  if (is_void() || (wish_.file_size && !fill_->spool && !fills_.find_spool(lock, *fill_, *wish_.file_size)))
    return;
  lock.unlock();
  exchange_ = std::make_unique<Exchange>(client, mirror_, wish_, [this](uint64_t offset, ByteView bytes) {
    const uint64_t unpaid = bytes.size() - std::min<uint64_t>(bytes.size(), paid_for_);
    paid_for_ -= bytes.size() - unpaid;
    is_urgent_ ? title_.node.uplink.count_urgent(unpaid) : title_.node.uplink.count_background(unpaid);
    title_.meter.add(&Traffic::uplink_bytes, bytes.size());
    title_.filled += bytes.size();
    return receive(offset, bytes);
  });
}

bool WebRequest::begin_body(const Exchange& exchange) {
  auto lock = fills_.lock();
  if (is_void()) return false;
  Fill& fill = *fill_;
  const std::optional<uint64_t> size = exchange.file_size() ? exchange.file_size() : fill.size;
  if (size ? *size > limits::kObjectSize || size != fill.size.value_or(*size) : !exchange.is_whole_file()) {
    fault_ = {Fault::Kind::wrong, "the reply has the wrong size"};
    return false;
  }
  fill.size = size;
  // A server that ignores Range sends it all, which is as good.
  if (exchange.is_whole_file()) extent_ = {0, size.value_or(limits::kObjectSize)};
  if (size) extent_.size = std::min(extent_.end(), std::max(*size, extent_.offset)) - extent_.offset;
  fill.asked.add(extent_);
  is_abandoned_ = !fill.spool && !fills_.find_spool(lock, fill, size.value_or(limits::kObjectSize));
  if (is_abandoned_) return false;
  spool_ = fill.spool;
  if (std::ranges::count(fill.suppliers, mirror_, &Visit::mirror) == 0)
    fill.suppliers.push_back(exchange.visit());
  return true;
}

bool WebRequest::receive(uint64_t offset, ByteView bytes) {
  if (!std::exchange(has_body_, true) && !begin_body(*exchange_)) return false;
  position_ = offset + bytes.size();
  const uint64_t end = std::min(position_, extent_.end());
  auto lock = fills_.lock();
  // Bytes that have arrived may have been sent on, and never change.
  for (uint64_t from = std::max(offset, extent_.offset); from < end && !is_void();) {
    const Extent gap = fill_->arrived.first_gap({from, end - from});
    if (gap.size == 0) break;
    lock.unlock();
    const auto error = catch_error(ErrorCode::disk, [&] {
      spool_->file->write(gap.offset, bytes.subspan(gap.offset - offset, gap.size));
    });
    lock.lock();
    if (error && !is_void()) fills_.note_failed_write(*fill_, *error);
    if (is_void()) break;
    fill_->arrived.add(gap);
    unpublished_ += gap.size;
    made_progress_ = true;
    from = gap.end();
  }
  if (is_void()) return false;
  if (unpublished_ >= kWorthPublishing) {
    unpublished_ = 0;
    fill_->publish();
  }
  // A reply that ends here keeps its connection; one that goes on is cut off.
  return position_ <= extent_.end();
}

void WebRequest::land(Mirrors& mirrors) {
  if (made_progress_) mirrors.note_progress(mirror_);
  const auto lock = fills_.lock();
  if (is_void()) return;
  Fill& fill = *fill_;
  --fill.requests;
  if (exchange_ && !is_abandoned_) {
    const std::optional<Fault>& fault = fault_ ? fault_ : exchange_->fault();
    // A reply that told no size has ended with the object.
    if (!fault && made_progress_ && !fill.size)
      fill.size = std::min<uint64_t>(position_, limits::kObjectSize);
    const bool has_all = fill.is_complete() || (fill.size && extent_.offset >= *fill.size) ||
                         (made_progress_ && position_ >= extent_.end());
    if (!has_all)
      charge(mirrors, *exchange_, fault.value_or(Fault{Fault::Kind::wrong, "the reply ended too soon"}));
  }
  fill.release(extent_);
  if (!fill.size && fill.spool) fill.restart();
  fills_.note_arrival(fill);
}

void WebRequest::charge(Mirrors& mirrors, const Exchange& exchange, const Fault& fault) {
  Fill& fill = *fill_;
  if (made_progress_ && fill.size) {
    ++mirrors[mirror_].demerits;
    fill.attempts.forgive_denials();
  } else if (!made_progress_ && !fill.size && extent_.offset > 0 && fault.kind == Fault::Kind::wrong) {
    fill.asks_from_start = true;
  } else if (made_progress_ || mirrors.report(exchange.visit(), wish_.path, fault)) {
    fill.attempts.charge(exchange.visit(), fault);
  }
}

}  // namespace shoal::caching
