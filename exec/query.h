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

struct ExecutionOptions {
  // Work runs in the caller's oneTBB arena, which must have at most this many slots.
  size_t threads = 1;
  MemoryBudget* memory = nullptr;  // Required. Outlives the query.
  SpillSpace* spill = nullptr;     // Outlives the query. Without it, what does not fit is an error.
  const std::atomic<bool>* cancelled = nullptr;  // Optional. Once true, Next throws kCancelled.
  bool pruning = true;                           // Off, no statistic decides anything.
  Offload* offload = nullptr;  // Outlives the query. Without it, all runs on the CPU.
};

class Query {
 public:
  Query(PlanPtr plan, const ExecutionOptions& options);
  ~Query();

  // The next rows, never an empty batch; nothing at the end. Scans advance only as rows are taken.
  // Safe to call from within a oneTBB task.
  std::optional<Batch> Next();

  // The work done so far.
  QueryProfile Profile() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace drumlin
