// Lists and optional values in the bodies and parts of tasks. Each T is a plain value. Stateless.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/cluster/row_codec.h"

namespace drumlin {

template <typename T>
void PutOptional(const std::optional<T>& value, Buffer& out) {
  PutFixed(value.has_value(), out);
  if (value) PutFixed(*value, out);
}

template <typename T>
std::optional<T> ReadOptional(WireReader& in) {
  if (!ReadFlag(in)) return std::nullopt;
  return in.Fixed<T>();
}

template <typename T>
void PutList(const std::vector<T>& values, Buffer& out) {
  PutVarint(values.size(), out);
  out.Append(values.data(), values.size() * sizeof(T));
}

template <typename T>
std::vector<T> ReadList(WireReader& in) {
  std::vector<T> values(ReadCount(in));
  for (T& value : values) value = in.Fixed<T>();
  return values;
}

inline void PutTexts(const std::vector<std::string>& texts, Buffer& out) {
  PutVarint(texts.size(), out);
  for (const std::string& text : texts) PutText(text, out);
}

inline std::vector<std::string> ReadTexts(WireReader& in) {
  std::vector<std::string> texts(ReadCount(in));
  for (std::string& text : texts) text = ReadText(in);
  return texts;
}

// Columns of equal length, with their types.
inline void PutColumns(const Batch& batch, Buffer& out) {
  Schema schema;
  for (const Column& column : batch.columns) schema.push_back({"", column.type()});
  PutSchema(schema, out);
  PutRows(batch, out);
}

inline Batch ReadColumns(WireReader& in) {
  const Schema schema = ReadValidSchema(in);
  return ReadRows(schema, in, nullptr);
}

}  // namespace drumlin
