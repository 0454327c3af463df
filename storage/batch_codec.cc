#include "storage/batch_codec.h"

#include <cstring>

namespace drumlin {
namespace {

// Of one string.
using Length = uint32_t;

std::string_view StringAt(const Column& column, size_t row) {
  return column.IsNull(row) ? std::string_view() : column.values<std::string_view>()[row];
}

size_t ValidityBytes(size_t rows) { return (rows + 7) / 8; }

uint64_t ValueBytes(const Column& column, size_t rows) {
  if (!column.type().IsString()) return rows * BytesPerValue(column.type().lane());
  uint64_t bytes = rows * sizeof(Length);
  for (size_t row = 0; row < rows; ++row) bytes += StringAt(column, row).size();
  return bytes;
}

void PutStrings(const Column& column, size_t rows, uint8_t* out) {
  for (size_t row = 0; row < rows; ++row) {
    const std::string_view text = StringAt(column, row);
    const auto length = static_cast<Length>(text.size());
    std::memcpy(out, &length, sizeof length);
    if (length > 0) std::memcpy(out + sizeof length, text.data(), length);
    out += sizeof length + length;
  }
}

void PutNumbers(const Column& column, size_t rows, uint8_t* out) {
  const size_t width = BytesPerValue(column.type().lane());
  std::memcpy(out, column.values<uint8_t>(), rows * width);
  if (!column.may_have_nulls()) return;
  // A NULL row holds whatever was in that memory, which does not belong on a disk.
  for (size_t row = 0; row < rows; ++row) {
    if (column.IsNull(row)) std::memset(out + row * width, 0, width);
  }
}

Column ReadColumn(Type type, size_t rows, WireReader& in) {
  Column column(type, rows);
  if (in.Fixed<uint8_t>() != 0) {
    const std::span<const uint8_t> validity = in.Bytes(ValidityBytes(rows));
    std::memcpy(column.MutableValidity().data(), validity.data(), validity.size());
  }
  if (type.IsString()) {
    auto* strings = column.values<std::string_view>();
    for (size_t row = 0; row < rows; ++row) strings[row] = AsText(in.Bytes(in.Fixed<Length>()));
  } else {
    const std::span<const uint8_t> values = in.Bytes(rows * BytesPerValue(type.lane()));
    std::memcpy(column.values<uint8_t>(), values.data(), values.size());
  }
  return column;
}

// The strings lie in order in one stretch of bytes.
void CopyStringsToArena(Column& column) {
  const std::span strings(column.values<std::string_view>(), column.size());
  if (strings.empty()) return;
  const char* first = strings.front().data();
  const size_t bytes = strings.back().data() + strings.back().size() - first;
  const char* copy = column.arena().Copy({first, bytes}).data();
  for (std::string_view& text : strings) text = {copy + (text.data() - first), text.size()};
}

}  // namespace

void PutSchema(const Schema& schema, Buffer& out) {
  PutVarint(schema.size(), out);
  for (const Field& field : schema) {
    PutText(field.name, out);
    PutFixed(field.type, out);
  }
}

Schema ReadSchema(WireReader& in) {
  Schema schema;
  for (uint64_t left = in.Varint(); left > 0; --left) {
    schema.push_back({ReadText(in), in.Fixed<Type>()});
  }
  return schema;
}

uint64_t EncodedBytes(const Batch& batch) {
  uint64_t bytes = sizeof(uint64_t);
  for (const Column& column : batch.columns) {
    bytes += 1 + (column.may_have_nulls() ? ValidityBytes(batch.rows) : 0);
    bytes += ValueBytes(column, batch.rows);
  }
  return bytes;
}

void PutBatch(const Batch& batch, Buffer& out) {
  PutFixed<uint64_t>(batch.rows, out);
  for (const Column& column : batch.columns) {
    PutFixed<uint8_t>(column.may_have_nulls() ? 1 : 0, out);
    if (column.may_have_nulls()) out.Append(column.validity().data(), ValidityBytes(batch.rows));
    const size_t start = out.size();
    out.Resize(start + ValueBytes(column, batch.rows));
    (column.type().IsString() ? PutStrings : PutNumbers)(column, batch.rows, out.data() + start);
  }
}

Batch ReadBatch(const Schema& schema, WireReader& in, const std::shared_ptr<const void>& owner) {
  Batch batch{.rows = in.Fixed<uint64_t>()};
  batch.columns.reserve(schema.size());
  for (const Field& field : schema) {
    batch.columns.push_back(ReadColumn(field.type, batch.rows, in));
    if (!field.type.IsString()) continue;
    if (owner == nullptr) {
      CopyStringsToArena(batch.columns.back());
    } else {
      batch.columns.back().arena().KeepAlive(owner);
    }
  }
  return batch;
}

}  // namespace drumlin
