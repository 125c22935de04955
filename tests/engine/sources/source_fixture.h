#pragma once

#include "engine/sources/open_source.h"
#include "store/files.h"
#include "tests/support/fault_server.h"
#include "tests/support/testing.h"

namespace shoal::testing {

using Catch::Contains;

// A small repository in memory, and a caller that accepts only its true bytes.
class SourceFixture {
 public:
  static constexpr size_t kPartSize = 20'000;
  static constexpr size_t kPartsInPack = 8;
  static constexpr size_t kPacks = 3;
  static constexpr size_t kTotalSize = kPacks * kPartsInPack * kPartSize;
  static constexpr const char* kChannel = "channels/stable.bin";

  SourceFixture() {
    context.threads = 3;
    context.log_sink = [this](LogLevel, const std::string& line) {
      const std::lock_guard lock(mutex_);
      log += line + "\n";
    };
    files[kChannel] = "the channel";
    for (size_t pack = 0; pack < kPacks; ++pack) add_pack(kPartsInPack, kPartSize);
  }
  ~SourceFixture() { remove_tree(context.fs, scratch_); }

  void add_pack(size_t count, size_t part_size) {
    const Bytes bytes = random_bytes(count * part_size, files.size());
    const ObjectRef object{sha256(bytes), bytes.size()};
    files[object_path(object.id)] = as_text(bytes);
    for (size_t at = 0; at < bytes.size(); at += part_size) parts.push_back({object, {at, part_size}});
  }

  std::string path_of(size_t part) const { return object_path(parts[part].object.id); }

  void want_every_other_part() {
    std::erase_if(parts, [](const Part& part) { return part.extent.offset / kPartSize % 2 == 0; });
  }

  // Writes the files to a new folder, whose name a URL would have to escape.
  std::string make_folder(const ServedFiles& content) {
    const Path folder = scratch_ / to_path("100% #é " + random_hex(4));
    std::filesystem::create_directories(folder);
    for (const auto& [path, bytes] : content) {
      std::filesystem::create_directories((folder / path).parent_path());
      write_file(context.fs, folder / path, as_bytes(bytes));
    }
    return to_utf8(folder);
  }

  Source& open(const std::vector<std::string>& locations) {
    source = open_source(context, locations, network);
    return *source;
  }

  // Returns how many parts were accepted exactly once.
  size_t read_parts() {
    std::vector<std::atomic<int>> accepted(parts.size());
    const auto accept = [&](size_t index, ByteView bytes, unsigned worker) {
      const Extent extent = parts[index].extent;
      if (as_text(bytes) != std::string_view(files.at(path_of(index))).substr(extent.offset, extent.size)) {
        fail(refusal, "these are not the bytes");
      }
      if (worker < std::min(context.threads, options.max_workers)) ++accepted[index];
    };
    source->read_parts(parts, accept, options);
    return static_cast<size_t>(std::count(accepted.begin(), accepted.end(), 1));
  }
  bool reads_all() { return read_parts() == parts.size(); }

  bool read_file(const std::string& path = kChannel, Presence presence = Presence::required) {
    return source->read_file(path, kMiB, presence, [&](ByteView bytes) {
      if (as_text(bytes) != files.at(path)) fail(refusal, "these are not the bytes");
    });
  }

  Context context{native_file_system()};
  NetworkOptions network;
  PartOptions options{.counts_as_progress = true};
  ErrorCode refusal = ErrorCode::damaged;
  ServedFiles files;
  std::vector<Part> parts;
  std::string log;
  std::unique_ptr<Source> source;

 private:
  std::mutex mutex_;
  const Path scratch_ = std::filesystem::temp_directory_path() / ("shoal-source-" + random_hex(8));
};

}  // namespace shoal::testing
