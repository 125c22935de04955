#include "protocol/patch/relinker.h"

#include <map>

#include "protocol/patch/copied_pointers.h"

namespace shoal::patch {
namespace {

// These bound the memory for matches and votes. Executables beyond them are patched as plain data.
constexpr size_t kMaxDrafts = 48;
constexpr size_t kMaxVotes = 12'000'000;

std::vector<Executable> executables_touching(const Release& release, std::span<const Extent> extents) {
  constexpr uint64_t kSmallest = 4 * kKiB;
  std::vector<Executable> executables;
  for (const FileSpan& file : release.files) {
    if (executables.size() == kMaxRelinks) break;
    if (file.extent.size < kSmallest || !touches(extents, file.extent)) continue;
    if (auto executable = parse_executable(release.bytes, file.extent))
      executables.push_back(std::move(*executable));
  }
  return executables;
}

size_t first_ending_after(std::span<const Executable> executables, uint64_t offset) {
  const auto found = std::partition_point(executables.begin(), executables.end(),
                                          [&](const Executable& e) { return e.extent().end() <= offset; });
  return static_cast<size_t>(found - executables.begin());
}

std::vector<Zone> zones_of(const Draft& draft, std::span<const Executable> executables) {
  std::vector<Zone> zones;
  for (const auto& [run, at] : draft.runs) {
    for (size_t i = first_ending_after(executables, run.offset);
         i < executables.size() && executables[i].extent().offset < run.end(); ++i) {
      for (const Section& section : executables[i].sections) {
        const uint64_t begin = std::max(run.offset, section.extent.offset);
        const uint64_t end = std::min(run.end(), section.extent.end());
        if (begin >= end || zones.size() == kMaxZones) continue;
        zones.push_back({static_cast<uint32_t>(at + (begin - run.offset)), static_cast<uint32_t>(end - begin),
                         static_cast<uint32_t>(i),
                         static_cast<uint32_t>(section.address + (begin - section.extent.offset)),
                         section.content == Content::code});
      }
    }
  }
  return zones;
}

PointerView view_of(const Stream& bytes, std::span<const Executable> executables, const AddressMap* map) {
  std::vector<PointerView::Entry> entries;
  entries.reserve(executables.size());
  for (const Executable& executable : executables) entries.push_back({&executable, map});
  return {bytes, std::move(entries)};
}

// The bytes of a piece moved, so whatever points at them probably did too.
void vote_for_bytes(const Piece& piece, std::vector<Vote>& votes) {
  constexpr uint32_t kSpacing = 64;
  constexpr uint32_t kMaxWeight = 24;
  const uint32_t shift = piece.new_address - piece.old_address;
  const uint32_t weight = std::min<uint32_t>(piece.size / 4, kMaxWeight);
  for (uint32_t at = 0; at < piece.size; at += kSpacing)
    votes.push_back({piece.old_address + at, shift, weight});
  votes.push_back({piece.old_address + piece.size - 1, shift, weight});
}

void vote_for_pointers(const Piece& piece, const Relink& relink, ByteView copied, ByteView truth,
                       std::vector<Vote>& votes) {
  constexpr uint32_t kChangedWeight = 16;
  constexpr uint32_t kKeptWeight = 4;
  for_each_copied_pointer(piece, relink, copied, [&](const CopiedPointer& pointer) {
    const auto value = load_le<uint32_t>(&truth[pointer.at]);
    const uint32_t target = value + pointer.new_origin;
    // A field that kept its value is cheap without the map, and in data it is often no pointer at all.
    const bool is_kept = value == load_le<uint32_t>(&copied[pointer.at]);
    if (target >= relink.new_space.size || (is_kept && !is_in_code(pointer.kind))) return;
    votes.push_back(
        {pointer.old_target, target - pointer.old_target, is_kept ? kKeptWeight : kChangedWeight});
  });
}

}  // namespace

Relinker::Relinker(const Job& job, const Tuning& tuning, std::span<Draft> drafts,
                   std::span<const Extent> gone)
    : job_(job) {
  find_executables(drafts, gone);
  if (drafts_.empty()) return;
  match_without_pointers(rough(tuning), gone);
  pair_executables();
  relinks_ = elect_maps(Round::rough);
  for (Draft* draft : drafts_) draft->is_matched = false;
}

void Relinker::find_executables(std::span<Draft> drafts, std::span<const Extent> gone) {
  old_executables_ = executables_touching(job_.old_release, gone);
  if (old_executables_.empty()) return;
  new_executables_ = executables_touching(job_.new_release, job_.wanted);
  for (Draft& draft : drafts) {
    if (drafts_.size() == kMaxDrafts) break;
    draft.script.zones = zones_of(draft, new_executables_);
    if (!draft.script.zones.empty()) drafts_.push_back(&draft);
  }
}

void Relinker::match_without_pointers(const Tuning& tuning, std::span<const Extent> gone) {
  std::vector<Extent> extents;
  for (const Executable& executable : old_executables_)
    for (const Extent& part : clip(gone, executable.extent())) extents.push_back(part);
  const PointerView old_blanked = view_of(job_.old_release.bytes, old_executables_, nullptr);
  const PointerView new_blanked = view_of(job_.new_release.bytes, new_executables_, nullptr);
  DraftMatcher matcher(job_, tuning, old_blanked, new_blanked, extents, {});
  job_.parallel_for(drafts_.size(), [&](size_t i, unsigned worker) { matcher.match(*drafts_[i], worker); });
}

// By content rather than by name, since names often carry a version.
void Relinker::pair_executables() {
  std::vector<std::map<size_t, uint64_t>> matched_bytes(new_executables_.size());
  for (const Draft* draft : drafts_) {
    const std::vector<Zone>& zones = draft->script.zones;
    auto zone = zones.begin();
    for (const Match& match : draft->script.matches) {
      while (zone != zones.end() && zone->end() <= match.at) ++zone;
      const uint64_t old_middle = match.old_offset + match.size / 2;
      const size_t source = first_ending_after(old_executables_, old_middle);
      if (source == old_executables_.size() || old_executables_[source].extent().offset > old_middle)
        continue;
      for (auto part = zone; part != zones.end() && part->at < match.end(); ++part)
        matched_bytes[part->relink][source] +=
            std::min(part->end(), match.end()) - std::max(part->at, match.at);
    }
  }
  std::vector<Executable> paired;
  for (size_t i = 0; i < new_executables_.size(); ++i) {
    const auto most = std::max_element(matched_bytes[i].begin(), matched_bytes[i].end(),
                                       [](const auto& a, const auto& b) { return a.second < b.second; });
    if (most == matched_bytes[i].end()) continue;
    relinks_.push_back({old_executables_[most->first], new_executables_[i].space, AddressMap()});
    paired.push_back(std::move(new_executables_[i]));
  }
  new_executables_ = std::move(paired);
  for (Draft* draft : drafts_) draft->script.zones = zones_of(*draft, new_executables_);
}

std::vector<Relink> Relinker::elect_maps(Round round) const {
  using Ballots = std::map<uint32_t, std::vector<Vote>>;
  std::vector<Ballots> by_draft(drafts_.size());
  job_.parallel_for(drafts_.size(), [&](size_t i, unsigned) {
    const Draft& draft = *drafts_[i];
    Bytes buffer;
    const ByteView truth = draft.read(job_.new_release.bytes, buffer);
    Bytes copied(draft.size);
    copy_matches(draft.script.matches, job_.old_release.bytes, copied);
    for_each_piece(draft.script, relinks_, [&](const Piece& piece) {
      std::vector<Vote>& votes = by_draft[i][piece.relink];
      if (round == Round::rough) vote_for_bytes(piece, votes);
      // Blanked tables of pointers match anywhere, so they are no evidence yet.
      if (round == Round::rough && piece.content != Content::code) return;
      vote_for_pointers(piece, relinks_[piece.relink], copied, truth, votes);
    });
    size_t cast = 1;
    for (const auto& [relink, votes] : by_draft[i]) cast += votes.size();
    for (auto& [relink, votes] : by_draft[i])
      tally(votes, uint64_t{kMaxVotes} / drafts_.size() * votes.size() / cast);
  });

  std::vector<Relink> elected = relinks_;
  size_t steps_left = round == Round::final ? kMaxMapSteps : kMaxVotes;
  for (uint32_t i = 0; i < elected.size(); ++i) {
    std::vector<Vote> votes;
    for (Ballots& ballots : by_draft)
      if (const auto ballot = ballots.extract(i))
        votes.insert(votes.end(), ballot.mapped().begin(), ballot.mapped().end());
    elected[i].map = elect_map(std::move(votes), steps_left);
    steps_left -= elected[i].map.steps().size();
  }
  return elected;
}

PointerView Relinker::old_view() const {
  // An old executable with several successors is seen through the first one's map.
  std::map<uint64_t, PointerView::Entry> by_offset;
  for (const Relink& relink : relinks_)
    by_offset.insert({relink.old_executable.extent().offset, {&relink.old_executable, &relink.map}});
  std::vector<PointerView::Entry> entries;
  entries.reserve(by_offset.size());
  for (const auto& [offset, entry] : by_offset) entries.push_back(entry);
  return {job_.old_release.bytes, std::move(entries)};
}

PointerView Relinker::new_view() const {
  return view_of(job_.new_release.bytes, new_executables_, &identity_);
}

std::vector<Relink> Relinker::finish(DraftMatcher& matcher) {
  if (relinks_.empty()) return {};
  job_.parallel_for(drafts_.size(), [&](size_t i, unsigned worker) { matcher.match(*drafts_[i], worker); });
  return elect_maps(Round::final);
}

}  // namespace shoal::patch
