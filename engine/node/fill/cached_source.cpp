#include "engine/node/fill/cached_source.h"

namespace shoal::caching {
namespace {

class CachedSource final : public Source {
 public:
  CachedSource(Surroundings& title, Fills& fills) : title_(title), fills_(fills) {}

  bool read_file(const std::string& /*path*/, size_t /*max_size*/, Presence /*presence*/,
                 const AcceptFile& /*accept*/) override {
    return false;
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    for (size_t index = 0; index < parts.size(); ++index) {
      const auto read = [&] { accept(index, read_part(parts[index]), 0); };
      const auto failure = catch_error(ErrorCode::unavailable, [&] {
        const std::optional<Error> refusal = refusal_from(read);
        if (!refusal) return;
        if (title_.node.cache.check(parts[index].object.id)) throw Error(*refusal);
        read();
      });
      if (failure && !options.on_unusable) throw SourceFailure(false, failure->what());
      if (failure) options.on_unusable(index);
    }
  }

  void add_mirrors(std::span<const std::string> /*urls*/) override {}
  uint64_t bytes_received() const override { return 0; }
  uint64_t requests_made() const override { return 0; }

 private:
  Bytes read_part(const Part& part) {
    Bytes bytes(part.extent.size);
    bytes.resize(open(part.object).file->read(part.extent.offset, bytes));
    return bytes;
  }

  ObjectCache::Opened open(const ObjectRef& object) {
    // Pins and preloads wait for these few bytes, so they do not queue behind players.
    const auto claim = std::make_shared<AwaitedClaim>(true);
    do {
      title_.context.check_cancelled();
      if (auto cached = title_.node.cache.open(object.id, title_.owner); cached.file) return cached;
    } while (!fills_.join(object.id, object.size, claim));
    while (!claim->wait(std::chrono::milliseconds(100))) title_.context.check_cancelled();
    if (claim->refusal) fail(ErrorCode::unavailable, "{}", claim->refusal->reason);
    return claim->object;
  }

  Surroundings& title_;
  Fills& fills_;
};

}  // namespace

std::unique_ptr<Source> open_cached_source(Surroundings& title, Fills& fills) {
  return std::make_unique<CachedSource>(title, fills);
}

}  // namespace shoal::caching
