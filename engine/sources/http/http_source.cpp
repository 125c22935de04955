#include "engine/sources/http/http_source.h"

#include "engine/sources/http/downloads.h"

namespace shoal {
namespace {

class HttpSource final : public Source {
 public:
  HttpSource(Context& context, std::span<const Url> urls, NetworkOptions options)
      : client_(context, std::move(options)) {
    for (const Url& url : urls) client_.mirrors.add(url, true);
  }

  bool read_file(const std::string& path, size_t max_size, Presence presence,
                 const AcceptFile& accept) override {
    return download_file(client_, path, max_size, presence, accept);
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    download_parts(client_, parts, accept, options);
  }

  void add_mirrors(std::span<const std::string> urls) override {
    for (const std::string& text : urls) {
      if (std::optional<Url> url = Url::parse(text)) client_.mirrors.add(std::move(*url), false);
    }
  }

  uint64_t bytes_received() const override { return client_.bytes_received; }
  uint64_t requests_made() const override { return client_.requests_made; }
  std::map<std::string, uint64_t> bytes_by_mirror() const override {
    return client_.mirrors.bytes_received();
  }

 private:
  WebClient client_;
};

}  // namespace

std::unique_ptr<Source> open_http_source(Context& context, std::span<const Url> urls,
                                         NetworkOptions options) {
  return std::make_unique<HttpSource>(context, urls, std::move(options));
}

}  // namespace shoal
