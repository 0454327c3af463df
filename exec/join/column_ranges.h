// The range of each column of rows that pass by and are not kept. Safe from any thread.
#pragma once

#include <mutex>

#include "exec/join/keyed_rows.h"
#include "planner/pruning.h"

namespace drumlin {

class ColumnRanges {
 public:
  // `layout` must outlive it.
  explicit ColumnRanges(const KeyedLayout& layout);

  void Add(const Batch& rows);

  // After every Add. It has no bounds if every row is NULL, or for strings that are not a key.
  const ValueRange& of(size_t column) const { return ranges_[column]; }

 private:
  const KeyedLayout& layout_;
  std::mutex mutex_;
  std::vector<ValueRange> ranges_;
};

}  // namespace drumlin
