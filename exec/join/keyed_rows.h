// The rows of one side of a join as it holds or spills them: the input's columns, and then the keys
// that are not among those. A key is thus computed once, however often its row is read.
#pragma once

#include "exec/block.h"
#include "planner/plan.h"

namespace drumlin {

// Immutable: safe to share between threads.
struct KeyedLayout {
  // `side` is &JoinKey::left or &JoinKey::right.
  KeyedLayout(const Schema& input, std::span<const JoinKey> keys, ExpressionPtr JoinKey::* side);

  // What indexing so many rows adds to their own bytes, at most.
  size_t IndexBytes(size_t rows) const;

  Schema schema;
  size_t input_columns;
  std::vector<ExpressionPtr> computed;
  // For each key.
  std::vector<size_t> key_columns;
  std::vector<bool> nulls_match;
};

// One thread.
class KeyedAppender {
 public:
  explicit KeyedAppender(const KeyedLayout& layout) : layout_(layout), computed_(layout.computed) {}

  // Appends the active rows of a block of the input, and compacts the block to do so.
  void Append(Block& block, Batch& rows);

 private:
  const KeyedLayout& layout_;
  Evaluator computed_;
};

// No rows, but room for `rows` and for the NULL that an outer join puts after them.
Batch RoomForRows(const KeyedLayout& layout, size_t rows);

}  // namespace drumlin
