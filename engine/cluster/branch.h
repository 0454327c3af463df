// One chain of a running fragment, at the client. A union makes a branch of each of its inputs.
// One thread at a time.
//
// A branch that begins with a scan starts its operators here too, and reads no row with them. So it
// prunes exactly as a local query does: by its filter, by the keys of its joins, by a top-k's
// bound.
#pragma once

#include <map>
#include <memory>

#include "engine/cluster/fragment_work.h"
#include "engine/cluster/right_side.h"
#include "exec/scan/table_slice.h"

namespace drumlin {

class Scan;

// By join.
using RightSides = std::map<const Plan*, std::shared_ptr<RightSide>>;

class Branch {
 public:
  // `right_sides` has those of the chain. It and `options` outlive the branch.
  Branch(FragmentWork work, const RightSides& right_sides, const ExecutionOptions& options);
  ~Branch();

  const FragmentWork& work() const { return work_; }
  // Null if it begins with an exchange, which `feeders` then feed.
  const TableSnapshot* table() const;
  std::vector<Branch*> feeders;

  // As an Operator's, until Prune.
  void OfferFilter(const ExpressionPtr& predicate);
  void OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound);

  // Once the right sides are held; or in its place, if one of them shows that there is no row.
  void Prune();
  void SkipAll();

  // Leaves out the partitions that the aggregation at its end can answer from statistics.
  void TakeStatistics(const PartialTaker& take);

  // These as a Scan's.
  std::span<const size_t> PartitionsLeft();
  void PassOver(size_t count);
  bool has_bound() const;

  uint64_t RowsOf(std::span<const size_t> partitions) const;
  uint64_t broadcast_rows() const;
  const RightSide& RightSideOf(const Plan& join) const { return *right_sides_.at(&join); }

  // The rows of one partition, before any top-k, read by the client itself. They last until the
  // next call. `query` is the whole plan.
  Operator& ReadHere(size_t partition, const Plan& query);

  void Count(const ChainCounts& counts) { counts_.Add(counts); }
  // Of the workers and the client together.
  ChainCounts counts() const;
  uint64_t partitions_read_here() const { return partitions_read_here_; }
  // Only with a table.
  ScanProfile ProfileOfScan() const;

 private:
  struct OwnRun {
    TableSlice slice;
    ExecutionOptions options;
    OperatorPtr top;
  };

  // Those that rows stream through, without a last one that holds them.
  Chain StreamingSteps() const;
  OperatorPtr StartStreaming(const ExecutionOptions& options, Scan*& scan) const;

  FragmentWork work_;
  const RightSides& right_sides_;
  ExecutionOptions options_;
  std::shared_ptr<const RunningBound> bound_;
  size_t bound_column_ = 0;

  Scan* scan_ = nullptr;
  Operator* streaming_ = nullptr;
  OperatorPtr top_;  // Owns both.
  std::unique_ptr<OwnRun> own_run_;
  ChainCounts counts_;
  uint64_t partitions_read_here_ = 0;
};

}  // namespace drumlin
