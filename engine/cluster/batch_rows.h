// An operator whose rows are batches that came from elsewhere.
#pragma once

#include <memory>
#include <vector>

#include "exec/operator.h"
#include "planner/plan_builder.h"

namespace drumlin {

using SharedBatches = std::vector<std::shared_ptr<const Batch>>;

// The morsels of one stage. Read is safe from any thread.
class BatchStage {
 public:
  // The batches have just the `columns` of `schema`, and the others read as NULL.
  BatchStage(const Schema& schema, const ColumnList& columns);

  // Gives the number of morsels.
  size_t Begin(SharedBatches batches);
  void Read(size_t morsel, const Consumer& consume) const;

 private:
  class View;

  const Schema& schema_;
  std::vector<size_t> places_;  // In a batch, for each column of the schema.
  SharedBatches batches_;
  std::vector<std::pair<const Batch*, size_t>> morsels_;
};

// A stage for each result of `next`, until that is empty. They have all the columns of `plan`.
OperatorPtr NewBatchRows(const Plan& plan, const ExecutionOptions& options,
                         std::function<SharedBatches()> next);
// One stage.
OperatorPtr NewBatchRows(const Plan& plan, const ExecutionOptions& options, SharedBatches batches);

}  // namespace drumlin
