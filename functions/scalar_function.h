// A scalar function, bound to its argument types. Immutable: safe to call from any thread.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/column.h"

namespace drumlin {

// One call, over up to a block of rows.
struct CallFrame {
  // Each in its type's own lane. A constant is repeated for every row.
  std::span<const Vector> arguments;
  size_t rows;
  // The rows to compute, all below `rows`. No other row may be followed or raise an error.
  const Mask& active;
  // Comes with `rows` rows, none NULL. A string may point into an argument or into its arena.
  Column& result;
};

// How the result moves as one argument grows and the others stay, in the order of
// core/ordering.h (so NaN counts), over all values for which the call succeeds. Not strictly.
// If it succeeds at both ends of a range, it succeeds, and is not NULL, everywhere between.
enum class Monotonicity : uint8_t { kNone, kIncreasing, kDecreasing };

// Promises that let the evaluator replace `kernel` by SIMD in narrow lanes. It does so only where
// bounds prove that the result fits its type; otherwise `kernel` runs, and raises any error.
enum class Intrinsic : uint8_t {
  kNone,
  // Of two stored integers, giving the stored integer; or of two DOUBLEs, giving a DOUBLE.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,   // Of two DOUBLEs. `kernel` runs if a divisor is zero.
  kRescale,  // One stored integer times `factor`: a cast between integer lanes.
  // double(stored integer) / double(factor): a cast from an exact number to DOUBLE. Past 2^53 that
  // would round twice, so `kernel` runs unless the factor is 1.
  kToDouble,
  // The last argument, a stored integer, over `factor` and rounded down: a timestamp's day.
  kDivideDown,
  kRoundDown,  // The same, times `factor` again: the start of a timestamp's hour.
  kRemainder,  // Of two stored integers, with the sign of the first.
  kLike,       // The first argument, a string, matches `like`.
};

// A constant, case-sensitive LIKE pattern without `_`: literal pieces with `%` between them.
// 'a%b%' is {"a", "b", ""}, and 'a' is {"a"}.
struct LikePieces {
  std::vector<std::string> pieces;
};

struct BoundFunction {
  // With the argument and result types, this identifies the function: whatever else `kernel`
  // depends on (a date part, an escape character) is a constant argument or part of the name.
  std::string name;
  std::function<void(const CallFrame&)> kernel;

  // A NULL argument makes the result NULL. The evaluator sees to that, and leaves such rows out of
  // `active`.
  bool propagates_nulls = true;
  // It may give NULL although no argument is NULL.
  bool makes_nulls = false;
  bool can_fail = true;
  // It may give another result for the same arguments.
  bool is_volatile = false;
  // For each argument, or empty for none.
  std::vector<Monotonicity> monotonicity;

  Intrinsic intrinsic = Intrinsic::kNone;
  Int128 factor = 1;
  LikePieces like;
  // For a predicate on a string: it is FALSE unless the first argument starts with these bytes.
  std::string required_prefix;
};

}  // namespace drumlin
