#include "engine/sources/remaining_parts.h"

#include <numeric>

namespace shoal {

RemainingParts::RemainingParts(std::span<const Part> parts) : parts_(parts), indexes_(parts.size()) {
  std::iota(indexes_.begin(), indexes_.end(), size_t{0});
}

void RemainingParts::read_from(Source& source, const Source::AcceptPart& accept, PartOptions options,
                               bool must_supply) {
  static constexpr size_t kAccepted = ~size_t{0};
  std::vector<Part> asked;
  asked.reserve(indexes_.size());
  for (const size_t index : indexes_) asked.push_back(parts_[index]);
  options.on_unusable = nullptr;
  if (!must_supply) options.on_unusable = [](size_t) {};
  const auto accept_and_note = [&](size_t index, ByteView bytes, unsigned worker) {
    accept(indexes_[index], bytes, worker);
    indexes_[index] = kAccepted;
  };
  try {
    source.read_parts(asked, accept_and_note, options);
  } catch (...) {
    std::erase(indexes_, kAccepted);
    throw;
  }
  std::erase(indexes_, kAccepted);
}

void RemainingParts::report_unusable(const PartOptions& options) const {
  for (const size_t index : indexes_) options.on_unusable(index);
}

}  // namespace shoal
