#include "engine/bucket/client.h"

#include <random>
#include <utility>

#include "engine/bucket/xml.h"
#include "engine/sources/clock.h"
#include "engine/sources/http/http_date.h"
#include "engine/sources/http/pacing.h"
#include "engine/sources/http/small_request.h"
#include "engine/sources/open_source.h"
#include "engine/storage/serving.h"
#include "protocol/content_md5.h"
#include "protocol/parse_integer.h"

namespace shoal::bucket {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 20ms;
constexpr auto kStallTimeout = 20s;
constexpr auto kPartingTimeout = 2s;
constexpr std::chrono::milliseconds kFirstPause = 100ms;
constexpr std::chrono::milliseconds kLongestPause = 20s;
// About a minute of pauses; but a store that has never answered is more likely a mistyped one.
constexpr int kMostAttempts = 11;
constexpr int kMostFirstAttempts = 4;
constexpr size_t kErrorSize = 64 * kKiB;
constexpr size_t kReadSize = 256 * kKiB;
constexpr size_t kMostListed = 20'000'000;

bool is_passing(const Reply& reply) {
  const int status = reply.head.status;
  const std::string code = xml_text(reply.body, "Code");
  // 409 is two conditional writes at once, and the last two are a body that was garbled on its way.
  return (status >= 500 && status != 501) || status == 408 || status == 409 || status == 429 ||
         code == "RequestTimeout" || code == "BadDigest" || code == "XAmzContentSHA256Mismatch";
}

std::string describe(const Reply& reply) {
  const std::string code = xml_text(reply.body, "Code");
  return printable(fmt::format("HTTP {}{}{:.60}", reply.head.status, code.empty() ? "" : " ", code));
}

bool is_missing(const Reply& reply) {
  return reply.head.status == 404 && xml_text(reply.body, "Code") != "NoSuchBucket";
}

// Of a random length, so that editors who collided do not do so again.
void pause(const Context& context, int attempt, std::chrono::milliseconds asked) {
  const auto longest = std::min(kFirstPause * (1 << attempt), kLongestPause);
  const auto length = longest / 2 + std::chrono::milliseconds(std::random_device()()) % (longest / 2);
  const auto end = SteadyClock::now() + std::max(length, std::min(asked, kLongestPause));
  for (; SteadyClock::now() < end; std::this_thread::sleep_for(kTick)) context.check_cancelled();
}

}  // namespace

Client::Client(Context& context, const RepositoryAddress& address)
    : context_(context), options_(address.bucket), place_(address.location, options_) {
  const std::string keys = options_.access_key + options_.secret_key + options_.session_token;
  const auto is_plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (options_.access_key.empty() || options_.secret_key.empty() || !std::ranges::all_of(keys, is_plain))
    fail(ErrorCode::usage,
         "the keys for {} are incomplete, or hold a space or a strange letter; copy them again", place_.name);
}

int64_t Client::now() const {
  return seconds_since_1970() + clock_offset_;
}

std::unique_ptr<HttpTransport> Client::take_transport() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return open_curl_transport({options_.ca_file, kReadSize});
  std::unique_ptr<HttpTransport> transport = std::move(idle_.back());
  idle_.pop_back();
  return transport;
}

std::optional<Reply> Client::attempt(const Request& request, std::string& failure) {
  Url url = request.path.empty() ? place_.bucket_url : place_.url_of(request.path);
  url.query = to_query(request.query);
  HttpRequest http{
      .url = url.text(),
      .headers = sign_request(options_, request.method, url, request.headers,
                              request.body_hash ? *request.body_hash : sha256(request.body), now()),
      .method = request.method,
      .lent_body = request.body};
  // Or a large body would wait a round trip for leave to go.
  if (!request.body.empty()) http.headers.emplace_back("Expect:");

  std::unique_ptr<HttpTransport> transport = take_transport();
  std::optional<Reply> reply;
  {
    const SmallRequest sent(*transport, http, std::max(request.max_reply, kErrorSize));
    auto heard_at = SteadyClock::now();
    for (uint64_t moved = 0; !sent.has_ended(); transport->poll(kTick)) {
      if (!request.is_parting) context_.check_cancelled();
      if (std::exchange(moved, sent.bytes_moved()) != sent.bytes_moved()) heard_at = SteadyClock::now();
      if (SteadyClock::now() - heard_at > (request.is_parting ? kPartingTimeout : kStallTimeout)) break;
    }
    failure = sent.has_ended() ? sent.failure() : "it stalled";
    if (sent.end() == TransferEnd::misconfigured)
      fail(ErrorCode::unavailable, "cannot reach {}: {}; AWS_CA_BUNDLE names the certificates to trust",
           place_.bucket_url.shown(), failure);
    if (sent.head().status == 200 && request.method == "GET" &&
        sent.head().content_length > request.max_reply)
      fail(ErrorCode::damaged, "{}/{} is larger than it may be; restore it from a mirror or a backup",
           place_.name, request.path);
    if (sent.status() != 0) reply = {sent.head(), sent.body()};
  }
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(transport));
  return reply;
}

Reply Client::send(const Request& request) {
  for (int count = 1;; ++count) {
    if (request.before_attempt) request.before_attempt();
    std::string failure;
    std::optional<Reply> reply = attempt(request, failure);
    if (reply) {
      has_answered_ = true;
      // Requests are signed by the store's clock from then on, so a build machine's may be wrong.
      const auto date = parse_http_date(reply->head.header("date"));
      if (date) clock_offset_ = *date - seconds_since_1970();
      const bool was_skewed = date && xml_text(reply->body, "Code") == "RequestTimeTooSkewed" && count == 1;
      if (reply->is_ok() || (!is_passing(*reply) && !was_skewed)) return std::move(*reply);
      failure = describe(*reply);
    }
    if (request.is_parting || count >= (has_answered_ ? kMostAttempts : kMostFirstAttempts)) {
      fail(ErrorCode::unavailable,
           "{} keeps failing at {}: {}; check the endpoint, and run the command again", place_.name,
           place_.bucket_url.shown(), failure);
    }
    context_.log(LogLevel::step, "retrying method={} path={} reason={}", request.method, request.path,
                 failure);
    pause(context_, count - 1, reply ? reply->head.retry_after : 0s);
  }
}

void Client::require_ok(const Request& request, const Reply& reply) const {
  if (reply.is_ok()) return;
  const std::string what =
      fmt::format("{} {}/{} gave {}", request.method, place_.name, request.path, describe(reply));
  const std::string region = reply.head.header("x-amz-bucket-region");
  const std::string code = xml_text(reply.body, "Code");
  if (!region.empty() && region != options_.region)
    fail(ErrorCode::usage, "{}; the bucket is in another region, so add --region {:.40}", what,
         printable(region));
  if (code == "NoSuchBucket") fail(ErrorCode::usage, "{}; create the bucket first", what);
  if (reply.head.status == 401 || reply.head.status == 403 || code == "ExpiredToken")
    fail(ErrorCode::disk, "{}; check that the keys are current and may list, read and write there", what);
  fail(ErrorCode::unavailable, "{}; check --endpoint and --region", what);
}

Request Client::put(const std::string& path, ByteView bytes) {
  Request request{.method = "PUT",
                  .path = path,
                  .headers = {{"content-type", kRepositoryFileType},
                              {"cache-control", cache_control_for(path.starts_with("objects/"))}},
                  .body = bytes};
  if (std::string digest = content_md5(bytes); !digest.empty())
    request.headers["content-md5"] = std::move(digest);
  return request;
}

std::optional<StoredFile> Client::read(const std::string& path, size_t max_size) {
  const Request request{.path = path, .max_reply = max_size};
  const Reply reply = send(request);
  if (is_missing(reply)) return std::nullopt;
  require_ok(request, reply);
  return StoredFile{to_bytes(as_bytes(reply.body)), reply.head.header("etag")};
}

std::vector<ListedFile> Client::list(const std::string& folder) {
  std::vector<ListedFile> files;
  const std::string prefix = place_.prefix + folder + "/";
  Request request{.query = {{"list-type", "2"}, {"prefix", prefix}}};
  for (size_t pages = 0;; ++pages) {
    const Reply reply = send(request);
    require_ok(request, reply);
    for (const std::string_view entry : xml_elements(reply.body, "Contents")) {
      const std::string key = xml_text(entry, "Key");
      if (key.starts_with(prefix))
        files.push_back(
            {key.substr(place_.prefix.size()), parse_integer<uint64_t>(xml_text(entry, "Size")).value_or(0)});
    }
    // Half a listing would hide channels from a collection, so anything odd is a failure.
    const std::string is_truncated = xml_text(reply.body, "IsTruncated");
    if (is_truncated == "false") return files;
    const std::string next = xml_text(reply.body, "NextContinuationToken");
    if (next.empty() || std::exchange(request.query["continuation-token"], next) == next ||
        files.size() + pages > kMostListed)
      fail(ErrorCode::unavailable, "{} does not list its files as S3 does; check --endpoint", place_.name);
  }
}

std::optional<std::string> Client::put_if(Request request, const std::string& tag) {
  request.headers.insert(tag.empty() ? Fields::value_type("if-none-match", "*")
                                     : Fields::value_type("if-match", tag));
  const Reply reply = send(request);
  if (reply.head.status != 412 && !is_missing(reply)) {
    require_ok(request, reply);
    return reply.head.header("etag");
  }
  if (request.is_parting) return std::nullopt;
  // An attempt whose reply was lost may have won.
  const auto stored = read(request.path, std::max<size_t>(request.body.size() * 2, request.max_reply));
  return stored && std::ranges::equal(stored->bytes, request.body) ? std::optional(stored->tag)
                                                                   : std::nullopt;
}

std::unique_ptr<Source> Client::open_source() {
  NetworkOptions network{.ca_file = options_.ca_file};
  network.sign = [this](HttpRequest& request, bool /*rejected*/) {
    if (const auto url = Url::parse(request.url))
      std::ranges::move(sign_request(options_, "GET", *url, {}, sha256({}), now()),
                        back_inserter(request.headers));
    return true;
  };
  return shoal::open_source(context_, std::array{place_.url_of("").text()}, std::move(network));
}

}  // namespace shoal::bucket
