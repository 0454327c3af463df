// What a query or a scan would read, found from statistics alone. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drumlin/result.h"  // IWYU pragma: export

namespace drumlin {

// One table's part in it. A join or a top-k may skip more once it runs.
struct PlannedScan {
  struct Predicate {
    std::string text;
    uint64_t partitions_pruned = 0;  // One that two predicates rule out counts for both.
  };

  std::string table;
  uint64_t partitions_total = 0;
  uint64_t partitions_scanned = 0;  // Those that pruning does not rule out.
  uint64_t rows_total = 0;
  uint64_t rows_scanned = 0;   // In those partitions: the most that can match.
  uint64_t bytes_scanned = 0;  // The most that is read of them, as stored.
  std::vector<Predicate> predicates;
};

struct QueryPlan {
  std::vector<ResultColumn> columns;
  std::string text;  // As EXPLAIN has it. Its wording may change.
  std::vector<PlannedScan> scans;
};

}  // namespace drumlin
