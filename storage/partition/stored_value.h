// The bytes of one value and of its type, in a footer or in the catalog. Stateless.
#pragma once

#include "core/value.h"
#include "storage/wire.h"

namespace drumlin {

inline void PutType(Type type, Buffer& out) {
  PutFixed(type.id, out);
  PutFixed(type.precision, out);
  PutFixed(type.scale, out);
}

// It may be one that no column can have.
inline Type ReadType(WireReader& reader) {
  const std::span<const uint8_t> bytes = reader.Bytes(3);
  return {static_cast<TypeId>(bytes[0]), bytes[1], bytes[2]};
}

// Each is a counted field. A NULL adds nothing.
void PutInteger(Int128 value, Buffer& out);
void PutValue(const Value& value, Buffer& out);

// From the body of such a field. Throws kCorruption unless it is a value of `type`.
Value ParseValue(Type type, std::span<const uint8_t> bytes);

}  // namespace drumlin
