// Workers as the readers of a sample, for the advisor and for the ranks of a curve.
// One thread at a time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/cluster/cluster_use.h"
#include "engine/cluster/task.h"
#include "layout/model/table_sample.h"

namespace drumlin {

// For stored tables, or for the one that ParquetTable::Open makes of `parquet_path`. Null without
// a cluster.
std::unique_ptr<SampleReaders> ReadersOn(ClusterUse* cluster, const std::string& parquet_path = "");

std::vector<Buffer> RunSampleTable(TaskContext& task);

}  // namespace drumlin
