// What workers read of the columns of a clustering key: samples, and the ranges of partitions. The
// handlers run on workers, and the rest at the client.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/cluster/cluster_use.h"
#include "engine/cluster/task.h"
#include "layout/key.h"
#include "storage/stored_table.h"

namespace drumlin {

// Partitions of which a uniform sample is wanted. A row's place counts from the first of them.
struct KeySampleWish {
  std::span<const size_t> partitions;
  uint64_t highest_lot = 0;  // As in RowSample.
};

// Calls `take` with the number of a wish, and some of its sampled rows, all in order.
void SampleKeysOnCluster(
    ClusterUse& cluster, const StoredTable& table, const ClusteringKey& key,
    std::span<const KeySampleWish> wishes,
    const std::function<void(size_t, std::span<const uint64_t> places, ColumnsByPosition)>& take);

// `key` with the ranks that WriteUnderNewKey would give it for the table's rows.
ClusteringKey RankOnCluster(ClusterUse& cluster, const StoredTable& table,
                            const ClusteringKey& key);

// As ReadRange, under the table's own key.
std::vector<KeyRange> ReadRangesOnCluster(ClusterUse& cluster, const StoredTable& table,
                                          std::span<const size_t> partitions);

std::vector<Buffer> RunSampleKeys(TaskContext& task);
std::vector<Buffer> RunReadRanges(TaskContext& task);

}  // namespace drumlin
