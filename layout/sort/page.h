// The form in which a sort holds rows, in memory and on disk alike: some hundreds or thousands to a
// page, column by column, each integer in as few bytes as its range needs. Any value is found in
// O(1), so rows are merged without being unpacked. Immutable once filled.
//
//   PageHeader | ColumnPlanes for each column | the planes | the bytes of strings
#pragma once

#include <cstdint>
#include <memory>

#include "core/buffer.h"
#include "core/memory_budget.h"

namespace drumlin {

// What the memory of a sort is called in errors.
inline constexpr std::string_view kSortPurpose = "sorting rows by the clustering key";

struct RowsSize {
  RowsSize& operator+=(RowsSize other) {
    rows += other.rows;
    text_bytes += other.text_bytes;
    return *this;
  }

  uint64_t rows = 0;
  uint64_t text_bytes = 0;  // Of the strings in the table's own columns.
};

// One integer for each row: `base` plus `width` little-endian bytes, modulo 2^64.
struct Plane {
  uint64_t base = 0;
  uint32_t offset = 0;  // In the page.
  uint32_t width = 0;   // 0, 1, 2, 4 or 8.
};

struct ColumnPlanes {
  Plane nulls;  // 1 for NULL.
  // An integer, a double's bits or the lower half of a wide decimal. For a string, its number in
  // the column's SharedStrings, or else where in the page it starts, with one more row for the end.
  Plane low;
  Plane high;  // The upper half of a wide decimal. For a string, 1 if it is shared.
};

struct PageHeader {
  RowsSize size;
};

class Page {
 public:
  Page(size_t bytes, MemoryBudget& budget) : memory_(budget, kSortPurpose) {
    memory_.Resize(bytes);
    bytes_.Resize(bytes);
  }

  static constexpr size_t HeadBytes(size_t columns) {
    return sizeof(PageHeader) + columns * sizeof(ColumnPlanes);
  }

  std::span<uint8_t> bytes() { return {bytes_.data(), bytes_.size()}; }
  std::span<const uint8_t> bytes() const { return bytes_.bytes(); }
  PageHeader& header() { return *bytes_.As<PageHeader>(); }
  RowsSize size() const { return bytes_.As<PageHeader>()->size; }
  ColumnPlanes& planes(size_t column) {
    return *reinterpret_cast<ColumnPlanes*>(bytes_.data() + HeadBytes(column));
  }

 private:
  Reservation memory_;
  Buffer bytes_;
};

using PagePtr = std::unique_ptr<Page>;

}  // namespace drumlin
