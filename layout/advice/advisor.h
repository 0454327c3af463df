// Ranks clustering keys for a workload, from one sample of a table. docs/reference/advisor.md
// explains each figure. Stateless. Works in the caller's oneTBB arena.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drumlin/advice.h"
#include "layout/advice/key_costs.h"
#include "layout/advice/workload.h"
#include "layout/model/layout_model.h"

namespace drumlin::advisor {

struct Question {
  const TableSnapshot& table;
  std::vector<std::string> name;  // For DDL: one to three parts.
  uint64_t stored_bytes = 0;
  double history_days = 0;  // For which a replaced partition is kept.
  std::optional<ClusteringKey> current_key;
  bool current_key_is_kept_up = false;

  std::span<const WorkloadQuery> queries;  // Earliest first. At least one if the table has rows.
  Rates rates;                             // Of the table that is modelled.
  std::vector<ClusteringKey> tried_keys;
  size_t max_derived_keys = 0;

  ModelOptions model;  // Its `on_progress` is not used.
  // The table as it lies is its rows in their order, cut as `model` says, not its own partitions.
  bool models_baseline = false;
  // Gets the share of the work that is done, from any thread. It may throw, to stop the work.
  std::function<void(double)> on_progress;
};

// Fills in all but `table`, `skipped`, `elapsed_seconds` and what verifying adds. A tried key that
// fails for a row is a kData.
Advice Advise(const Question& question);

}  // namespace drumlin::advisor
