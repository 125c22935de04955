#include "engine/storage/web_storage.h"

#include "protocol/names.h"

namespace shoal {
namespace {

class WebStorage final : public Storage {
 public:
  WebStorage(Context& context, const ReadAddress& from)
      : name_(redacted(from.address.location)),
        channels_(from.channels),
        source_(open_source(context, std::array{from.address.location}, from.network)) {
    if (channels_.empty()) channels_.emplace_back(kDefaultChannel);
  }

  const std::string& name() const override { return name_; }
  Source& source() override { return *source_; }

  std::optional<StoredFile> read(const std::string& path, size_t max_size) override {
    std::optional<StoredFile> stored;
    source_->read_file(path, max_size, Presence::required,
                       [&](ByteView bytes) { stored = {to_bytes(bytes)}; });
    return stored;
  }

  std::vector<ListedFile> list(const std::string& folder) override {
    std::vector<ListedFile> files;
    for (const std::string& channel : channels_) {
      if (channel_path(channel).starts_with(folder + "/")) files.push_back({channel_path(channel)});
    }
    return files;
  }

  bool holds(const ObjectRef& /*object*/) override { refuse(); }
  void begin_editing() override { refuse(); }
  RepositoryWriter& writer() override { refuse(); }
  uint64_t free_space() override { refuse(); }
  int64_t now() override { refuse(); }
  void exclusively(const std::function<void()>& /*action*/) override { refuse(); }
  bool replace(const std::string& /*path*/, ByteView /*bytes*/, const StoredFile* /*before*/) override {
    refuse();
  }
  void remove(std::span<const std::string> /*paths*/) override { refuse(); }

 private:
  [[noreturn]] void refuse() const {
    fail(ErrorCode::usage, "{} can only be read; name the folder or bucket behind it", name_);
  }

  const std::string name_;
  std::vector<std::string> channels_;
  const std::unique_ptr<Source> source_;
};

}  // namespace

std::unique_ptr<Storage> open_storage_to_read(Context& context, const ReadAddress& from) {
  if (is_bucket(from.address.location) || !is_url(from.address.location))
    return open_storage(context, from.address);
  return std::make_unique<WebStorage>(context, from);
}

}  // namespace shoal
