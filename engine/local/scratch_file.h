#pragma once

#include "engine/runtime/context.h"
#include "protocol/container/scratch.h"

namespace shoal {

// A temporary file, which is made by the first append. Calls throw `disk` or `cancelled`. Unless it is
// discarded it stays, so it belongs in a folder that is swept. `context` must outlive it.
class ScratchFile final : public container::Scratch {
 public:
  ScratchFile(const Context& context, Path path) : context_(context), path_(std::move(path)) {}

  const Path& path() const { return path_; }
  uint64_t size() const override { return size_; }
  void read(uint64_t offset, MutableBytes to) const override;
  Bytes bytes_at(Extent extent) const;
  void append(ByteView bytes) override;
  void clear() override { size_ = 0; }
  void discard();

 private:
  const Context& context_;
  Path path_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
};

}  // namespace shoal
