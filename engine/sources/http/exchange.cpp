#include "engine/sources/http/exchange.h"

#include <charconv>
#include <utility>

namespace shoal {
namespace {

using Kind = Fault::Kind;

constexpr unsigned kMaxRedirects = 8;
// Long enough for a person to sign in.
constexpr int kStallTimeoutsForSigning = 8;
// The body of an error or a redirect is read only if it is this short, to keep the connection.
constexpr uint64_t kLongestIgnoredBody = 16 * kKiB;
constexpr std::string_view kPortal =
    "a web page came instead of the file, as from a captive portal (sign in to the network in a browser)";

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

// The first offset in "bytes 10-19/100".
std::optional<uint64_t> range_start(std::string_view content_range) {
  constexpr std::string_view kUnit = "bytes ";
  if (!ascii_lower(content_range).starts_with(kUnit)) return std::nullopt;
  uint64_t start = 0;
  const char* const end = content_range.data() + content_range.size();
  if (std::from_chars(content_range.data() + kUnit.size(), end, start).ec != std::errc()) return std::nullopt;
  return start;
}

// The last number in it.
std::optional<uint64_t> range_total(std::string_view content_range) {
  const size_t slash = content_range.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  uint64_t total = 0;
  const char* const end = content_range.data() + content_range.size();
  if (std::from_chars(content_range.data() + slash + 1, end, total).ec != std::errc()) return std::nullopt;
  return total;
}

}  // namespace

Exchange::Exchange(WebClient& client, size_t mirror, Wish wish, Sink sink)
    : client_(client), mirror_(client.mirrors[mirror]), wish_(std::move(wish)), sink_(std::move(sink)) {
  client.hold([&] { visit_ = client.mirrors.visit(mirror); });
  url_ = mirror_.base;
  url_.path += "/" + wish_.path;
  if (mirror_.credentials) url_.add_query(mirror_.credentials->query);
  secret_query_ = url_.query;
  send();
  ++mirror_.requests_in_flight;
}

Exchange::~Exchange() {
  --mirror_.requests_in_flight;
}

void Exchange::send() {
  HttpRequest request{url_.text(), {}};
  if (url_.same_server(mirror_.base)) {
    request.headers = mirror_.headers;
    if (mirror_.credentials) std::ranges::copy(mirror_.credentials->headers, back_inserter(request.headers));
  }
  if (wish_.range && !mirror_.garbles_ranges) {
    request.headers.push_back(fmt::format("Range: bytes={}-{}", wish_.range->offset, wish_.range->end() - 1));
  }
  if (wish_.revalidate || !is_immutable(wish_.path)) request.headers.emplace_back("Cache-Control: no-cache");
  // A node then gives its newest channel, even if it lacks that release.
  if (wish_.revalidate && !is_immutable(wish_.path)) request.headers.emplace_back("Pragma: no-cache");
  if (mirror_.can_sign && url_.same_server(mirror_.base)) client_.hold([&] { sign(request); });
  redirecting_ = transfer_ended_ = false;
  position_ = 0;
  transfer_.reset();
  transfer_ = client_.transport().start(request, *this);
  last_heard_ = client_.reading_time();
  ++client_.requests_made;
}

void Exchange::sign(HttpRequest& request) {
  const auto deadline = SteadyClock::now() + kStallTimeoutsForSigning * client_.options.stall_timeout;
  while (!client_.options.sign(request,
                               std::exchange(mirror_.renewals_told, mirror_.renewals) != mirror_.renewals)) {
    client_.context.check_cancelled();
    if (SteadyClock::now() > deadline)
      fail(ErrorCode::unavailable, "no credentials came for {}; sign in and try again", mirror_.base.shown());
    std::this_thread::sleep_for(WebClient::kTick);
  }
  check_headers(request.headers);
  const std::optional<Url> url = Url::parse(request.url);
  if (!url) fail(ErrorCode::usage, "the signed form of {} is not an http or https URL", url_.shown());
  request.url = url->text();
  signed_query_ = url->query;
}

bool Exchange::advance() {
  if (over_) return true;
  const std::chrono::milliseconds timeout = client_.options.stall_timeout;
  if (!transfer_ended_ && client_.reading_time() - last_heard_ > timeout) {
    on_end(TransferEnd::broken, fmt::format("it stalled: nothing arrived for {:g} s",
                                            std::chrono::duration<double>(timeout).count()));
  }
  if (!transfer_ended_) return false;
  if (!redirecting_) return true;
  send();
  return false;
}

std::optional<uint64_t> Exchange::announced_size() const {
  return is_whole_file() && !head_.encoded ? head_.content_length : std::nullopt;
}

std::optional<uint64_t> Exchange::file_size() const {
  return head_.status == 206 && !head_.encoded ? range_total(head_.content_range) : announced_size();
}

bool Exchange::on_head(const HttpHead& head) {
  if (over_) return false;
  last_heard_ = client_.reading_time();
  head_ = head;
  if (head.status == 200 || head.status == 206) {
    has_body_ = true;
    if (wish_.range) mirror_.honours_ranges = head.status == 206;
    return head.status == 200 || begin_range();
  }
  if (is_redirect(head.status) && client_.server_kind != ServerKind::node) {
    plan_redirect();
  } else {
    fault_ = judge_status();
  }
  // Bytes after a 304 would be taken for the next reply, so its connection is not kept.
  return head.status != 304 && head.content_length.value_or(~uint64_t{0}) <= kLongestIgnoredBody;
}

Fault Exchange::judge_status() const {
  const int status = head_.status;
  const std::string reason = fmt::format("HTTP {}", status);
  if (status == 404 || status == 410) return {Kind::missing, reason + ", not found"};
  if (status == 502 && client_.server_kind == ServerKind::node) {
    return {Kind::missing, reason + ", the node cannot get it"};
  }
  if (status == 401 || status == 403) {
    const bool may_change = mirror_.can_renew() || redirects_ > 0;
    const Kind kind = may_change ? Kind::denied : status == 403 ? Kind::missing : Kind::hopeless;
    return {.kind = kind, .reason = reason + ", access denied", .may_be_absent = status == 403};
  }
  if (status == 407) return {Kind::hopeless, reason + ", the proxy wants a user and password"};
  if (status == 511) return {Kind::unreachable, std::string(kPortal)};
  if (status == 416) return {Kind::wrong, reason + ", the file is too short"};
  if (status == 408 || status == 429 || status >= 500) return {Kind::failing, reason, head_.retry_after};
  // Some CDNs answer an expired signature with 400.
  return {status == 400 && redirects_ > 0 ? Kind::denied : Kind::wrong, reason};
}

bool Exchange::begin_range() {
  const std::optional<uint64_t> start = range_start(head_.content_range);
  if (!start || *start > wish_.range.value_or(Extent{}).offset) {
    return end_with(
        {Kind::wrong, fmt::format("the reply holds another range: '{:.60}'", head_.content_range)});
  }
  position_ = *start;
  return true;
}

void Exchange::plan_redirect() {
  std::optional<Url> target = Url::parse(head_.location);
  if (!target) {
    fault_ = {Kind::hopeless, "it redirects to something that is not an http or https URL"};
  } else if (++redirects_ > kMaxRedirects) {
    fault_ = {Kind::hopeless, fmt::format("it redirects more than {} times", kMaxRedirects)};
  } else {
    if (!target->same_server(mirror_.base)) {
      target->remove_query(signed_query_);
      target->remove_query(secret_query_);
    } else {
      if (target->query.empty()) target->query = secret_query_;
      if (target->user_info.empty()) target->user_info = mirror_.base.user_info;
    }
    url_ = std::move(*target);
    redirecting_ = true;
  }
}

// An object may hold a game's own web page, so it takes more than looks.
bool Exchange::is_web_page(ByteView start) const {
  if (wish_.file_size && announced_size() == wish_.file_size) return false;
  std::string text = ascii_lower(as_text(start).substr(0, 256));
  text.erase(0, text.find_first_not_of(" \t\r\n\xef\xbb\xbf"));
  if (ascii_lower(head_.content_type).starts_with("text/html") && text.starts_with('<')) return true;
  const bool cannot_be_the_file = !is_immutable(wish_.path) || (wish_.file_size && announced_size());
  return cannot_be_the_file && (text.starts_with("<!doctype html") || text.starts_with("<html"));
}

bool Exchange::on_body(ByteView bytes) {
  if (over_) return false;
  if (!has_body_) return (position_ += bytes.size()) <= kLongestIgnoredBody;
  if (position_ == 0 && is_whole_file() && is_web_page(bytes)) {
    return end_with({Kind::unreachable, std::string(kPortal)});
  }
  while (!bytes.empty() && !over_) {
    // The cap may have been lowered since the transport was told how much to read at once.
    const ByteView step = bytes.first(std::min(bytes.size(), client_.rate_limit.step_size()));
    count_received(step.size());
    if (client_.rate_limit.get() > 0)
      client_.hold([&] { client_.rate_limit.pass(client_.context, step.size()); });
    if (!sink_(position_, step)) over_ = true;
    position_ += step.size();
    bytes = bytes.subspan(step.size());
  }
  count_received(bytes.size());
  last_heard_ = client_.reading_time();
  return !over_;
}

void Exchange::count_received(size_t bytes) {
  client_.bytes_received += bytes;
  mirror_.bytes_received += bytes;
}

void Exchange::on_end(TransferEnd end, std::string_view reason) {
  transfer_ended_ = true;
  if (over_ || fault_ || redirecting_ || (end == TransferEnd::complete && has_body_)) return;
  Kind kind = Kind::failing;
  if (end == TransferEnd::unreachable) kind = Kind::unreachable;
  if (end == TransferEnd::misconfigured) kind = Kind::hopeless;
  if (end == TransferEnd::undecodable) kind = Kind::wrong;
  if (end == TransferEnd::undecodable && head_.status == 206) mirror_.garbles_ranges = true;
  const bool is_tls = end == TransferEnd::misconfigured && url_.scheme == "https";
  fault_ = {kind, fmt::format("{}{}", reason, is_tls ? " (--ca-file names the certificates to trust)" : "")};
}

bool Exchange::end_with(Fault fault) {
  fault_ = std::move(fault);
  over_ = true;
  return false;
}

}  // namespace shoal
