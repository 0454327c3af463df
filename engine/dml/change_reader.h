// Runs the query of a ChangePlan, and sorts its rows into one edit for each partition and the rows
// to insert. Asking for one kind holds back what arrives of the other, on disk if it must.
// One caller at a time.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>

#include "engine/dml/spilled_edit.h"
#include "engine/statement_run.h"
#include "planner/dml/change_plan.h"

namespace drumlin {

class ChangeReader {
 public:
  // All three must outlive the reader.
  ChangeReader(StatementRun& run, const TableSnapshot& table, const ChangePlan& plan);

  // In the order of the partitions; nothing at the end. Throws kData where two source rows affect
  // one row, unless both delete it. It holds one partition's changes if the query gives them in
  // order, and otherwise all of them.
  std::optional<PartitionEdit> NextEdit();

  // With the table's columns; nothing at the end.
  std::optional<Batch> NextInserts();

  // The rows handed out so far.
  uint64_t count(RowAction action) const { return counts_[static_cast<size_t>(action)]; }

 private:
  // The rows of one batch that concern one partition.
  struct Share {
    std::vector<uint64_t> deletes;
    std::vector<uint64_t> updates;
  };

  // False at the end of the query.
  bool ReadBatch();
  void HoldInserts(Batch& batch, std::span<const uint64_t> rows);
  void HoldShare(const Batch& batch, size_t partition, const Share& share);
  void SpillIfCrowded();
  void Restore(PartitionEdit& edit);
  void Settle(PartitionEdit& edit) const;
  [[noreturn]] void FailAmbiguous(size_t partition, uint64_t position) const;

  const TableSnapshot& table_;
  const ChangePlan& plan_;
  std::optional<PlanRun> query_;  // Empty once it has ended, to free its memory.
  // Known from the first batch on.
  std::optional<bool> in_order_;

  // Positions are as they came: in any order, and maybe repeated.
  std::map<size_t, PartitionEdit> edits_;
  size_t next_partition_ = 0;  // Those before it have been handed out.
  std::deque<Batch> inserts_;
  MemoryBudget& memory_;
  Reservation held_;

  SpillSpace& spill_;
  std::unique_ptr<SpillFile> file_;
  // Further rows of `edits_`, and the rows that come before `inserts_`.
  std::multimap<size_t, SpilledEdit> spilled_edits_;
  std::deque<SpilledBatch> spilled_inserts_;

  std::array<uint64_t, 3> counts_ = {};
};

}  // namespace drumlin
