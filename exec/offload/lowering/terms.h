// The terms of a scan's filter, as a device runs them. Stateless.
#pragma once

#include "exec/offload/lowering/lowering.h"

namespace drumlin::lowering {

struct Term {
  bool IsSettledIn(size_t partition) const { return verdicts[partition] == Match::kEveryRow; }

  ExpressionPtr predicate;
  std::vector<size_t> columns;
  std::vector<Match> verdicts;  // For each partition of the table.
};

// In the order in which they must run, without those that statistics settle everywhere. A term that
// can fail sees the same rows as on the CPU, or more.
std::vector<Term> OrderTerms(const PrunedScan& scan);

}  // namespace drumlin::lowering
