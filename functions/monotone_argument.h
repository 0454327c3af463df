// Recognises a call that keeps, or reverses, the order of one argument. Stateless.
#pragma once

#include <algorithm>

#include "functions/expression.h"

namespace drumlin {

// The place of a call's only argument that is not constant, if the result moves one way with it,
// and is NULL where it is.
inline std::optional<size_t> MonotoneArgument(const Expression& call) {
  const std::vector<ExpressionPtr>& arguments = call.arguments;
  const BoundFunction& function = *call.function;
  if (std::ranges::count_if(arguments, IsConstant) + 1 != std::ssize(arguments) ||
      !function.propagates_nulls || function.monotonicity.empty()) {
    return std::nullopt;
  }
  const size_t varying = std::ranges::find_if_not(arguments, IsConstant) - arguments.begin();
  if (function.monotonicity[varying] == Monotonicity::kNone) return std::nullopt;
  return varying;
}

}  // namespace drumlin
