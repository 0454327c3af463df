// The workers' side of cluster_rewrite.h.
#pragma once

#include <vector>

#include "engine/cluster/writing/delegated_write.h"
#include "layout/sort/key_buckets.h"

namespace drumlin {

// The input that all who deal out the rows of one merge share.
Buffer DealingRules(const WriteTerms& terms, double row_bytes, BucketBounds bounds);

// What one of these tasks took. 0 for any other.
double CpuSecondsIn(const TaskCounts& counts);

// Writes whole merges.
std::vector<Buffer> RunRewrite(TaskContext& task);
std::vector<Buffer> RunDealRows(TaskContext& task);
std::vector<Buffer> RunSortBucket(TaskContext& task);

}  // namespace drumlin
