#include "engine/seal/preloaded.h"

#include "engine/runtime/parallel.h"
#include "engine/sources/refusal.h"

namespace shoal {
namespace {

class PreloadedSource final : public Source {
 public:
  PreloadedSource(Context& context, PreloadFolder folder, std::unique_ptr<Source> origin)
      : context_(context), folder_(std::move(folder)), origin_(std::move(origin)) {}

  bool read_file(const std::string& path, size_t max_size, Presence presence,
                 const AcceptFile& accept) override {
    return origin_->read_file(path, max_size, presence, accept);
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    if (!folder_.exists()) return origin_->read_parts(parts, accept, options);
    std::vector<uint8_t> is_accepted(parts.size());
    std::vector<Bytes> buffers(context_.threads);
    const auto read_one = [&](size_t index, unsigned worker) {
      const Part& part = parts[index];
      if (buffers[worker].size() < part.extent.size) buffers[worker].resize(part.extent.size);
      const MutableBytes bytes = MutableBytes(buffers[worker]).first(part.extent.size);
      if (!folder_.read(part.object.id, part.extent.offset, bytes)) return;
      if (const auto refusal = refusal_from([&] { accept(index, bytes, worker); }))
        return log_refusal(context_, "preloaded " + object_path(part.object.id), refusal->what());
      is_accepted[index] = 1;
      if (options.counts_as_progress) context_.progress.done += bytes.size();
    };
    parallel_for(context_, parts.size(), read_one, options.max_workers);

    std::vector<size_t> indexes;
    std::vector<Part> rest;
    for (size_t index = 0; index < parts.size(); ++index) {
      if (is_accepted[index] != 0) continue;
      indexes.push_back(index);
      rest.push_back(parts[index]);
    }
    if (rest.empty()) return;
    PartOptions renumbered = options;
    if (options.on_unusable)
      renumbered.on_unusable = [&](size_t index) { options.on_unusable(indexes[index]); };
    origin_->read_parts(
        rest, [&](size_t index, ByteView bytes, unsigned worker) { accept(indexes[index], bytes, worker); },
        renumbered);
  }

  void add_mirrors(std::span<const std::string> urls) override { origin_->add_mirrors(urls); }
  void name_title(const std::string& title) override { origin_->name_title(title); }
  uint64_t bytes_received() const override { return origin_->bytes_received(); }
  uint64_t requests_made() const override { return origin_->requests_made(); }
  uint64_t bytes_from_node() const override { return origin_->bytes_from_node(); }
  std::map<std::string, uint64_t> bytes_by_mirror() const override { return origin_->bytes_by_mirror(); }

 private:
  Context& context_;
  const PreloadFolder folder_;
  const std::unique_ptr<Source> origin_;
};

class PreloadShelf final : public Shelf {
 public:
  PreloadShelf(PreloadFolder folder, const Torrent& torrent)
      : Shelf(torrent.slices), folder_(std::move(folder)), parts_(slice_parts(torrent)) {}

  void read(std::span<const uint32_t> slices, MutableBytes to) const override {
    for (const uint32_t slice : slices) {
      const Part& part = parts_[slice];
      folder_.read(part.object.id, part.extent.offset, to.first(part.extent.size));
      to = to.subspan(part.extent.size);
    }
  }

  uint32_t file_of(uint32_t slice) const override { return slice; }

 private:
  const PreloadFolder folder_;
  const std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<Source> open_preloaded_source(Context& context, const PreloadFolder& folder,
                                              std::unique_ptr<Source> origin) {
  return std::make_unique<PreloadedSource>(context, folder, std::move(origin));
}

std::shared_ptr<const Shelf> shelf_of_preload(const PreloadFolder& folder, const Torrent& torrent) {
  return std::make_shared<PreloadShelf>(folder, torrent);
}

std::vector<std::shared_ptr<Share>> share_preloads(const Context& context, Swarm& swarm,
                                                   const PreloadFolder& folder,
                                                   std::span<const std::string> trackers) {
  std::vector<std::shared_ptr<Share>> shares;
  for (const PreloadRecord& record : folder.records()) {
    for (const ObjectRef& object : record.torrents) {
      Bytes bytes(object.size);
      if (!record.complete || !folder.read(object.id, 0, bytes)) continue;
      check_hash(bytes, object.id);
      Share& share = *shares.emplace_back(swarm.join(decode_torrent(bytes), trackers));
      std::vector<Holding> slices;
      for (const Part& part : slice_parts(share.torrent))
        slices.push_back(folder.has_slice(part) ? Holding::present : Holding::absent);
      share.stock.offer_unless_worse(shelf_of_preload(folder, share.torrent), std::move(slices), nullptr);
      context.log(LogLevel::step, "sharing preload of={} pieces={}/{}", record.offer.version,
                  share.stock.pieces_held(), share.torrent.piece_count());
    }
  }
  return shares;
}

}  // namespace shoal
