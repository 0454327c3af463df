#include "engine/cluster/row_codec.h"

#include "storage/partition/frame.h"
#include "storage/partition/stored_value.h"

namespace drumlin {

Type ReadValidType(WireReader& in) {
  const Type type = ReadType(in);
  RequireWellFormed(type == Type::Null() || IsStorable(type), "it names no type");
  return type;
}

Schema ReadValidSchema(WireReader& in) {
  Schema schema(ReadCount(in));
  for (Field& field : schema) field = {ReadText(in), ReadValidType(in)};
  return schema;
}

bool ReadFlag(WireReader& in) { return ReadEnum<uint8_t>(in, 1) != 0; }

size_t ReadIndex(WireReader& in, size_t count) {
  const uint64_t index = in.Varint();
  RequireWellFormed(index < count, "it refers to something that it lacks");
  return index;
}

void PutTypedValue(const Value& value, Buffer& out) {
  PutType(value.type(), out);
  PutFlag(value.is_null(), out);
  PutValue(value, out);
}

Value ReadTypedValue(WireReader& in) {
  const Type type = ReadValidType(in);
  if (ReadFlag(in)) return Value::Null(type);
  Value value = ParseValue(type, in.Counted());
  if (IsIntegerLane(type.lane())) {
    const IntegerRange range = RangeOf(type);
    RequireWellFormed(range.min <= value.exact() && value.exact() <= range.max,
                      "a value does not fit its type");
  }
  return value;
}

void PutValues(std::span<const Value> values, Buffer& out) {
  PutVarint(values.size(), out);
  for (const Value& value : values) PutTypedValue(value, out);
}

std::vector<Value> ReadValues(WireReader& in) {
  std::vector<Value> values(ReadCount(in));
  for (Value& value : values) value = ReadTypedValue(in);
  return values;
}

bool CanRead(const Buffer& bytes, const std::function<void(WireReader&)>& read) {
  WireReader in(bytes.bytes());
  try {
    read(in);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorruption) throw;
    return false;
  }
  return true;
}

void PutRows(const Batch& batch, Buffer& out) { PutBatch(batch, out); }

Batch ReadRows(const Schema& schema, WireReader& in, const std::shared_ptr<const void>& owner) {
  const auto rows = WireReader(in).Fixed<uint64_t>();
  RequireWellFormed(rows <= (schema.empty() ? UINT32_MAX : in.rest().size()),
                    "it has more rows than bytes");
  return ReadBatch(schema, in, owner);
}

}  // namespace drumlin
