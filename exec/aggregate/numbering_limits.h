// What the ways of numbering a column's values have in common. Stateless.
#pragma once

#include "core/memory_budget.h"
#include "functions/expression.h"

namespace drumlin {

inline constexpr std::string_view kKeyValuesPurpose = "the keys of a GROUP BY or DISTINCT";
// About what a ValueNumbering holds for each value.
inline constexpr size_t kIndexBytesPerValue = 48;

// Numbers cannot spill, so they take only a part of the memory that is free.
inline size_t MaxNumberingBytes(const MemoryBudget& budget) {
  constexpr size_t kFreeBytesPerByte = 8;
  return budget.free_bytes() / kFreeBytesPerByte;
}

// Whether InternKeyValues is tried for a key that NumberKeyValues has refused.
inline bool IsInternable(const Expression& key) {
  return key.kind == ExpressionKind::kColumn && key.type.IsString();
}

}  // namespace drumlin
