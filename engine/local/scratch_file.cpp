#include "engine/local/scratch_file.h"

#include "store/files.h"

namespace shoal {

void ScratchFile::read(uint64_t offset, MutableBytes to) const {
  context_.check_cancelled();
  if (!to.empty() && (!file_ || file_->read(offset, to) != to.size()))
    fail(ErrorCode::disk, "{} was cut short while in use; try again", to_utf8(path_));
}

Bytes ScratchFile::bytes_at(Extent extent) const {
  Bytes bytes(extent.size);
  read(extent.offset, bytes);
  return bytes;
}

void ScratchFile::append(ByteView bytes) {
  context_.check_cancelled();
  if (bytes.empty()) return;
  if (!file_) file_ = context_.fs.open(path_, OpenMode::create, Permissions::secret);
  file_->write(size_, bytes);
  size_ += bytes.size();
}

void ScratchFile::discard() {
  size_ = 0;
  if (!file_) return;
  file_.reset();
  context_.fs.remove(path_);
}

}  // namespace shoal
