#include "engine/sources/http/downloads.h"
#include "engine/sources/http/exchange.h"

namespace shoal {
namespace {

class FileDownload {
 public:
  FileDownload(WebClient& client, const std::string& path, size_t max_size, const Source::AcceptFile& accept)
      : client_(client), path_(path), max_size_(max_size), accept_(accept) {}

  bool try_once() {
    Visit visit;
    const std::optional<Fault> fault = attempt(client_.mirrors.best(), visit);
    if (fault && fault->kind != Fault::Kind::missing && !fault->may_be_absent) {
      client_.mirrors.report(visit, path_, *fault);
    }
    return !fault;
  }

  bool try_everywhere() {
    Mirrors& mirrors = client_.mirrors;
    while (mirrors.has_hope(attempts_, Mirrors::kMaxTries)) {
      const std::optional<size_t> mirror = mirrors.choose(attempts_, Mirrors::kMaxTries);
      if (!mirror) {
        client_.poll();
        continue;
      }
      Visit visit;
      const std::optional<Fault> fault = attempt(*mirror, visit);
      if (!fault) return true;
      if (mirrors.report(visit, path_, *fault)) attempts_.charge(visit, *fault);
    }
    if (mirrors.is_missing_everywhere(attempts_)) return false;
    throw mirrors.failure(path_, attempts_);
  }

 private:
  std::optional<Fault> attempt(size_t mirror, Visit& visit) {
    std::optional<Fault> fault = receive(mirror, visit);
    if (!fault) {
      if (const auto refusal = refusal_from([&] { accept_(bytes_); })) fault = Fault::from_refusal(*refusal);
    }
    if (!fault) client_.mirrors.note_progress(mirror);
    // Only a file that cannot change in the meantime is resumed.
    if (!fault || !fault->is_about_mirror() || !is_immutable(path_) || bytes_.size() >= size_) {
      bytes_.clear();
      size_ = 0;
    }
    return fault;
  }

  std::optional<Fault> receive(size_t mirror, Visit& visit) {
    const size_t had = bytes_.size();
    Wish wish{.path = path_, .revalidate = attempts_.should_revalidate(mirror)};
    if (had > 0) wish.range = Extent{had, size_ - had};
    bool too_large = false;
    Exchange exchange(client_, mirror, std::move(wish), [&](uint64_t offset, ByteView more) {
      if (size_ == 0) size_ = exchange.announced_size().value_or(0);
      too_large = std::max(size_, offset + more.size()) > max_size_;
      if (!too_large) append(bytes_, more.subspan(std::min<size_t>(bytes_.size() - offset, more.size())));
      return !too_large;
    });
    while (!exchange.advance()) client_.poll();
    visit = exchange.visit();
    if (too_large) return Fault{Fault::Kind::wrong, fmt::format("it is larger than {} bytes", max_size_)};
    if (is_immutable(path_) && had < bytes_.size() && bytes_.size() < size_) {
      client_.mirrors.note_progress(mirror);
    }
    return exchange.fault();
  }

  WebClient& client_;
  const std::string& path_;
  const size_t max_size_;
  const Source::AcceptFile& accept_;
  Attempts attempts_;
  Bytes bytes_;
  uint64_t size_ = 0;  // as announced, or zero
};

}  // namespace

bool download_file(WebClient& client, const std::string& path, size_t max_size, Presence presence,
                   const Source::AcceptFile& accept) {
  client.begin_call();
  FileDownload download(client, path, max_size, accept);
  return presence == Presence::required ? download.try_everywhere() : download.try_once();
}

}  // namespace shoal
