#include "store/object_cache_title.h"

#include "store/object_cache_records.pb.h"
#include "store/record.h"

namespace shoal {

TitleRecord read_title_record(FileSystem& fs, const Path& path) {
  const wire::CachedTitle message = read_record<wire::CachedTitle>(fs, path).value_or(wire::CachedTitle());
  TitleRecord record;
  for (const auto& file : message.files())
    record.signed_files[file.path()] = to_bytes(as_bytes(file.content()));
  for (const auto& file : message.earlier_channels())
    record.earlier_channels.push_back({file.path(), to_bytes(as_bytes(file.content()))});
  for (const auto& wish : message.wishes())
    record.wishes.push_back({wish.channel(), wish.version(), wish.pinned()});
  for (const auto& row : message.releases()) {
    KnownRelease release{row.channel(),
                         from_wire(row.offer()),
                         {},
                         row.purged(),
                         {row.first_patch_object(), row.patch_object_count()}};
    for (const auto& object : row.objects()) release.objects.push_back(from_wire(object));
    record.releases.push_back(std::move(release));
  }
  return record;
}

void save_title_record(FileSystem& fs, const Path& path, const TitleRecord& record) {
  wire::CachedTitle message;
  for (const auto& [name, content] : record.signed_files) {
    auto* row = message.add_files();
    row->set_path(name);
    row->set_content(std::string(as_text(content)));
  }
  for (const EarlierChannel& channel : record.earlier_channels) {
    auto* row = message.add_earlier_channels();
    row->set_path(channel.name);
    row->set_content(std::string(as_text(channel.file)));
  }
  for (const ReleaseWish& wish : record.wishes) {
    auto* row = message.add_wishes();
    row->set_channel(wish.channel);
    row->set_version(wish.version);
    row->set_pinned(wish.pinned);
  }
  for (const KnownRelease& release : record.releases) {
    auto* row = message.add_releases();
    row->set_channel(release.channel);
    to_wire(release.offer, row->mutable_offer());
    for (const ObjectRef& object : release.objects) to_wire(object, row->add_objects());
    row->set_purged(release.purged);
    row->set_first_patch_object(static_cast<uint32_t>(release.patch_objects.offset));
    row->set_patch_object_count(static_cast<uint32_t>(release.patch_objects.size));
  }
  save_file(fs, path, encode_record(message));
}

}  // namespace shoal
