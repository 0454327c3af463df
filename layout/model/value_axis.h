// Places one column's values on an axis of 64-bit words, and cuts that into slices of about equally
// many rows. Immutable: safe to share between threads.
#pragma once

#include <array>
#include <span>
#include <string>

#include "core/zone_map.h"
#include "storage/wire.h"

namespace drumlin {

inline constexpr size_t kSlices = 128;

class ValueAxis {
 public:
  // `pilot` holds rows of a few partitions. Where the table is in the column's order they tell
  // nothing of the others, so those count as spread evenly between their bounds in `zones`.
  ValueAxis(const Column& pilot, const ColumnZones* zones, std::span<const uint64_t> zone_rows);

  // The same axis in another process.
  explicit ValueAxis(WireReader& in);
  void Put(Buffer& out) const;

  bool may_have_nulls() const { return may_have_nulls_; }

  // A greater word never stands for a lesser value, and NULL is greatest. Values that are equal, or
  // very close, are ordered by the top 16 bits of their `noise`. The rows are those of one block.
  void Words(const Column& column, size_t begin, std::span<const uint64_t> noise,
             uint64_t* words) const;

  void Slices(std::span<const uint64_t> words, uint8_t* slices) const;

 private:
  void FindOrigin(const Column& pilot, const ColumnZones* zones);
  // The word of a value, without noise.
  uint64_t WordAt(const Column& column, size_t row) const;

  bool may_have_nulls_;
  // What all values seem to share, which would waste a word's bits.
  Int128 origin_ = 0;
  std::string prefix_;
  // The words at which slices start, as a binary tree: the children of i are 2i and 2i + 1.
  std::array<uint64_t, kSlices> tree_{};
};

}  // namespace drumlin
