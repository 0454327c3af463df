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

// The arguments of ParquetTable::Open.
struct ParquetSource {
  std::string path;
  bool folder_columns = true;
};

// For stored tables, or for the one that `parquet` makes. Null without a cluster.
std::unique_ptr<SampleReaders> ReadersOn(ClusterUse* cluster, ParquetSource parquet = {});

std::vector<Buffer> RunSampleTable(TaskContext& task);

}  // namespace drumlin
