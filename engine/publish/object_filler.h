#pragma once

#include <optional>

#include "protocol/limits.h"
#include "store/repository_writer.h"

namespace shoal {

// Lays pieces end to end in as many objects as they need. One thread at a time.
class ObjectFiller {
 public:
  explicit ObjectFiller(RepositoryWriter& writer) : writer_(writer) {}

  // `piece` holds from 1 byte to an object's worth.
  void add(ByteView piece) {
    if (draft_ && draft_->size() + piece.size() > limits::kObjectSize) close_object();
    if (!draft_) draft_ = writer_.begin_object();
    parts_.push_back({{}, {draft_->size(), piece.size()}});
    draft_->append(piece);
  }

  // Where each piece lies, in the order that they were added.
  std::vector<Part> finish() {
    close_object();
    return std::move(parts_);
  }

 private:
  void close_object() {
    if (!draft_) return;
    const ObjectRef object = writer_.finish_object(std::move(*draft_));
    draft_.reset();
    for (; named_ < parts_.size(); ++named_) parts_[named_].object = object;
  }

  RepositoryWriter& writer_;
  std::optional<RepositoryWriter::Draft> draft_;
  std::vector<Part> parts_;
  size_t named_ = 0;
};

}  // namespace shoal
