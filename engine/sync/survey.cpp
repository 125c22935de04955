#include "engine/sync/survey.h"

#include "store/game_folder.h"
#include "store/retention.h"

namespace shoal {
namespace {

std::vector<uint32_t> find_predecessors(const Present& present, const Manifest& target) {
  const std::vector<Entry>& installed = present.manifest.entries;
  std::unordered_map<std::string, uint32_t> by_folded_path;
  for (uint32_t i = 0; present.disk.ignores_case && i < installed.size(); ++i)
    by_folded_path.emplace(fold_case(installed[i].path), i);
  std::vector<uint32_t> predecessors;
  for (const Entry& entry : target.entries) {
    std::optional<uint32_t> found = find_entry(installed, entry.path);
    if (!found && !by_folded_path.empty()) {
      if (const auto alias = by_folded_path.find(fold_case(entry.path)); alias != by_folded_path.end())
        found = alias->second;
    }
    predecessors.push_back(found.value_or(Survey::kNone));
  }
  return predecessors;
}

// Changing a program in place can crash it, and on macOS invalidates its cached signature.
bool is_program(FileSystem& fs, const Path& path) {
  std::array<uint8_t, 4> magic{};
  open_for_reading(fs, path)->read(0, magic);
  const std::string_view start = as_text(magic);
  return start.starts_with("MZ") || start == "\177ELF" || start == "\xcf\xfa\xed\xfe" ||
         start == "\xca\xfe\xba\xbe";
}

[[noreturn]] void refuse_link(const Path& folder, const Entry& link) {
  fail(ErrorCode::disk,
       "this release has the symbolic link '{}', and you may not make links in {}; use another disk, turn on "
       "Developer Mode on Windows, or ask the publisher for a build without links",
       printable(link.path), to_utf8(folder));
}

class Surveyor {
 public:
  Surveyor(Context& context, const Present& present, const Release& target, const SurveyOptions& options)
      : context_(context),
        present_(present),
        target_id_(target.id),
        target_(target.manifest),
        options_(options),
        game_(context.fs, present.paths) {}

  Survey run() {
    survey_.treatments.assign(target_.entries.size(), Treatment::write);
    survey_.held.stamps.assign(target_.entries.size(), kNoStamp);
    survey_.predecessors = find_predecessors(present_, target_);
    survey_.unchanged.resize(target_.chunks.size());
    for (uint32_t i = 0; i < target_.entries.size(); ++i) {
      context_.check_cancelled();
      if (options_.needs[i] == Need::none) {
        leave_out(i);
        continue;
      }
      const uint32_t before = survey_.predecessors[i];
      if (before != Survey::kNone && present_.findings[before].absent)
        survey_.predecessors[i] = Survey::kNone;
      judge(i);
      if (survey_.treatments[i] != Treatment::keep) look_in_base(i, before);
    }
    add_changed_files_that_leave();
    if (present_.findings.empty() && !(unknown_.empty() && survey_.strays.empty())) add_foreign_files();
    compare_unknown_files();
    if (options_.defers) defer_downloads();
    return std::move(survey_);
  }

 private:
  struct Unknown {
    uint32_t entry;
    FileInfo info;
  };

  struct Loan {
    uint32_t entry;
    Lent lent;
  };

  void leave_out(uint32_t index) {
    survey_.treatments[index] = Treatment::keep;
    survey_.held.stamps[index] = kAbsent;
    survey_.predecessors[index] = Survey::kNone;
  }

  void borrow(uint32_t index, uint64_t fingerprint) {
    leave_out(index);
    survey_.held.borrowed[index] = fingerprint;
  }

  // Programs and the player's files must be in the folder, though a base may spare their download.
  void look_in_base(uint32_t index, uint32_t before) {
    const Entry& entry = target_.entries[index];
    const auto lent = entry.is_file() ? present_.base.find(entry.path) : std::nullopt;
    if (!lent) return;
    const Finding old = before == Survey::kNone ? Finding() : present_.findings[before];
    const bool may_borrow = !entry.executable && !entry.user && lent->bytes.extent().size == entry.size;
    if (old.borrowed) {
      if (may_borrow && has_same_chunks(present_.manifest.entries[before], entry))
        borrow(index, lent->fingerprint);
    } else if (may_borrow) {
      loans_.push_back({index, *lent});
    } else if (!old.as_written) {
      survey_.strays.push_back(lent->bytes);
    }
  }

  void defer_downloads() {
    std::optional<ChunkPrefixes> here;
    for (uint32_t i = 0; i < target_.entries.size(); ++i) {
      const Entry& entry = target_.entries[i];
      if (options_.needs[i] != Need::wanted || survey_.treatments[i] == Treatment::keep || is_staged(i))
        continue;
      if (!here) here = chunks_here();
      if (std::ranges::all_of(target_.chunks_of(entry),
                              [&](const Chunk& chunk) { return here->contains(chunk.id.prefix()); }))
        continue;
      leave_out(i);
      survey_.held.incomplete = true;
    }
    std::erase_if(survey_.copies, [&](const Journal::Vacate& copy) {
      return survey_.held.is_absent(find_entry(target_.entries, copy.path).value_or(Survey::kNone));
    });
  }

  bool is_staged(uint32_t index) const {
    const std::string& path = target_.entries[index].path;
    return options_.stage_is_complete && context_.fs
                                             .info(survey_.treatments[index] == Treatment::in_place
                                                       ? present_.paths.staged_extents(target_id_, path)
                                                       : present_.paths.staged(target_id_, path))
                                             .exists();
  }

  ChunkPrefixes chunks_here() const {
    ChunkPrefixes here;
    for (size_t i = 0; i < present_.findings.size(); ++i) {
      if (!present_.findings[i].as_written && !present_.findings[i].borrowed) continue;
      for (const Chunk& chunk : present_.manifest.chunks_of(present_.manifest.entries[i]))
        here.insert(chunk.id.prefix());
    }
    for (const RetainedFile& file : present_.inventory.retained) {
      for (const RetainedChunk& chunk : file.chunks) here.insert(chunk.prefix);
    }
    return here;
  }

  void judge(uint32_t index) {
    const Entry& entry = target_.entries[index];
    const uint32_t before = survey_.predecessors[index];
    const Entry* old = before == Survey::kNone ? nullptr : &present_.manifest.entries[before];
    const bool looked_at = old != nullptr && !old->user;
    const FileInfo info = looked_at ? present_.findings[before].info : game_.info(entry.path);
    const bool ours = looked_at && present_.findings[before].as_written;
    const bool same_name = old == nullptr || name_of(old->path) == name_of(entry.path);

    if (!ours && linked_.covers(index, info)) {
      keep(index, {});
    } else if (entry.is_directory()) {
      if (info.type != FileType::directory) return;
      keep(index, info);
      if (!same_name) survey_.respell.push_back(entry.path);
    } else if (entry.type == EntryType::link) {
      if (info.type == FileType::link && same_name &&
          context_.fs.read_link(present_.paths.game(entry.path)) == entry.link_target)
        return keep(index, info);
      if (!present_.disk.links) refuse_link(present_.paths.root, entry);
    } else if (entry.user) {
      // An owned file that becomes the player's is written anew, so that its old bytes are retained.
      const bool was_written = present_.inventory.user_paths.contains(entry.path);
      if (ours ? was_written && old->is_file() : was_written || info.exists()) keep(index, {});
    } else if (ours) {
      if (old->is_file() && same_name && has_right_mode(entry, info, present_.disk))
        judge_own_file(index, *old, info);

    } else if (info.type == FileType::file) {
      const bool was_hashed = looked_at && old->is_file() && has_same_chunks(*old, entry);
      if (info.size == entry.size && same_name && !was_hashed) {
        unknown_.push_back({index, info});
      } else {
        add_stray(entry.path, info);
      }
    }
  }

  void judge_own_file(uint32_t index, const Entry& old, const FileInfo& info) {
    const Entry& entry = target_.entries[index];
    if (has_same_chunks(old, entry)) return keep(index, info);
    if (entry.size < options_.smallest_in_place || entry.executable || old.executable || info.names > 1 ||
        present_.disk.copies_on_write)
      return;

    FileSystem& fs = context_.fs;
    const Path path = present_.paths.game(entry.path);
    const bool is_staged_whole = fs.info(present_.paths.staged(target_id_, entry.path)).exists();
    if (mark_unchanged(old, entry) * 2 > entry.size && !is_staged_whole && !is_program(fs, path) &&
        (options_.commit_is_later || becomes_private(fs, path))) {
      survey_.treatments[index] = Treatment::in_place;
    } else if (const Path extents = present_.paths.staged_extents(target_id_, entry.path);
               fs.info(extents).exists()) {
      survey_.strays.push_back({extents, fs.info(extents)});
    }
  }

  // Returns how many bytes keep their offsets.
  uint64_t mark_unchanged(const Entry& old, const Entry& entry) {
    std::span<const Chunk> old_chunks = present_.manifest.chunks_of(old);
    uint64_t old_offset = 0;
    uint64_t offset = 0;
    uint64_t unchanged = 0;
    for (uint32_t chunk = entry.first_chunk; chunk < entry.end_chunk();
         offset += target_.chunks[chunk++].size) {
      for (; !old_chunks.empty() && old_offset < offset; old_chunks = old_chunks.subspan(1))
        old_offset += old_chunks.front().size;
      if (old_chunks.empty() || old_offset != offset || old_chunks.front() != target_.chunks[chunk]) continue;
      survey_.unchanged[chunk] = true;
      unchanged += target_.chunks[chunk].size;
    }
    return unchanged;
  }

  bool has_same_chunks(const Entry& old, const Entry& entry) const {
    return std::ranges::equal(present_.manifest.chunks_of(old), target_.chunks_of(entry));
  }

  void keep(uint32_t index, const FileInfo& info) {
    survey_.treatments[index] = Treatment::keep;
    if (info.type == FileType::file) survey_.held.stamps[index] = info.modified_ns;
  }

  void add_stray(const std::string& path, const FileInfo& info) {
    survey_.strays.push_back({present_.paths.game(path), info});
  }

  void add_changed_files_that_leave() {
    std::vector<bool> seen(present_.findings.size());
    for (size_t i = 0; i < target_.entries.size(); ++i) {
      if (survey_.predecessors[i] != Survey::kNone && target_.entries[i].is_file())
        seen[survey_.predecessors[i]] = true;
    }
    for (size_t i = 0; i < seen.size(); ++i) {
      const Finding& finding = present_.findings[i];
      if (!seen[i] && !finding.as_written && finding.info.type == FileType::file)
        add_stray(present_.manifest.entries[i].path, finding.info);
    }
  }

  // A folder that is being adopted may hold the game's data under the names of another version.
  void add_foreign_files() {
    const Path& root = present_.paths.root;
    for (const std::string& name : context_.fs.list(root)) {
      if (name == kStateFolder) continue;
      catch_error(ErrorCode::disk, [&] {
        for (const Path& path : files_below(context_.fs, root / to_path(name))) {
          const auto entry = find_entry(target_.entries, to_utf8(path.lexically_relative(root)));
          if (!entry || !target_.entries[*entry].is_file())
            survey_.strays.push_back({path, context_.fs.info(path)});
        }
      });
    }
  }

  void compare_unknown_files() {
    uint64_t bytes = 0;
    std::vector<EntryPlace> places;
    for (const ScanFile& stray : survey_.strays) bytes += stray.extent().size;
    for (const Unknown& unknown : unknown_)
      places.push_back({unknown.entry, present_.paths.game(target_.entries[unknown.entry].path)});
    for (const auto& [index, lent] : loans_)
      places.push_back({index, lent.bytes.path, lent.bytes.extent().offset});
    for (const EntryPlace& place : places) bytes += target_.entries[place.entry].size;
    options_.before_hashing(bytes);

    const std::vector<bool> right = hash_entries(context_, target_, places);
    for (size_t i = 0; i < unknown_.size(); ++i) {
      const auto& [index, info] = unknown_[i];
      const Entry& entry = target_.entries[index];
      if (right[i] && has_right_mode(entry, info, present_.disk)) {
        keep(index, info);
        continue;
      }
      add_stray(entry.path, info);
      if (right[i]) survey_.copies.push_back({entry.path, info.size, info.modified_ns});
    }
    for (size_t i = 0; i < loans_.size(); ++i) {
      const auto& [index, lent] = loans_[i];
      if (survey_.treatments[index] == Treatment::keep) continue;
      if (right[unknown_.size() + i]) {
        borrow(index, lent.fingerprint);
      } else {
        survey_.strays.push_back(lent.bytes);
      }
    }
  }

  Context& context_;
  const Present& present_;
  const Hash& target_id_;
  const Manifest& target_;
  const SurveyOptions& options_;
  GameFolder game_;
  LinkedFolders linked_{target_};
  std::vector<Unknown> unknown_;
  std::vector<Loan> loans_;
  Survey survey_;
};

}  // namespace

std::vector<std::string> changed_paths(const Present& present, const Manifest& target, const Survey& survey) {
  std::set<std::string> paths;
  for (uint32_t i = 0; i < target.entries.size(); ++i) {
    if (!target.entries[i].is_directory() && survey.treatments[i] != Treatment::keep)
      paths.insert(target.entries[i].path);
  }
  for (const Entry& old : present.manifest.entries) {
    if (old.is_directory() || old.user) continue;
    const auto now = find_entry(target.entries, old.path);
    if (!now || !std::ranges::equal(present.manifest.chunks_of(old), target.chunks_of(target.entries[*now])))
      paths.insert(old.path);
  }
  return {paths.begin(), paths.end()};
}

void refuse_unfit_names(const Path& folder, const DiskTraits& disk, const Release& target) {
  std::vector<std::string> problems;
  if (disk.windows_names) problems = find_windows_problems(target.manifest.entries);
  if (disk.ignores_case && problems.empty()) problems = find_case_collisions(target.manifest.entries);
  if (problems.empty()) return;
  fail(
      ErrorCode::disk,
      "the disk of {} cannot hold version {}: {}; install on another disk, or ask the publisher to rename it",
      to_utf8(folder), target.header.version, problems.front());
}

Survey survey_folder(Context& context, const Present& present, const Release& target,
                     const SurveyOptions& options) {
  refuse_unfit_names(present.paths.root, present.disk, target);
  return Surveyor(context, present, target, options).run();
}

}  // namespace shoal
