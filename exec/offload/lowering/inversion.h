// Turns a comparison of a monotone function of a column, such as TO_DATE(ts) = '2024-05-01', into a
// range of the column itself, which needs no lookup however many values it has. Stateless.
#pragma once

#include "exec/offload/lowering/lowering.h"

namespace drumlin::lowering {

// Gives the same as `predicate` for every row of the scan's partitions.
ExpressionPtr InvertComparisons(const ExpressionPtr& predicate, const PrunedScan& scan);

}  // namespace drumlin::lowering
