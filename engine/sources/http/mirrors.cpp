#include "engine/sources/http/mirrors.h"

#include "protocol/limits.h"

namespace shoal {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Kind = Fault::Kind;

constexpr milliseconds kFirstBackoff = 100ms;
constexpr milliseconds kLongestBackoff = 4s;
constexpr std::chrono::seconds kLongestRetryAfter = 30s;
// How long to keep trying a mirror that has never delivered anything.
constexpr milliseconds kPatienceIfUnreachable = 1500ms;
constexpr milliseconds kPatienceIfFailing = 5s;
constexpr unsigned kFewestFailures = 3;
// An outage costs far more time than a missing file does.
constexpr uint64_t kOutageDemerits = 16;
constexpr unsigned kPointsForDenial = 4;
constexpr size_t kMirrorsInMessage = 4;
constexpr size_t kHeaderSize = 16 * kKiB;

}  // namespace

void check_headers(std::span<const std::string> headers) {
  const auto is_control = [](uint8_t byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; };
  for (const std::string& header : headers) {
    const size_t name_end =
        ascii_lower(header).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~");
    if (name_end == 0 || name_end == std::string::npos || header[name_end] != ':' ||
        header.size() > kHeaderSize || std::ranges::any_of(as_bytes(header), is_control)) {
      fail(ErrorCode::usage,
           "an HTTP header is malformed; write it as 'Name: value', on one line of at most {} "
           "bytes",
           kHeaderSize);
    }
  }
}

void Attempts::charge(const Visit& visit, const Fault& fault) {
  if (records_.size() <= visit.mirror) records_.resize(visit.mirror + 1);
  Record& record = records_[visit.mirror];
  if (fault.kind == Kind::denied) {
    // While other requests succeed, this one may just have been last in line for short-lived credentials.
    const bool others_succeed = record.denial_points > 0 && visit.deliveries != record.deliveries;
    record.denial_points += others_succeed ? 1 : kPointsForDenial;
    record.deliveries = visit.deliveries;
  } else {
    record.refusals += fault.kind == Kind::missing ? Mirrors::kMaxTries : 1;
  }
  if (!record.fault || record.fault->kind != Kind::untrusted) record.fault = fault;
}

void Attempts::forgive_denials() {
  for (Record& record : records_) record.denial_points = 0;
}

bool Attempts::allows(size_t mirror, unsigned max_tries) const {
  return mirror >= records_.size() ||
         (records_[mirror].refusals < max_tries &&
          records_[mirror].denial_points < Mirrors::kMaxTries * kPointsForDenial);
}

const Fault* Attempts::last_fault(size_t mirror) const {
  if (mirror >= records_.size()) return nullptr;
  const std::optional<Fault>& fault = records_[mirror].fault;
  return fault ? &*fault : nullptr;
}

void Mirrors::add(Url base, bool is_own) {
  while (base.path.ends_with('/')) base.path.pop_back();
  const auto is_same = [&](const Mirror& known) {
    return known.base.shown() == base.shown() && (base.query.empty() || known.base.query == base.query);
  };
  if (std::ranges::any_of(mirrors_, is_same) || (!is_own && mirrors_.size() >= 2 * limits::kMirrors)) return;
  Mirror mirror{.base = std::move(base),
                .can_authorize = is_own && options_.authorize,
                .can_sign = is_own && options_.sign};
  if (is_own && (mirrors_.empty() || mirrors_.front().base.same_server(mirror.base))) {
    mirror.headers = options_.headers;
  }
  mirrors_.push_back(std::move(mirror));
}

void Mirrors::reconsider() {
  for (Mirror& mirror : mirrors_) mirror.given_up = false;
}

size_t Mirrors::best() const {
  return static_cast<size_t>(std::ranges::min_element(mirrors_, {}, &Mirror::demerits) - mirrors_.begin());
}

std::optional<size_t> Mirrors::choose(const Attempts& attempts, unsigned max_tries) const {
  const auto now = SteadyClock::now();
  std::optional<size_t> chosen;
  for (size_t index = 0; index < mirrors_.size(); ++index) {
    const Mirror& mirror = mirrors_[index];
    // One request at a time finds out whether an outage is over.
    const bool is_resting = now < mirror.retry_at || (mirror.failures > 0 && mirror.requests_in_flight > 0);
    if (mirror.given_up || is_resting || !attempts.allows(index, max_tries)) continue;
    if (!chosen || mirror.demerits < mirrors_[*chosen].demerits) chosen = index;
  }
  return chosen;
}

bool Mirrors::has_hope(const Attempts& attempts, unsigned max_tries) const {
  for (size_t index = 0; index < mirrors_.size(); ++index) {
    if (!mirrors_[index].given_up && attempts.allows(index, max_tries)) return true;
  }
  return false;
}

Visit Mirrors::visit(size_t index) {
  Mirror& mirror = mirrors_[index];
  if (mirror.can_authorize && !mirror.credentials) {
    Credentials credentials = options_.authorize(mirror.base.shown());
    check_headers(credentials.headers);
    mirror.credentials = std::move(credentials);
  }
  return {index, mirror.renewals, mirror.deliveries, SteadyClock::now()};
}

void Mirrors::note_progress(size_t index) {
  Mirror& mirror = mirrors_[index];
  ++mirror.deliveries;
  mirror.failures = 0;
  mirror.given_up = false;
}

bool Mirrors::report(const Visit& visit, const std::string& path, const Fault& fault) {
  Mirror& mirror = mirrors_[visit.mirror];
  if (fault.kind == Kind::wrong || fault.kind == Kind::untrusted) {
    log_refusal(context_, mirror.shown(path), fault.reason);
  } else {
    context_.log(LogLevel::step, "request failed url={} reason={}", mirror.shown(path), fault.reason);
  }
  if (fault.is_about_mirror()) {
    back_off(mirror, visit, fault);
    return false;
  }
  if (fault.kind != Kind::denied) {
    ++mirror.demerits;
    return true;
  }
  // Requests that were under way with the old credentials say nothing about the new ones.
  if (visit.renewals != mirror.renewals) return false;
  if (mirror.renewals > 0 && mirror.deliveries == mirror.deliveries_at_renewal) ++mirror.demerits;
  if (mirror.can_renew()) {
    mirror.deliveries_at_renewal = mirror.deliveries;
    mirror.credentials.reset();
    ++mirror.renewals;
  }
  return true;
}

void Mirrors::back_off(Mirror& mirror, const Visit& visit, const Fault& fault) {
  const auto now = SteadyClock::now();
  mirror.trouble = fault.reason;
  mirror.retry_at = std::max(mirror.retry_at, now + std::clamp(fault.retry_after, 0s, kLongestRetryAfter));
  // Requests that fail together count once.
  if (visit.started < mirror.last_failure) return;
  mirror.last_failure = now;
  if (mirror.failures++ == 0) mirror.first_failure = now;
  mirror.demerits += kOutageDemerits;

  milliseconds patience = options_.outage_patience.value_or(2 * options_.stall_timeout);
  if (mirror.deliveries == 0 && fault.retry_after <= 0s) {
    patience =
        std::min(patience, fault.kind == Kind::unreachable ? kPatienceIfUnreachable : kPatienceIfFailing);
  }
  const auto deadline = mirror.first_failure + patience;
  mirror.given_up = fault.kind == Kind::hopeless || (mirror.failures >= kFewestFailures && now >= deadline);

  const milliseconds longest =
      std::min(kFirstBackoff * (1 << std::min(mirror.failures - 1, 8U)), kLongestBackoff);
  const milliseconds wait(std::uniform_int_distribution(longest.count() / 2, longest.count())(jitter_));
  mirror.retry_at = std::max(mirror.retry_at, std::min(now + wait, deadline));
}

std::map<std::string, uint64_t> Mirrors::bytes_received() const {
  std::map<std::string, uint64_t> bytes;
  for (const Mirror& mirror : mirrors_) bytes[mirror.base.shown()] += mirror.bytes_received;
  return bytes;
}

bool Mirrors::is_missing_everywhere(const Attempts& attempts) const {
  for (size_t index = 0; index < mirrors_.size(); ++index) {
    const Fault* const fault = attempts.last_fault(index);
    if (fault == nullptr || (fault->kind != Kind::missing && !fault->may_be_absent)) return false;
  }
  return true;
}

SourceFailure Mirrors::failure(const std::string& path, const Attempts& attempts) const {
  std::string causes;
  bool refused = false;
  for (size_t index = 0; index < mirrors_.size(); ++index) {
    const Mirror& mirror = mirrors_[index];
    const Fault* const fault = attempts.last_fault(index);
    if (fault != nullptr && fault->kind == Kind::untrusted) {
      return {true, fmt::format("cannot use {}: {}", mirror.shown(path), fault->reason)};
    }
    refused = refused || (fault != nullptr && fault->is_refusal);
    if (index >= kMirrorsInMessage) continue;
    const std::string& reason = mirror.given_up || fault == nullptr ? mirror.trouble : fault->reason;
    causes += fmt::format("{}{}: {}", index == 0 ? "" : ", nor ", mirror.shown(path), printable(reason));
  }
  if (mirrors_.size() > kMirrorsInMessage) causes += ", nor from the other mirrors";
  const std::string_view advice = attempts.any()
                                      ? "check that the repository there is complete and open to you"
                                      : "check the address and the network, then try again";
  return {false, fmt::format("cannot get {}; {}", causes, advice), refused};
}

}  // namespace shoal
