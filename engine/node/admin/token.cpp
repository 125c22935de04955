#include "engine/node/admin/token.h"

#include <algorithm>

#include "protocol/limits.h"
#include "store/files.h"

namespace shoal::admin {
namespace {

// Guesses are not limited, so its length has to defeat them.
constexpr size_t kShortest = 20;
constexpr size_t kLongest = 256;
constexpr size_t kRandomBytes = 16;

}  // namespace

std::string parse_token(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kSpace = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  const auto is_visible = [](char letter) { return letter >= '!' && letter <= '~'; };
  if (text.size() < kShortest || text.size() > kLongest || !std::ranges::all_of(text, is_visible)) {
    fail(ErrorCode::usage,
         "a token file holds one word of {} to {} ASCII letters, digits and signs, saved as UTF-8; make one "
         "with `openssl rand -hex 16`",
         kShortest, kLongest);
  }
  return std::string(text);
}

std::string load_or_make_token(FileSystem& fs, const Path& path) {
  const std::optional<Bytes> stored = read_file(fs, path, limits::kTypedFileSize);
  if (!stored) {
    std::string token = random_hex(kRandomBytes);
    save_file(fs, path, as_bytes(token + "\n"), Permissions::secret);
    return token;
  }
  try {
    return parse_token(as_text(*stored));
  } catch (const Error& error) {
    fail(error.code(), "{}: {}, or delete the file to get a new one", to_utf8(path), error.what());
  }
}

bool is_same_token(std::string_view first, std::string_view second) {
  // Hashes have one length, and the compiler may not cut a volatile sum short.
  const Hash one = sha256(as_bytes(first));
  const Hash other = sha256(as_bytes(second));
  volatile int difference = 0;
  for (size_t i = 0; i < one.bytes.size(); ++i) difference = difference | (one.bytes[i] ^ other.bytes[i]);
  return difference == 0;
}

}  // namespace shoal::admin
