// A stable sort of any number of rows: in memory if they fit, and otherwise through sorted runs on
// disk. One caller at a time; it works on all of the query's threads.
#pragma once

#include "exec/sort/run_merge.h"

namespace drumlin {

class RowSorter {
 public:
  struct InMemory {
    Batch rows;
    std::vector<uint64_t> order;
  };

  // Keeps the first `limit` rows. `schema`, `options` and `purpose` must outlive it.
  RowSorter(const Schema& schema, std::vector<SortKey> keys, uint64_t limit,
            const ExecutionOptions& options, std::string_view purpose);

  // `extra_bytes` are what the caller will need for these rows if all stay in memory.
  void Add(Batch batch, size_t extra_bytes = 0);
  // Afterwards exactly one of in_memory() and merge() is not null.
  void Finish();

  const InMemory* in_memory() const { return in_memory_ ? &*in_memory_ : nullptr; }
  RunMerge* merge() const { return merge_.get(); }
  // Frees the memory and the disk of the rows, once they have been read.
  void Release();

  // For EXPLAIN ANALYZE; empty unless it spilled.
  std::string Method() const;

 private:
  InMemory SortHeld();
  void WriteRun();
  void MergePass(size_t bytes);

  const Schema& schema_;
  std::vector<SortKey> keys_;
  uint64_t limit_;
  const ExecutionOptions& options_;
  Reservation memory_;

  std::vector<Batch> held_;
  size_t held_bytes_ = 0;
  std::vector<SortedRun> runs_;
  size_t first_runs_ = 0;
  size_t passes_ = 1;

  std::optional<InMemory> in_memory_;
  std::unique_ptr<RunMerge> merge_;
};

}  // namespace drumlin
