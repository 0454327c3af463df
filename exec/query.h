// Runs a plan on oneTBB, and hands out its rows in order. One caller at a time.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "core/memory_budget.h"
#include "core/spill.h"
#include "exec/profile.h"
#include "planner/plan.h"

namespace drumlin {

class Offload;
class ProgressMeter;
class ScanTally;
class StepDelegate;
struct PackedBatch;
struct TableSlice;

struct ExecutionOptions {
  // Work runs in the caller's oneTBB arena, which must have at most this many slots.
  size_t threads = 1;
  MemoryBudget* memory = nullptr;  // Required. Outlives the query.
  SpillSpace* spill = nullptr;     // Outlives the query. Without it, what does not fit is an error.
  const std::atomic<bool>* cancelled = nullptr;  // Optional. Once true, Next throws kCancelled.
  bool pruning = true;                           // Off, no statistic decides anything.
  Offload* offload = nullptr;        // Outlives the query. Without it, all runs on the CPU.
  StepDelegate* delegate = nullptr;  // Outlives the query. Without it, all runs in this process.

  // Each is optional, and outlives the query. The last two are for a plan with one scan.
  ProgressMeter* progress = nullptr;
  const TableSlice* slice = nullptr;  // The scan reads only these rows.
  ScanTally* tally = nullptr;         // Also counts what the scan reads.
};

class Query {
 public:
  Query(PlanPtr plan, const ExecutionOptions& options, uint64_t max_rows = UINT64_MAX);
  ~Query();

  // The next rows, never an empty batch; nothing at the end. Scans advance only as rows are taken.
  // Safe to call from within a oneTBB task.
  std::optional<Batch> Next();
  // The same in Arrow's layout, and in batches of a size that suits a host. The two may be mixed.
  std::optional<PackedBatch> NextPacked();

  // The work done so far.
  QueryProfile Profile() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace drumlin
