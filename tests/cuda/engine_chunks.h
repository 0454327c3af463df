// The self-check's columns, in the engine's own types and encodings.
#pragma once

#include "cuda/check/chunk_writer.h"
#include "kernels/chunk.h"
#include "kernels/chunk_encoder.h"

namespace drumlin::gpu::check {

inline Type TypeOf(StoredAs stored_as) {
  constexpr Type kTypes[] = {Type::BigInt(), Type::Decimal(38, 0), Type::Float(), Type::Double(),
                             Type::Varchar()};
  return kTypes[static_cast<int>(stored_as)];
}

inline Value ValueOf(const Datum& datum, Type type) {
  if (datum.is_null) return Value::Null(type);
  if (type.IsString()) return Value::Varchar(StringOf(datum.integer));
  return type.IsFloating() ? Value::Floating(type, datum.floating)
                           : Value::Exact(type, datum.integer);
}

inline Chunk EncodeWithEngine(const Sample& sample, std::optional<Encoding> forced) {
  Column column(TypeOf(sample.chunk.layout.stored_as));
  for (const Datum& datum : sample.values) column.AppendValue(ValueOf(datum, column.type()));
  return {column.type(), EncodeChunk(column, forced).bytes};
}

}  // namespace drumlin::gpu::check
