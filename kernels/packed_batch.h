// Rows laid out as Arrow has them, so that a host takes them without a copy: each type at its own
// width, booleans as bits, and strings end to end. One writer, or many readers.
#pragma once

#include <vector>

#include "core/column.h"

namespace drumlin {

// A NULL row holds zero, or the empty string.
class PackedColumn {
 public:
  explicit PackedColumn(Type type);
  explicit PackedColumn(const Column& column);

  Type type() const { return type_; }
  size_t size() const { return size_; }
  size_t CountNulls() const;
  size_t used_bytes() const { return validity_.size() + values_.size() + text_.size(); }
  size_t allocated_bytes() const {
    return validity_.capacity() + values_.capacity() + text_.capacity();
  }

  // A bit for each row that is not NULL. It may be empty if no row is.
  const Buffer& validity() const { return validity_; }
  // Every decimal has 128 bits. For strings, the size() + 1 offsets into text(), of 32 bits.
  const Buffer& values() const { return values_; }
  const Buffer& text() const { return text_; }

  // The first `rows` rows of `vector`. `is_padded` promises Buffer::kPadding readable bytes after
  // each string, which then copies faster. Over 2 GB of strings in all is a kUnsupported.
  void AppendVector(const Vector& vector, size_t rows, bool is_padded = false);
  void AppendColumn(const PackedColumn& other);
  void Truncate(size_t rows);

  // Makes room for `factor` times what it holds.
  void Reserve(double factor);
  // Gives back room that has turned out to be much too large.
  void Trim();

  Column Unpack() const;

 private:
  void AppendValidity(const uint64_t* words, size_t rows);
  void AppendBooleans(const Vector& vector, size_t rows);
  void AppendStrings(const Vector& vector, size_t rows, bool is_padded);

  Type type_;
  size_t size_ = 0;
  Buffer validity_;
  Buffer values_;
  Buffer text_;
};

struct PackedBatch {
  static PackedBatch Empty(const Schema& schema);
  static PackedBatch Of(const Batch& batch);

  size_t used_bytes() const;
  size_t allocated_bytes() const;

  void Append(const PackedBatch& other);
  Batch Unpack() const;

  std::vector<PackedColumn> columns;
  size_t rows = 0;
};

}  // namespace drumlin
