// Zip archives, and so jar, apk and pk3 files.
#include "protocol/container/format.h"
#include "protocol/container/zip_directory.h"

namespace shoal::container {
namespace {

std::vector<PackedStream> list_entries(uint64_t size, const ReadAt& read) {
  std::optional<std::vector<ZipEntry>> entries = read_zip_directory(size, read);
  if (!entries) throw Malformed();
  std::vector<PackedStream> streams;
  for (ZipEntry& entry : *entries) {
    if (entry.is_verbatim()) continue;
    const bool is_deflated = entry.method == ZipEntry::kDeflated && !entry.is_encrypted;
    streams.push_back({is_deflated ? std::optional(CodecId::deflate) : std::nullopt, entry.stored,
                       entry.plain_size, std::move(entry.name)});
  }
  return streams;
}

}  // namespace

Format zip_format() {
  return {"PK\3\4", list_entries};
}

}  // namespace shoal::container
