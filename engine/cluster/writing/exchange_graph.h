// The tasks that bring each bucket's rows from all over a table to one task. Stateless.
//
// A task gives at most 64 parts. Where there are more buckets, a part holds several, and further
// tasks regroup the pages of a few parts at a time. So the parts of a job grow with the rows times
// the logarithm of the buckets, and not with the square of the rows.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/cluster/job.h"

namespace drumlin {

// The first bucket of each part, for a task that deals out those from `first` to `end`.
std::vector<uint32_t> FirstBuckets(uint32_t first, uint32_t end);

// A task whose parts are as FirstBuckets has them.
struct DealingTask {
  size_t task = 0;
  // The bucket of each of its rows that is in a uniform sample. It tells the size of its parts.
  std::vector<uint32_t> sampled;
};

// `dealers` deal out all `buckets`, and are in row order. Gives, for each bucket, the parts that
// hold just its rows, in row order too.
std::vector<std::vector<ClusterTask::Input>> AddExchange(JobBuilder& builder,
                                                         std::vector<DealingTask> dealers,
                                                         uint32_t buckets);

std::vector<Buffer> RunRegroup(TaskContext& task);

}  // namespace drumlin
