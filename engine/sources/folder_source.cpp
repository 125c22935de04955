#include "engine/sources/folder_source.h"

#include "engine/runtime/parallel.h"
#include "engine/sources/buffers.h"
#include "engine/sources/refusal.h"
#include "store/files.h"

namespace shoal {
namespace {

// What one worker keeps from part to part.
struct Reader {
  Buffer buffer;
  Hash object;
  std::unique_ptr<File> file;
};

class FolderSource final : public Source {
 public:
  FolderSource(Context& context, Path folder) : context_(context), folder_(std::move(folder)) {}

  bool read_file(const std::string& path, size_t max_size, Presence presence,
                 const AcceptFile& accept) override {
    context_.check_cancelled();
    ++requests_;
    std::optional<Bytes> bytes;
    const std::optional<SourceFailure> failure = deliver(
        path, [&] { bytes = shoal::read_file(context_.fs, folder_ / to_path(path), max_size); },
        [&] {
          if (!bytes) return;
          received_ += bytes->size();
          accept(*bytes);
        });
    if (presence == Presence::required) {
      if (failure) throw SourceFailure(*failure);
      if (!bytes) check_folder();
    }
    return bytes && !failure;
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept,
                  const PartOptions& options) override {
    if (parts.empty()) return;
    check_folder();
    std::vector<uint8_t> unusable(parts.size());
    std::vector<Reader> readers(context_.threads);
    const auto read_one = [&](size_t index, unsigned worker) {
      const Part& part = parts[index];
      ByteView bytes;
      const std::optional<SourceFailure> failure = deliver(
          object_path(part.object.id), [&] { bytes = read(part, readers[worker]); },
          [&] { accept(index, bytes, worker); });
      if (failure && !options.on_unusable) throw SourceFailure(*failure);
      unusable[index] = failure.has_value();
      if (!failure && options.counts_as_progress) context_.progress.done += bytes.size();
    };

    parallel_for(context_, parts.size(), read_one, options.max_workers);
    for (size_t index = 0; index < parts.size(); ++index) {
      if (unusable[index] != 0) options.on_unusable(index);
    }
  }

  void add_mirrors(std::span<const std::string> /*urls*/) override {}
  uint64_t bytes_received() const override { return received_; }
  uint64_t requests_made() const override { return requests_; }
  std::map<std::string, uint64_t> bytes_by_mirror() const override { return {{to_utf8(folder_), received_}}; }

 private:
  void check_folder() const {
    const FileType type = context_.fs.info(folder_).type;
    if (type == FileType::directory || type == FileType::link) return;
    throw SourceFailure(false,
                        fmt::format("there is no repository folder at {}; check the path, and that its "
                                    "disk is attached",
                                    to_utf8(folder_)));
  }

  // Reads, and then has the bytes accepted. Returns why either failed.
  template <typename Read, typename Accept>
  std::optional<SourceFailure> deliver(const std::string& path, const Read& read,
                                       const Accept& accept) const {
    std::optional<Error> error;
    try {
      read();
    } catch (const Error& unreadable) {
      error = unreadable;
    }
    if (!error) error = refusal_from(accept);
    if (!error) return std::nullopt;
    const std::string shown = to_utf8(folder_ / to_path(path));
    log_refusal(context_, shown, error->what());
    const bool untrusted = error->code() == ErrorCode::untrusted;
    return SourceFailure(
        untrusted,
        fmt::format("cannot use {}: {}{}", shown, error->what(),
                    error->code() == ErrorCode::damaged ? "; copy the repository again" : ""),
        error->code() == ErrorCode::damaged);
  }

  ByteView read(const Part& part, Reader& reader) {
    ++requests_;
    if (!reader.file || reader.object != part.object.id) {
      reader.file = open_for_reading(context_.fs, folder_ / object_path(part.object.id));
      reader.object = part.object.id;
    }
    if (reader.buffer.capacity() < part.extent.size) reader.buffer = Buffer(part.extent.size);
    const MutableBytes bytes = reader.buffer.first(part.extent.size);
    if (reader.file->read(part.extent.offset, bytes) != bytes.size()) {
      fail(ErrorCode::damaged, "it ends before byte {}", part.extent.end());
    }
    received_ += bytes.size();
    return bytes;
  }

  Context& context_;
  const Path folder_;
  std::atomic<uint64_t> received_{0};
  std::atomic<uint64_t> requests_{0};
};

}  // namespace

std::unique_ptr<Source> open_folder_source(Context& context, Path folder) {
  return std::make_unique<FolderSource>(context, std::move(folder));
}

}  // namespace shoal
