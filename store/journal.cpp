#include "store/journal.h"

#include "protocol/path_rules.h"
#include "store/record.h"

namespace shoal {

Bytes encode_journal(const Journal& journal) {
  wire::Journal message;
  message.set_name(journal.name);
  message.set_release(journal.release.raw());
  message.set_discard_changes(journal.discard_changes);
  for (const Journal::Vacate& step : journal.vacate) {
    auto* row = message.add_vacate();
    row->set_path(step.path);
    row->set_size(step.size);
    row->set_stamp(step.stamp);
    row->set_link_target(step.link_target);
    row->set_retained_name(step.retained_name);
  }
  add_strings(journal.prune, message.mutable_prune());
  add_strings(journal.respell, message.mutable_respell());
  add_strings(journal.place, message.mutable_place());
  add_strings(journal.user_paths, message.mutable_user_paths());
  for (const Journal::Overwrite& step : journal.overwrite) {
    auto* row = message.add_overwrite();
    row->set_path(step.path);
    row->set_size(step.size);
    row->set_stamp(step.stamp);
    for (const Extent& extent : step.extents) {
      row->add_offsets(extent.offset);
      row->add_sizes(extent.size);
    }
  }
  return encode_record(message);
}

std::optional<Journal> read_journal(FileSystem& fs, const Path& path) {
  constexpr std::string_view kWhat = "journal";
  const auto message = read_record<wire::Journal>(fs, path);
  if (!message) return std::nullopt;
  Journal journal{.name = message->name(),
                  .release = Hash::from_raw(message->release()),
                  .discard_changes = message->discard_changes(),
                  .prune = to_strings(message->prune()),
                  .respell = to_strings(message->respell()),
                  .place = to_strings(message->place()),
                  .user_paths = {message->user_paths().begin(), message->user_paths().end()}};
  // An install may have been copied from anywhere, so its journal gets no more trust than a release.
  require_valid(is_windows_name(journal.name), kWhat);
  for (const auto* paths : {&journal.prune, &journal.respell, &journal.place}) {
    require_valid(std::ranges::all_of(*paths, is_safe_path), kWhat);
  }
  for (const auto& row : message->vacate()) {
    require_valid(
        is_safe_path(row.path()) && (row.retained_name().empty() || is_windows_name(row.retained_name())),
        kWhat);
    journal.vacate.push_back({row.path(), row.size(), row.stamp(), row.link_target(), row.retained_name()});
  }
  for (const auto& row : message->overwrite()) {
    require_valid(is_safe_path(row.path()) && row.offsets_size() == row.sizes_size(), kWhat);
    auto& step = journal.overwrite.emplace_back(Journal::Overwrite{row.path(), row.size(), row.stamp()});
    for (int i = 0; i < row.offsets_size(); ++i) step.extents.push_back({row.offsets(i), row.sizes(i)});
  }
  return journal;
}

}  // namespace shoal
