// Text as people read and type it. All functions are pure.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal {

// `text` with control characters, line separators and invalid UTF-8 escaped, so that it stays one line.
std::string printable(std::string_view text);

bool is_utf8(std::string_view text);

// Without spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

// Views of the pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// `text` as disks that ignore case and Unicode normalisation compare it. `text` must be UTF-8.
std::string fold_case(std::string_view text);

// "12.3 MB", in powers of ten.
std::string format_size(uint64_t bytes);

// Reads "20M", "20MB/s" or "1.5 GiB" as bytes. Throws `usage`.
uint64_t parse_size(std::string_view text);

// The candidate that `word` most likely mistypes, or nothing.
std::string_view closest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace shoal
