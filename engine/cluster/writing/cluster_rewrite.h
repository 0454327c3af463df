// Has workers write some partitions of a table anew, in the order of a key if there is one.
//
// A small merge is one task's. A large one is cut by sampled bounds into buckets of the key: some
// tasks deal its rows out, and one for each bucket sorts and writes them. Either way the rows end
// in the order that one stable sort would give.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/cluster/writing/delegated_write.h"
#include "layout/recluster/partition_shape.h"

namespace drumlin {

struct RewriteOrder {
  WriteTerms terms;      // With the table's columns, and any key ranked.
  double row_bytes = 0;  // As NaturalRowBytes.
  // Gets the rows of each task as it is taken.
  std::function<void(uint64_t)> on_rows;
};

struct Rewritten {
  std::vector<StagedRows> rows;  // For each merge.
  double cpu_seconds = 0;        // That workers spent on dealing, sorting and writing.
};

Rewritten RewriteOnCluster(ClusterUse& cluster, const StoredTable& table,
                           std::span<const PartitionSet> merges, const RewriteOrder& order);

}  // namespace drumlin
