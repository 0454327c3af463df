// Binds calls again from what can be written down of them, as another process must. Stateless.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "functions/aggregate.h"

namespace drumlin {

// With its arguments, this identifies a bound function.
struct FunctionSignature {
  std::string name;
  Type result;
  bool makes_nulls = false;
};

// The function of a call over `arguments`, which have been converted already. Empty if no function
// that has a name binds so.
std::optional<BoundFunction> RebindFunction(const FunctionSignature& signature,
                                            std::span<const ExpressionPtr> arguments);

std::string_view NameOf(const AggregateCall& call);

// From the members of a call. Empty, or a kBinding, if MakeAggregate gives no such call.
std::optional<AggregateCall> RebindAggregate(std::string_view name,
                                             std::vector<ExpressionPtr> arguments, bool distinct,
                                             const std::vector<Value>& parameters);

}  // namespace drumlin
