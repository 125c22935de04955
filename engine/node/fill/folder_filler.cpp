#include "engine/node/fill/folder_filler.h"

#include "protocol/limits.h"
#include "store/files.h"

namespace shoal::caching {
namespace {

using namespace std::chrono_literals;
using Stage = Fill::Stage;

std::shared_ptr<Fill> take_next(Fills& fills) {
  const auto lock = fills.lock();
  const auto now = SteadyClock::now();
  std::shared_ptr<Fill> next;
  Demand best;
  for (const auto& [id, fill] : fills.table()) {
    if (fill->stage != Stage::at_folders || now < fill->resume_at) continue;
    const std::optional<Demand> demand = fill->next_demand();
    if (!demand || (next && !demand->precedes(best))) continue;
    next = fill;
    best = *demand;
  }
  if (next) next->stage = Stage::importing;
  return next;
}

std::optional<Bytes> read_good_copy(Surroundings& title, const Hash& id,
                                    std::span<const std::string> folders) {
  for (const std::string& folder : folders) {
    const Path path = to_path(folder) / object_path(id);
    try {
      std::optional<Bytes> bytes = read_file(title.context.fs, path, limits::kObjectSize);
      if (!bytes) continue;
      title.meter.add(&Traffic::folder_bytes, bytes->size());
      title.filled += bytes->size();
      if (sha256(*bytes) == id) return bytes;
      title.report(fmt::format("{} is damaged; copy the repository again", to_utf8(path)));
    } catch (const Error& error) {
      title.report(error.what());
    }
  }
  return std::nullopt;
}

void take_in(Fills& fills, Fill& fill, const std::optional<Bytes>& bytes) {
  auto lock = fills.lock();
  if (fill.stage != Stage::importing) return;
  if (!bytes) return fills.pass_to_web(fill);
  if (!fills.find_spool(lock, fill, bytes->size())) {
    if (fill.stage == Stage::importing) fill.stage = Stage::at_folders;
    return;
  }
  const std::shared_ptr<Spool> spool = fill.spool;
  fill.size = bytes->size();
  lock.unlock();
  const auto error = catch_error(ErrorCode::disk, [&] { spool->file->write(0, *bytes); });
  lock.lock();
  if (fill.stage != Stage::importing) return;
  if (error) return fills.note_failed_write(fill, *error);
  fill.arrived.add({0, bytes->size()});
  fill.stage = Stage::fetching;
  fills.note_arrival(fill);
}

}  // namespace

void fill_from_folders(Surroundings& title, Fills& fills, std::span<const std::string> folders) {
  while (!title.is_stopping()) {
    if (const std::shared_ptr<Fill> fill = take_next(fills)) {
      take_in(fills, *fill, read_good_copy(title, fill->id, folders));
    } else {
      fills.folder_news().wait(100ms);
    }
  }
}

}  // namespace shoal::caching
