#include "engine/local/base.h"

#include "protocol/container/zip_directory.h"
#include "store/files.h"

namespace shoal {
namespace {

struct Place {
  Path path;
  std::string prefix;  // within an archive: empty, or a folder and its slash
};

Place to_place(FileSystem& fs, const std::string& location) {
  const size_t mark = location.rfind('!');
  if (mark == location.npos || fs.info(to_path(location)).exists()) return {fs.resolve(to_path(location))};
  Place place{fs.resolve(to_path(location.substr(0, mark)))};
  for (const std::string_view name : split(std::string_view(location).substr(mark + 1), '/')) {
    if (!name.empty()) place.prefix += fmt::format("{}/", name);
  }
  return place;
}

std::optional<std::vector<container::ZipEntry>> list_archive(FileSystem& fs, const Path& path) {
  if (fs.info(path).type != FileType::file) return std::nullopt;
  const auto file = open_for_reading(fs, path);
  return container::read_zip_directory(file->info().size,
                                       [&](uint64_t offset, MutableBytes to) { file->read(offset, to); });
}

}  // namespace

Base::Base(FileSystem& fs, std::span<const std::string> locations, std::span<const BaseFile> listed)
    : fs_(fs) {
  const auto add = [&](std::string path, const Path& file, Extent extent) {
    if (files_.empty() || files_.back().native() != file.native()) files_.push_back(file);
    listed_.try_emplace(std::move(path), static_cast<uint32_t>(files_.size() - 1), extent);
  };
  for (const BaseFile& file : listed) add(file.path, file.file, file.extent);
  for (Path& file : files_) file = fs.resolve(file);
  for (const std::string& location : locations) {
    const Place place = to_place(fs, location);
    if (fs.info(place.path).type == FileType::directory)
      folders_.push_back(place.path / to_path(place.prefix));
    for (const auto& entry : list_archive(fs, place.path).value_or(std::vector<container::ZipEntry>())) {
      if (entry.is_verbatim() && entry.name.starts_with(place.prefix))
        add(entry.name.substr(place.prefix.size()), place.path, entry.stored);
    }
  }
}

std::optional<Lent> Base::find(const std::string& path) const {
  const auto lend = [&](const Path& file, std::optional<Extent> part) -> std::optional<Lent> {
    const FileInfo info = fs_.info(file);
    const Extent extent = part.value_or(Extent{0, info.size});
    if (info.type != FileType::file || extent.offset > info.size || extent.size > info.size - extent.offset)
      return std::nullopt;
    const std::string facts =
        fmt::format("{} {} {} {} {}", extent.offset, extent.size, info.size, info.modified_ns, to_utf8(file));
    return Lent{{file, info, extent}, sha256(as_bytes(facts)).prefix()};
  };
  if (const auto listed = listed_.find(path); listed != listed_.end())
    return lend(files_[listed->second.first], listed->second.second);
  for (const Path& folder : folders_) {
    if (auto lent = lend(folder / to_path(path), std::nullopt)) return lent;
  }
  return std::nullopt;
}

std::string to_base_location(FileSystem& fs, const std::string& typed) {
  const Place place = to_place(fs, typed);
  if (fs.info(place.path).type != FileType::directory && !list_archive(fs, place.path))
    fail(ErrorCode::usage, "the base {} is neither a folder nor a zip file; check the path",
         to_utf8(place.path));
  return to_utf8(place.path) + (place.prefix.empty() ? "" : "!" + place.prefix);
}

}  // namespace shoal
