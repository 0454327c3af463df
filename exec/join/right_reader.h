// Reads the right input of a join on all threads, and decides on the way whether it spills.
#pragma once

#include "exec/join/spilled_join.h"

namespace drumlin {

struct RightInput {
  // All its rows in order, unless it has spilled.
  Batch rows;
  std::unique_ptr<SpilledJoin> spilled;
};

// It spills once it would hold more memory than it leaves free. Otherwise `memory` covers the rows
// and their index. The arguments but for `right` and `memory` must outlive the result.
RightInput ReadRightInput(const JoinPlan& plan, Operator& left, Operator& right,
                          const KeyedLayout& layout, const ExecutionOptions& options,
                          Reservation& memory);

}  // namespace drumlin
