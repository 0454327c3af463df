// Turns a comparison of a monotone function of a column, such as TO_DATE(ts) = '2024-05-01', into a
// range of the column itself, which needs no lookup however many values it has. Stateless.
#pragma once

#include "planner/pruning.h"

namespace drumlin {

// Gives the same as `predicate` for every row of these partitions.
ExpressionPtr InvertComparisons(const ExpressionPtr& predicate, const ZoneMap& zones,
                                std::span<const size_t> partitions);

}  // namespace drumlin
