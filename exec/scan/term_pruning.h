// What a table's statistics say of the terms of a scan's filter. Stateless.
#pragma once

#include "exec/scan/filter_term.h"
#include "exec/scan/table_slice.h"

namespace drumlin {

// Sets its verdicts. Without `pruning`, they settle nothing.
void JudgeTerm(FilterTerm& term, const ZoneMap& zones, bool pruning);

// Judges each term, and gives the partitions of `slice` that none rules out. It sets what each term
// runs as in those.
std::vector<size_t> PruneByTerms(std::deque<FilterTerm>& terms, const ZoneMap& zones, bool pruning,
                                 const TableSlice& slice = {});

}  // namespace drumlin
