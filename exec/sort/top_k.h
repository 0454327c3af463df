// Finds the first rows of an order while holding few more than that.
#pragma once

#include "exec/sort/row_sorter.h"

namespace drumlin {

// Whether FindTopRows suits it.
bool IsTopK(const SortPlan& step);

// Reads all of `input`, and gives its first `limit` rows in order, which `memory` then counts. If
// the candidates do not fit, it gives nothing, and has added them to `overflow`.
std::optional<Batch> FindTopRows(Operator& input, const std::vector<SortKey>& keys, size_t limit,
                                 Reservation& memory, RowSorter& overflow);

}  // namespace drumlin
