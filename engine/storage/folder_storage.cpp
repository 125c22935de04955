#include "engine/storage/folder_storage.h"

#include <chrono>
#include <filesystem>

#include "engine/sources/clock.h"
#include "engine/sources/folder_source.h"
#include "protocol/seal.h"
#include "store/folder_writer.h"

namespace shoal {
namespace {

class FolderStorage final : public Storage {
 public:
  FolderStorage(Context& context, Path root)
      : context_(context),
        root_(std::move(root)),
        name_(to_utf8(root_)),
        source_(open_folder_source(context, root_)) {}

  const std::string& name() const override { return name_; }
  Source& source() override { return *source_; }

  std::optional<StoredFile> read(const std::string& path, size_t max_size) override {
    auto bytes = read_file(context_.fs, root_ / path, max_size);
    return bytes ? std::optional(StoredFile{std::move(*bytes)}) : std::nullopt;
  }

  std::vector<ListedFile> list(const std::string& folder) override {
    std::vector<ListedFile> files;
    add_files(folder, files, 0);
    return files;
  }

  bool holds(const ObjectRef& object) override {
    Hash actual;
    catch_error(ErrorCode::disk, [&] { actual = hash_file(context_.fs, root_ / object_path(object.id)); });
    return actual == object.id;
  }

  void begin_editing() override {
    for (bool told = false; !(writer_ = FolderWriter::try_open(context_.fs, root_, scratch_folder()));
         told = true) {
      if (!told) context_.log(LogLevel::warning, "waiting for another publisher of {}", name_);
      context_.check_cancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  RepositoryWriter& writer() override { return *writer_; }
  uint64_t free_space() override { return context_.fs.free_space(root_); }

  int64_t now() override { return seconds_since_1970(); }

  void exclusively(const std::function<void()>& action) override { action(); }

  bool replace(const std::string& path, ByteView bytes, const StoredFile* /*before*/) override {
    writer_->save(path, bytes);
    return true;
  }

  void remove(std::span<const std::string> paths) override {
    for (const std::string& path : paths) {
      context_.check_cancelled();
      context_.fs.remove(root_ / path);
    }
  }

 private:
  // Scratch files hold plain bytes, and a web server or a sync may be reading the repository.
  Path scratch_folder() const {
    if (!context_.held_keys || context_.held_keys->secrets.empty()) return {};
    std::error_code error;
    const Path temporary = std::filesystem::temp_directory_path(error);
    if (error) fail(ErrorCode::disk, "there is no folder for temporary files; set TMPDIR to one");
    return temporary / ("shoal-" + random_hex(8));
  }

  // Readers follow links, to another disk say, so this does too, as deep as a repository goes.
  void add_files(const std::string& path, std::vector<ListedFile>& files, int depth) {
    const Path place = root_ / to_path(path);
    FileInfo info = context_.fs.info(place);
    if (info.type == FileType::link) info = context_.fs.info(context_.fs.resolve(place));
    if (info.type == FileType::file) files.push_back({path, info.size});
    if (info.type != FileType::directory || depth == 2) return;
    for (const std::string& child : context_.fs.list(place))
      add_files(fmt::format("{}/{}", path, child), files, depth + 1);
  }

  Context& context_;
  const Path root_;
  const std::string name_;
  const std::unique_ptr<Source> source_;
  std::unique_ptr<FolderWriter> writer_;
};

}  // namespace

std::unique_ptr<Storage> open_folder_storage(Context& context, Path root) {
  return std::make_unique<FolderStorage>(context, std::move(root));
}

}  // namespace shoal
