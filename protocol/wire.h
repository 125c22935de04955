// What every codec of a protobuf message shares. Only .cpp files include this: the generated header is heavy.
#pragma once

#include <climits>

#include "protocol/error.h"
#include "protocol/formats.pb.h"
#include "protocol/limits.h"
#include "protocol/object.h"
#include "protocol/offer.h"

namespace shoal {

// Throws `damaged` unless `holds`. `what` is a noun, such as "layout".
inline void require_valid(bool holds, std::string_view what) {
  if (!holds)
    fail(ErrorCode::damaged, "the {} is malformed or passes a limit; fetch or publish it again", what);
}

template <typename Message>
Message parse_message(ByteView bytes, std::string_view what) {
  Message message;
  require_valid(
      bytes.size() < INT_MAX && message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())), what);
  return message;
}

inline Bytes serialize(const google::protobuf::MessageLite& message) {
  Bytes bytes(message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(bytes.data());
  return bytes;
}

// The length of a repeated field, and whether other columns of its table are as long.
template <typename Field, typename... Others>
size_t column_length(std::string_view what, const Field& field, const Others&... others) {
  require_valid(((others.size() == field.size()) && ...), what);
  return static_cast<size_t>(field.size());
}

ObjectRef from_wire(const wire::ObjectRef& object);
void to_wire(const ObjectRef& object, wire::ObjectRef* message);

Offer from_wire(const wire::Offer& offer);
void to_wire(const Offer& offer, wire::Offer* message);

}  // namespace shoal
