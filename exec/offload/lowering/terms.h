// The terms of a device's filter: the scan's, and those of the filters above it. Stateless.
#pragma once

#include "exec/offload/lowering/lowering.h"
#include "exec/offload/lowering/scan_chain.h"

namespace drumlin::lowering {

struct Term {
  bool IsSettledIn(size_t partition) const { return verdicts[partition] == Match::kEveryRow; }

  ExpressionPtr predicate;
  std::vector<size_t> columns;
  std::vector<Match> verdicts;  // For each partition of the table.
};

// In the order in which they must run, without those that statistics settle everywhere. A term that
// can fail sees the same rows as on the CPU, or more.
std::vector<Term> OrderTerms(const ScanChain& chain, const PrunedScan& scan);

}  // namespace drumlin::lowering
