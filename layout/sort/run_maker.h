// The first step of a sort: cuts the rows into stretches that are sorted within the cache, and
// keeps each as a run, in memory while there is room and then on disk. One caller at a time; it
// works on several threads.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "layout/sort/row_sample.h"
#include "layout/sort/run.h"
#include "layout/sort/sort_context.h"

namespace drumlin {

class RunMaker {
 public:
  explicit RunMaker(const SortContext& context);

  // Each gives its runs in the order of the rows. `format` was made for `key`.
  std::vector<Run> Sort(TableSource& source, const ClusteringKey& key, const PageFormat& format);
  // For a key that cannot give tuples until it has seen all the rows: first the one, which leaves
  // them unsorted, and then the other.
  std::vector<Run> SetAside(TableSource& source, const PageFormat& format, RowSample& sample);
  std::vector<Run> Sort(std::vector<Run> unsorted, const PageFormat& unsorted_format,
                        const ClusteringKey& key, const PageFormat& format);

 private:
  // Rows that become one run. Each of its columns is asked for once.
  struct Stretch {
    size_t index;
    uint64_t first_row = 0;
    size_t rows;
    std::function<std::shared_ptr<const Column>(size_t)> column;
  };

  void ReadStretches(TableSource& source, const std::function<void(const Stretch&)>& take) const;
  void SortStretch(const Stretch& stretch, const ClusteringKey& key, const PageFormat& format);
  void Keep(size_t index, Run run);
  std::vector<Run> TakeRuns();

  const SortContext& context_;
  size_t work_bytes_per_row_;  // What a row needs, beside its text, while it is sorted and packed.
  size_t bytes_in_flight_;
  uint64_t stretch_rows_;
  uint64_t stretch_bytes_;
  size_t most_resident_bytes_;

  std::mutex mutex_;
  std::map<size_t, Run> runs_;
  size_t resident_bytes_ = 0;
  std::shared_ptr<SpillFile> file_;
};

}  // namespace drumlin
