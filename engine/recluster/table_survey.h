// Turns a stored table into what the reclustering policy reads. Works in the caller's oneTBB arena.
#pragma once

#include <memory>
#include <vector>

#include "engine/engine.h"
#include "layout/key.h"
#include "layout/partition_ranges.h"
#include "layout/recluster/partition_shape.h"

namespace drumlin {

struct TableSurvey {
  std::vector<PartitionShape> partitions;
  double average_depth = 0;
};

// Without a key, only the sizes are filled in. It decides `options.exact` itself.
TableSurvey Survey(const StoredTable& table, const ClusteringKey* key, const RangeOptions& options);

// Fills in `past_scans` from the table's latest queries that filter on the key, and returns their
// number. It reads the whole query history.
double CountPastScans(Engine& engine, const std::shared_ptr<const StoredTable>& table,
                      const ClusteringKey& key, std::span<PartitionShape> partitions);

}  // namespace drumlin
