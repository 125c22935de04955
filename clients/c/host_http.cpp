// The host's HTTP client, and its hook that signs requests.
#include "clients/c/handles.h"
#include "clients/c/host.h"

struct shoal_signing {
  std::optional<std::string> url;
  std::vector<std::string> headers;
  bool is_malformed = false;
};

namespace shoal::c {
namespace {

constexpr size_t kMostSignedHeaders = 64;

// Points into `request`.
class RequestView {
 public:
  RequestView(uint64_t id, const HttpRequest& request) {
    for (const std::string& header : request.headers) headers_.push_back(header.c_str());
    headers_.push_back(nullptr);
    view = {id, request.url.c_str(), headers_.data(), nullptr, static_cast<uint32_t>(request.headers.size())};
    if (!request.body) return;
    view.body = reinterpret_cast<const uint8_t*>(request.body->c_str());
    view.body_size = static_cast<uint32_t>(request.body->size());
  }

  shoal_request view{};

 private:
  std::vector<const char*> headers_;
};

ErrorCode to_error_code(shoal_code code) {
  const bool is_known =
      (code >= SHOAL_ERROR_INTERNAL && code <= SHOAL_ERROR_WAITING) || code == SHOAL_ERROR_CANCELLED;
  return is_known ? static_cast<ErrorCode>(code) : ErrorCode::unavailable;
}

void edit(shoal_signing* signing, const std::function<void()>& change) noexcept {
  if (signing != nullptr && guarded(nullptr, change) != SHOAL_OK) signing->is_malformed = true;
}

TransferEnd to_end(int32_t end) {
  return end == SHOAL_HTTP_COMPLETE      ? TransferEnd::complete
         : end == SHOAL_HTTP_UNREACHABLE ? TransferEnd::unreachable
         : end == SHOAL_HTTP_REFUSED     ? TransferEnd::misconfigured
                                         : TransferEnd::broken;
}

template <typename Answer>
int32_t relay(shoal_engine* engine, uint64_t id, const Answer& answer) noexcept {
  if (engine == nullptr || !engine->http) return SHOAL_HTTP_STOP;
  bool goes_on = false;
  // A piece that is lost must end the request, or the next would take its place.
  if (guarded(nullptr, [&] { goes_on = answer(*engine->http); }) != SHOAL_OK)
    shoal_http_end(engine, id, SHOAL_HTTP_BROKEN, "a piece of the reply was lost");
  return goes_on ? SHOAL_HTTP_GO_ON : SHOAL_HTTP_STOP;
}

}  // namespace

std::unique_ptr<library::HttpRelay> host_http(const shoal_http_functions* functions, shoal_engine* engine) {
  if (functions == nullptr) return nullptr;
  const shoal_http_functions host = read_sized(functions, "http");
  required(host.start, "http->start");
  return std::make_unique<library::HttpRelay>(
      [host, engine](uint64_t id, const HttpRequest& request) {
        const RequestView given(id, request);
        host.start(host.user, engine, &given.view);
      },
      [host](uint64_t id) {
        if (host.cancel != nullptr) host.cancel(host.user, id);
      });
}

decltype(NetworkOptions::sign) host_signer(shoal_sign_function sign, void* user) {
  if (sign == nullptr) return {};
  return [sign, user](HttpRequest& request, bool rejected) {
    shoal_signing signing;
    const RequestView given(0, request);
    const shoal_code code = sign(user, &given.view, rejected ? 1 : 0, &signing);
    if (code == SHOAL_PENDING) return false;
    if (code != SHOAL_OK)
      fail(to_error_code(code), "the host did not sign the request for {}; sign in and try again",
           redacted(request.url));
    if (signing.is_malformed)
      fail(ErrorCode::usage,
           "the host signed a request with an empty value, one that is not UTF-8, or over {} headers",
           kMostSignedHeaders);
    if (signing.url) request.url = std::move(*signing.url);
    request.headers.insert(request.headers.end(), signing.headers.begin(), signing.headers.end());
    return true;
  };
}

}  // namespace shoal::c

using namespace shoal;
using namespace shoal::c;

void shoal_signing_set_url(shoal_signing* signing, const char* url) {
  edit(signing, [&] { signing->url = to_required_text(url, "url"); });
}

void shoal_signing_add_header(shoal_signing* signing, const char* header) {
  edit(signing, [&] {
    if (signing->headers.size() == kMostSignedHeaders) fail(ErrorCode::usage, "too many headers");
    signing->headers.push_back(to_required_text(header, "header"));
  });
}

int32_t shoal_http_head(shoal_engine* engine, uint64_t id, int32_t status, const char* headers) {
  return relay(engine, id, [&](library::HttpRelay& http) {
    return http.head(id, status, headers == nullptr ? "" : headers);
  });
}

int32_t shoal_http_body(shoal_engine* engine, uint64_t id, const uint8_t* bytes, uint32_t count) {
  return relay(engine, id, [&](library::HttpRelay& http) {
    return http.body(id, count == 0 ? ByteView() : ByteView(&required(bytes, "bytes"), count));
  });
}

void shoal_http_end(shoal_engine* engine, uint64_t id, int32_t end, const char* reason) {
  with(engine, [&] {
    if (engine->http)
      engine->http->end(id, to_end(end), reason == nullptr ? "the host's HTTP failed" : reason);
  });
}
