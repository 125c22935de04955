// The compression methods that a patch can undo and redo. To add one, give it a number here, implement Codec
// in a file of its own, and list it in codec.cpp.
#pragma once

#include <functional>

#include "protocol/bytes.h"

namespace shoal::container {

// The numbers are part of the patch format.
enum class CodecId : uint8_t { stored, deflate, lz4, lzma };
inline constexpr size_t kCodecCount = 4;

// Takes the next bytes of some output. They are lent for the call.
using Push = std::function<void(ByteView bytes)>;

// Bytes of a known number, which are read once from the front.
class Input {
 public:
  // Fills `to` with the next bytes, or throws.
  using Pull = std::function<void(MutableBytes to)>;

  Input(uint64_t size, Pull pull) : left_(size), pull_(std::move(pull)) {}

  uint64_t left() const { return left_; }

  // Fills as much of `room` as is left, and returns that part.
  MutableBytes read(MutableBytes room) {
    if (room.size() > left_) room = room.first(left_);
    if (!room.empty()) pull_(room);
    left_ -= room.size();
    return room;
  }

  // Passes on all that is left.
  void drain(const Push& push);

 private:
  uint64_t left_;
  Pull pull_;
};

// What compressing takes on one core of a desktop processor.
struct Expense {
  double bytes_per_second;  // of plain bytes
  uint64_t memory;
};

// Stateless and thread-safe. Memory does not grow with a stream's size. Whatever `Input` or `Push` throws
// passes through. A setting is all that the encoder needs besides the plain bytes.
class Codec {
 public:
  static constexpr size_t kHeadSize = 8;

  virtual ~Codec() = default;

  // With its library's version, since another version may give other bytes.
  virtual std::string name() const = 0;
  // The settings that may have made a stream which begins with `head`, the likeliest first.
  virtual std::vector<uint64_t> settings(std::span<const uint8_t, kHeadSize> head) const = 0;
  virtual Expense expense(uint64_t setting) const = 0;

  // Pushes exactly `plain_size` bytes, or throws `damaged` after no more than that.
  virtual void unpack(Input& stored, uint64_t plain_size, const Push& push) const = 0;
  // What it has pushed depends only on what it has read so far. Throws `damaged` for a setting or a size
  // that it does not have.
  virtual void pack(uint64_t setting, Input& plain, const Push& push) const = 0;
};

// Null if this build lacks it.
const Codec* find_codec(CodecId id);
// Throws `damaged` if this build lacks it.
const Codec& require_codec(CodecId id);

// For the codecs' own files.
inline constexpr size_t kCodecBufferSize = 64 * kKiB;
void require_decodable(bool condition);
const Codec* deflate_codec();
const Codec* lz4_codec();
const Codec* lzma_codec();

}  // namespace shoal::container
