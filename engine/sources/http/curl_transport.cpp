#include <curl/curl.h>

#include <array>
#include <utility>

#include "engine/sources/http/system_certificates.h"
#include "engine/sources/http/system_proxy.h"
#include "engine/sources/http/transport.h"
#include "engine/sources/url.h"
#include "protocol/error.h"

namespace shoal {
namespace {

template <auto Free>
struct Deleter {
  void operator()(auto* pointer) const { Free(pointer); }
};

template <typename Type, auto Free>
using Owned = std::unique_ptr<Type, Deleter<Free>>;

void require(bool succeeded) {
  if (!succeeded)
    fail(ErrorCode::unavailable, "libcurl failed; check that memory and open files are to spare");
}

TransferEnd classify(CURLcode code) {
  switch (code) {
    case CURLE_OK:
      return TransferEnd::complete;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
      return TransferEnd::unreachable;
    case CURLE_BAD_CONTENT_ENCODING:
      return TransferEnd::undecodable;
    case CURLE_URL_MALFORMAT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return TransferEnd::misconfigured;
    default:
      return TransferEnd::broken;
  }
}

std::string resolve_url(const std::string& base, const std::string& reference) {
  const Owned<CURLU, curl_url_cleanup> url(curl_url());
  char* text = nullptr;
  if (curl_url_set(url.get(), CURLUPART_URL, base.c_str(), 0) != CURLUE_OK ||
      curl_url_set(url.get(), CURLUPART_URL, reference.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK ||
      curl_url_get(url.get(), CURLUPART_URL, &text, 0) != CURLUE_OK) {
    return {};
  }
  return Owned<char, curl_free>(text).get();
}

// What a transport shares with its transfers.
struct Session {
  TransportOptions options;
  Owned<CURLM, curl_multi_cleanup> multi;
  std::exception_ptr thrown;  // by a receiver; it must not pass through libcurl
  bool delivered = false;
};

class CurlTransfer final : public HttpTransfer {
 public:
  CurlTransfer(Session& session, const HttpRequest& request, HttpReceiver& receiver)
      : session_(session), receiver_(receiver), url_(request.url), easy_(curl_easy_init()) {
    require(easy_ != nullptr);
    for (const std::string& header : request.headers) {
      curl_slist* const list = curl_slist_append(headers_.get(), header.c_str());
      require(list != nullptr);
      if (!headers_) headers_.reset(list);
    }
    set(CURLOPT_URL, url_.c_str());
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (request.body) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
      set(CURLOPT_COPYPOSTFIELDS, request.body->data());
    } else if (!request.lent_body.empty()) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.lent_body.size()));
      set(CURLOPT_POSTFIELDS, request.lent_body.data());
    }
    if (request.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (!request.method.empty()) {
      set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    }
    choose_proxy();
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "Shoal");
    // Naming any encoding makes libcurl decode all that it knows.
    set(CURLOPT_ACCEPT_ENCODING, "identity");
    // HTTP/2 would put all requests under one connection's limits, and costs more CPU for each byte.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_BUFFERSIZE, static_cast<long>(session.options.read_size));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    set(CURLOPT_QUICK_EXIT, 1L);  // or a cancel would wait for a name lookup
#endif
    set(CURLOPT_PRIVATE, this);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_HEADERFUNCTION, &on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &on_data);
    set(CURLOPT_WRITEDATA, this);
    choose_certificates();
    require(curl_multi_add_handle(session.multi.get(), easy_.get()) == CURLM_OK);
  }

  ~CurlTransfer() override {
    curl_multi_remove_handle(session_.multi.get(), easy_.get());
  }

  uint64_t bytes_sent() const override {
    return static_cast<uint64_t>(info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T));
  }

  void finish(CURLcode code) {
    // The detailed text about a bad proxy address would quote its password.
    const bool detailed = error_[0] != '\0' && code != CURLE_COULDNT_RESOLVE_PROXY;
    receiver_.on_end(classify(code), detailed ? error_.data() : curl_easy_strerror(code));
  }

 private:
  void set(CURLoption option, auto value) {
    require(curl_easy_setopt(easy_.get(), option, value) == CURLE_OK);
  }

  template <typename Value>
  Value info(CURLINFO what) const {
    Value value{};
    curl_easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  std::string header(const char* name) const {
    curl_header* found = nullptr;
    return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
  }

  void choose_proxy() {
    const std::string proxy = session_.options.use_proxy ? system_proxy_for(url_) : "";
    // Where it is not set, libcurl follows the environment.
    if (!proxy.empty() || !session_.options.use_proxy) set(CURLOPT_PROXY, proxy.c_str());
  }

  void choose_certificates() {
    // Windows would refuse a certificate whose list of revocations is out of reach, as on a closed LAN.
    set(CURLOPT_SSL_OPTIONS, long{CURLSSLOPT_REVOKE_BEST_EFFORT});
    const std::string& ca_file = session_.options.ca_file;
    if (!ca_file.empty()) {
      set(CURLOPT_CAINFO, ca_file.c_str());
    } else if (url_.starts_with("https:") && !roots_to_check_by().empty()) {
      curl_blob roots{const_cast<char*>(roots_to_check_by().data()), roots_to_check_by().size(),
                      CURL_BLOB_NOCOPY};
      set(CURLOPT_CAINFO_BLOB, &roots);
    }
    // With no folder of certificates beside the bundle, libcurl parses it once and not for each connection.
    if (!ca_file.empty() || info<char*>(CURLINFO_CAINFO) != nullptr) {
      curl_easy_setopt(easy_.get(), CURLOPT_CAPATH, nullptr);
    }
  }

  HttpHead head() const {
    HttpHead head;
    head.status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
    const std::string encoding = header("Content-Encoding");
    head.encoded = !encoding.empty() && encoding != "identity";
    const auto length = info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    if (length >= 0) head.content_length = static_cast<uint64_t>(length);
    head.content_type = header("Content-Type");
    head.content_range = header("Content-Range");
    if (const std::string to = header("Location"); !to.empty()) head.location = resolve_url(url_, to);
    head.retry_after = std::chrono::seconds(info<curl_off_t>(CURLINFO_RETRY_AFTER));
    for (curl_header* next = nullptr;
         (next = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, next)) != nullptr;)
      head.headers.emplace_back(ascii_lower(next->name), next->value);
    return head;
  }

  // Gives libcurl the count that it takes for success, or else zero.
  size_t guarded(size_t count, const auto& deliver) {
    try {
      session_.delivered = true;
      return !session_.thrown && deliver() ? count : 0;
    } catch (...) {
      session_.thrown = std::current_exception();
      return 0;
    }
  }

  static size_t on_header(char* line, size_t /*one*/, size_t count, void* transfer) {
    auto& self = *static_cast<CurlTransfer*>(transfer);
    const bool is_blank = count > 0 && (line[0] == '\r' || line[0] == '\n');
    if (!is_blank || self.has_head_ || self.info<long>(CURLINFO_RESPONSE_CODE) < 200) return count;
    self.has_head_ = true;
    return self.guarded(count, [&] { return self.receiver_.on_head(self.head()); });
  }

  static size_t on_data(char* data, size_t /*one*/, size_t count, void* transfer) {
    auto& self = *static_cast<CurlTransfer*>(transfer);
    return self.guarded(count, [&] { return count == 0 || self.receiver_.on_body(as_bytes({data, count})); });
  }

  Session& session_;
  HttpReceiver& receiver_;
  const std::string url_;
  bool has_head_ = false;
  std::array<char, CURL_ERROR_SIZE> error_{};
  Owned<curl_slist, curl_slist_free_all> headers_;
  const Owned<CURL, curl_easy_cleanup> easy_;
};

class CurlTransport final : public HttpTransport {
 public:
  explicit CurlTransport(TransportOptions options) {
    static const bool initialised = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    require(initialised);
    session_.options = std::move(options);
    session_.multi.reset(curl_multi_init());
    require(session_.multi != nullptr);
    // By default the idle connections are closed as soon as few requests are under way.
    curl_multi_setopt(session_.multi.get(), CURLMOPT_MAXCONNECTS, 64L);
  }

  std::unique_ptr<HttpTransfer> start(const HttpRequest& request, HttpReceiver& receiver) override {
    return std::make_unique<CurlTransfer>(session_, request, receiver);
  }

  void poll(std::chrono::milliseconds timeout) override {
    CURLM* const multi = session_.multi.get();
    // While bytes flow, more are nearly always waiting.
    if (!std::exchange(session_.delivered, false)) {
      require(curl_multi_poll(multi, nullptr, 0, static_cast<int>(timeout.count()), nullptr) == CURLM_OK);
    }
    int count = 0;
    require(curl_multi_perform(multi, &count) == CURLM_OK);
    if (session_.thrown) std::rethrow_exception(std::exchange(session_.thrown, nullptr));
    while (const CURLMsg* const message = curl_multi_info_read(multi, &count)) {
      void* transfer = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
      static_cast<CurlTransfer*>(transfer)->finish(message->data.result);
    }
  }

  void wake() override { curl_multi_wakeup(session_.multi.get()); }

 private:
  Session session_;
};

}  // namespace

std::unique_ptr<HttpTransport> open_curl_transport(TransportOptions options) {
  return std::make_unique<CurlTransport>(std::move(options));
}

}  // namespace shoal
