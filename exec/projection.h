// Looks through running projections, which give one row for each row of their input. Stateless.
#pragma once

#include "exec/operator.h"

namespace drumlin {

// The first operator from `top` down that is not a projection.
Operator& BelowProjections(Operator& top);
// The column of that operator which `column` of `top` merely passes on, if it does.
std::optional<size_t> ColumnBelowProjections(Operator& top, size_t column);

}  // namespace drumlin
