// Checksummed protobuf records on the player's disk. Only .cpp files include this.
#pragma once

#include "protocol/wire.h"
#include "store/files.h"
#include "store/records.pb.h"

namespace shoal {

inline Bytes encode_record(const google::protobuf::MessageLite& message) {
  Bytes bytes = serialize(message);
  append(bytes, sha256(bytes).bytes);
  return bytes;
}

// Nothing if the file is missing. Throws `damaged` if it is not what was written.
template <typename Message>
std::optional<Message> read_record(FileSystem& fs, const Path& path) {
  const auto bytes = read_file(fs, path, kGiB);
  if (!bytes) return std::nullopt;
  const std::string what = "file " + to_utf8(path);
  require_valid(bytes->size() >= sizeof(Hash), what);
  const ByteView body = ByteView(*bytes).first(bytes->size() - sizeof(Hash));
  require_valid(sha256(body) == Hash::from_raw(as_text(*bytes).substr(body.size())), what);
  return parse_message<Message>(body, what);
}

template <typename Field>
std::vector<std::string> to_strings(const Field& field) {
  return {field.begin(), field.end()};
}

template <typename Strings, typename Field>
void add_strings(const Strings& strings, Field* field) {
  for (const std::string& text : strings) *field->Add() = text;
}

}  // namespace shoal
