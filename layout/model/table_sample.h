// Draws a uniform sample of a table, and its edge rows, in one pass over the chosen columns.
// Works in the caller's oneTBB arena. The same table always gives the same sample.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "layout/model/edge_rows.h"
#include "layout/model/layout_model.h"

namespace drumlin {

struct SampleSize {
  uint64_t uniform_rows = 0;  // At most the table's.
  size_t rows_per_edge = 0;   // As in EdgeRows, or 0 for no edge rows.
};

// In the table's order.
struct TableSample {
  Batch rows;
  std::vector<uint64_t> places;  // In the table.
  // Whether a row is in the uniform sample. Any other is an edge row, and stands for itself alone.
  std::vector<uint8_t> is_uniform;
};

TableSample DrawSample(const TableSnapshot& table, std::span<const size_t> columns,
                       const SampleSize& size, const ModelOptions& options);

// What those who share the drawing of one sample have in common.
struct SamplePlan {
  std::vector<size_t> columns;
  SampleSize size;
  uint64_t table_rows = 0;
  std::vector<ValueAxis> axes;  // For each column, if there are edge rows.
};

// Neighbouring partitions.
struct TableStretch {
  size_t first_partition = 0;
  size_t end_partition = 0;
  uint64_t first_row = 0;  // Its place in the whole table.
  uint64_t rows = 0;
};

// The rows of a stretch that are in the uniform sample, or on one of the stretch's own edges.
struct SampleShare {
  TableSample sample;
  std::vector<EdgeEntry> edges;
};

// `table` need hold no more than the stretch, whose partitions are numbered as there.
SampleShare DrawShare(const TableSnapshot& table, const TableStretch& stretch,
                      const SamplePlan& plan, const ModelOptions& options);

// Other processes, which draw the shares of a sample. It is the same as without them.
class SampleReaders {
 public:
  virtual ~SampleReaders() = default;

  // How many shares they would like.
  virtual size_t SharesWanted() = 0;
  // Calls `take` with what DrawShare gives for each stretch, in order, on the calling thread.
  virtual void Draw(const TableSnapshot& table, std::span<const TableStretch> stretches,
                    const SamplePlan& plan, const std::function<void(SampleShare)>& take) = 0;
};

}  // namespace drumlin
