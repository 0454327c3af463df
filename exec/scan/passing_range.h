// Turns comparisons with constants into a range of places in an ascending list of values, such as
// a chunk's codes. A plain value.
#pragma once

#include <algorithm>

#include "core/ordering.h"

namespace drumlin {

// From `begin` up to `end`, and empty unless `begin` is less.
template <typename Place>
struct PassingRange {
  // Keeps the places where `value op constant`; for kNotEqual, those where it does NOT hold.
  // `first_above(or_equal)` is the first place whose value exceeds the constant, or with
  // `or_equal`, is not below it.
  template <typename FirstAbove>
  void Narrow(CompareOp op, FirstAbove first_above) {
    using enum CompareOp;
    if (op != kLess && op != kLessEqual) begin = std::max(begin, first_above(op != kGreater));
    if (op != kGreater && op != kGreaterEqual) end = std::min(end, first_above(op == kLess));
  }

  Place begin;
  Place end;
};

}  // namespace drumlin
