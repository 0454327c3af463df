// Types, values and rows in a task or a part. Each reader throws kCorruption for bytes that its
// writer does not make, before it allocates by them. Stateless.
#pragma once

#include <functional>
#include <memory>

#include "engine/cluster/task.h"
#include "storage/batch_codec.h"

namespace drumlin {

// Reads what PutType and PutSchema write.
Type ReadValidType(WireReader& in);
Schema ReadValidSchema(WireReader& in);

bool ReadFlag(WireReader& in);
inline void PutFlag(bool flag, Buffer& out) { PutFixed<uint8_t>(flag ? 1 : 0, out); }

// One of the enumerators from 0 to `last`, which PutFixed wrote.
template <typename Enum>
Enum ReadEnum(WireReader& in, Enum last) {
  const auto value = in.Fixed<Enum>();
  RequireWellFormed(value <= last, "it names a kind of thing that there is not");
  return value;
}

// A number below `count`.
size_t ReadIndex(WireReader& in, size_t count);

// With its type. It may be NULL.
void PutTypedValue(const Value& value, Buffer& out);
Value ReadTypedValue(WireReader& in);
void PutValues(std::span<const Value> values, Buffer& out);
std::vector<Value> ReadValues(WireReader& in);

// Whether `read` takes the bytes for well formed.
bool CanRead(const Buffer& bytes, const std::function<void(WireReader&)>& read);

// As PutBatch and ReadBatch.
void PutRows(const Batch& batch, Buffer& out);
Batch ReadRows(const Schema& schema, WireReader& in, const std::shared_ptr<const void>& owner);

}  // namespace drumlin
