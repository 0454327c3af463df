// Dictionary codes are local to a chunk. A Numbering gives values numbers that hold for the whole
// query and ascend as they do, so that a device can group, compare and rank strings and doubles.
#pragma once

#include <memory>
#include <optional>

#include "exec/offload/lowering/lowering.h"

namespace drumlin::lowering {

// Immutable: safe to share between threads.
class Numbering {
 public:
  // `values` are distinct and ascend, and none is NULL.
  Numbering(Column values, bool has_null, std::unique_ptr<Reservation> memory)
      : values_(std::move(values)), has_null_(has_null), memory_(std::move(memory)) {}

  const Column& values() const { return values_; }
  // Whether NULL, which has no number, was among the values.
  bool has_null() const { return has_null_; }

  // Of a row that is not NULL.
  std::optional<int64_t> NumberOf(const Column& column, size_t row) const;

 private:
  Column values_;
  bool has_null_;
  std::unique_ptr<Reservation> memory_;
};

using NumberingPtr = std::shared_ptr<const Numbering>;

struct NumberingRequest {
  // Of one type. Each is a constant, or reads one column.
  std::vector<ExpressionPtr> sources;
  // With this, the values have another way to the device. They are then numbered only if they are
  // fewer, and every chunk has codes. Without it, a chunk that has none is passed over.
  std::optional<uint64_t> fewer_than;
};

// Whether statistics leave hope that Number succeeds. It reads no chunk.
bool MayNumber(const NumberingRequest& request, const PrunedScan& scan);

// Null if the values are too many for the rows or for the memory.
NumberingPtr Number(const NumberingRequest& request, const PrunedScan& scan);

}  // namespace drumlin::lowering
