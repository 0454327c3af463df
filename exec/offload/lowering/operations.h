// The scalar functions that a device computes with its own operations. Stateless.
#pragma once

#include "exec/offload/lowering/node_list.h"
#include "functions/expression.h"

namespace drumlin::lowering {

// Whether the node itself has a device form, given its arguments' values.
bool HasOperation(const Expression& expression);

// Of one that has, and is no column.
gpu::NodeId LowerOperation(const Expression& expression, std::vector<gpu::NodeId> arguments,
                           NodeList& nodes);

gpu::Range RangeOfType(Type type);

}  // namespace drumlin::lowering
