#include "engine/sources/open_source.h"

#include <mutex>

#include "engine/sources/folder_source.h"
#include "engine/sources/http/http_source.h"
#include "engine/sources/node_first.h"
#include "engine/sources/refusal.h"
#include "engine/sources/remaining_parts.h"
#include "store/files.h"

namespace shoal {
namespace {

// Why the sources asked so far gave nothing. Thread-safe.
class Failures {
 public:
  void add(const Error& error) {
    const std::lock_guard lock(mutex_);
    if (untrusted_) return;
    refused_ = refused_ || SourceFailure::is_refusal(error);
    untrusted_ = error.code() == ErrorCode::untrusted;
    message_ = untrusted_ || message_.empty() ? error.what() : message_ + "; also, " + error.what();
  }

  void throw_if_any() {
    const std::lock_guard lock(mutex_);
    if (!message_.empty()) throw SourceFailure(untrusted_, message_, refused_);
  }

 private:
  std::mutex mutex_;
  bool untrusted_ = false;
  bool refused_ = false;
  std::string message_;
};

// Whether it may be a URL whose scheme was forgotten, which an error about a folder would print whole.
bool may_hold_token(std::string_view location) {
  return location.find('=', location.find('?')) != location.npos ||
         location.find('@', location.find(':')) != location.npos;
}

// Asks each source in turn for what the ones before it lacked. Each folder is one source, and all URLs
// together are another.
class SourceChain final : public Source {
 public:
  SourceChain(Context& context, std::span<const std::string> locations, NetworkOptions options)
      : context_(context), options_(std::move(options)) {
    std::vector<Url> urls;
    size_t folders_before_urls = 0;
    for (const std::string& location : locations) {
      if (location.empty()) fail(ErrorCode::usage, "a source is empty; give a URL or a repository folder");
      if (!is_url(location)) {
        if (may_hold_token(location) && !context.fs.info(to_path(location)).exists()) {
          fail(ErrorCode::usage, "a source is neither a folder nor a URL; start a URL with https://");
        }
        links_.push_back({location, open_folder_source(context, to_path(location))});
        if (urls.empty()) ++folders_before_urls;
      } else if (std::optional<Url> url = Url::parse(location)) {
        urls.push_back(std::move(*url));
      } else {
        fail(ErrorCode::usage, "'{}' is not a valid source; write it like https://cdn.example.com/game",
             printable(redacted(location).substr(0, 200)));
      }
    }
    check_headers(options_.headers);
    if (folders_before_urls > 0) options_.headers.clear();
    if (!urls.empty()) add_web(urls, folders_before_urls);
  }

  bool read_file(const std::string& path, size_t max_size, Presence presence,
                 const AcceptFile& accept) override {
    if (presence == Presence::likely_absent) {
      return links_.front().source->read_file(path, max_size, presence, accept);
    }
    Failures failures;
    for (auto link = links_.begin(); link != links_.end(); ++link) {
      try {
        if (!link->source->read_file(path, max_size, presence, accept)) continue;
        std::rotate(links_.begin(), link, link + 1);
        return true;
      } catch (const SourceFailure& failure) {
        failures.add(failure);
      }
    }
    failures.throw_if_any();
    return false;
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    if (links_.size() == 1) return links_.front().source->read_parts(parts, accept, options);
    RemainingParts remaining(parts);
    Failures failures;
    const auto accept_and_note = [&](size_t index, ByteView bytes, unsigned worker) {
      try {
        accept(index, bytes, worker);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::untrusted) failures.add(error);
        throw;
      }
    };
    bool any_answered = false;
    for (const Link& link : links_) {
      try {
        // The last source says why it failed; those before it pass on what they lack.
        const bool must_supply = &link == &links_.back() && !options.on_unusable;
        remaining.read_from(*link.source, accept_and_note, options, must_supply);
        if (remaining.empty() || (options.is_moot && options.is_moot())) return;
        any_answered = true;
        failures.add(SourceFailure(false, fmt::format("{} has no good copy of {}", link.name,
                                                      object_path(remaining.first().object.id))));
      } catch (const SourceFailure& failure) {
        failures.add(failure);
      }
    }
    if (!options.on_unusable || !any_answered) failures.throw_if_any();
    remaining.report_unusable(options);
  }

  void add_mirrors(std::span<const std::string> urls) override {
    const auto is_valid = [](const std::string& url) { return Url::parse(url).has_value(); };
    if (web_ == nullptr && std::ranges::any_of(urls, is_valid)) add_web({}, links_.size());
    if (web_ != nullptr) web_->add_mirrors(urls);
  }

  uint64_t bytes_received() const override { return sum_of(&Source::bytes_received); }
  uint64_t requests_made() const override { return sum_of(&Source::requests_made); }

  std::map<std::string, uint64_t> bytes_by_mirror() const override {
    std::map<std::string, uint64_t> bytes;
    for (const Link& link : links_) bytes.merge(link.source->bytes_by_mirror());
    return bytes;
  }

 private:
  struct Link {
    std::string name;
    std::unique_ptr<Source> source;
  };

  void add_web(std::span<const Url> urls, size_t position) {
    Link link{urls.empty() ? "each mirror" : urls.front().shown(),
              open_http_source(context_, urls, options_)};
    web_ = link.source.get();
    links_.insert(links_.begin() + static_cast<ptrdiff_t>(position), std::move(link));
  }

  uint64_t sum_of(uint64_t (Source::*count)() const) const {
    uint64_t sum = 0;
    for (const Link& link : links_) sum += (*link.source.*count)();
    return sum;
  }

  Context& context_;
  NetworkOptions options_;
  std::vector<Link> links_;
  Source* web_ = nullptr;
};

}  // namespace

std::unique_ptr<Source> open_source(Context& context, std::span<const std::string> locations,
                                    NetworkOptions options) {
  if (locations.empty()) fail(ErrorCode::usage, "there is no source; give a URL or a repository folder");
  const auto open_origin = [&](NetworkOptions network) -> std::unique_ptr<Source> {
    return std::make_unique<SourceChain>(context, locations, std::move(network));
  };
  if (options.node.empty()) return open_origin(std::move(options));
  return open_node_first(context, std::move(options), open_origin);
}

}  // namespace shoal
