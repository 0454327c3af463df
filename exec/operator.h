// A step of a running query. It offers its rows as morsels, which threads read at the same time
// and whose numbers give the order of the rows.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "exec/block.h"
#include "exec/foresight.h"
#include "exec/query.h"
#include "exec/workers.h"

namespace drumlin {

class RunningBound;
class Scan;

// Takes a block with at least one active row. It may restrict and compact the block.
using Consumer = std::function<void(Block&)>;

// Enough work to hide the cost of a task, and few enough rows that a small table fills all threads.
inline constexpr size_t kMorselBlocks = 32;
inline constexpr size_t kMorselRows = kMorselBlocks * kBlockRows;

class Operator {
 public:
  Operator(const Plan& plan, const ExecutionOptions& options,
           std::vector<std::unique_ptr<Operator>> inputs = {})
      : plan_(plan), options_(options), inputs_(std::move(inputs)) {}
  virtual ~Operator() = default;

  // Starts the next stage and gives its number of morsels, or nothing after the last stage. Every
  // morsel of the stage before must have been read. One thread; it may run whole inputs.
  virtual std::optional<size_t> NextStage() = 0;

  // Gives a morsel's blocks in order. Any thread, once for each morsel.
  void Read(size_t morsel, const Consumer& consume);

  // In place of that: the number of its rows.
  uint64_t ReadCount(size_t morsel);

  // Reads every morsel of every stage, in any order.
  void ReadAll(const std::function<void(size_t morsel)>& read,
               const std::function<void()>& after_stage = {});

  // Before the first stage: rows that `bound` rules out, by `column`, may be left out, and the
  // order of the rest no longer matters.
  virtual void OfferBound(size_t /*column*/, const std::shared_ptr<const RunningBound>& /*bound*/) {
  }

  // Before the first stage: rows for which `predicate` is not TRUE may be left out. It cannot fail.
  virtual void OfferFilter(const ExpressionPtr& /*predicate*/) {}

  // Before the first stage, and only with pruning on. They may run inputs, as NextStage may.
  virtual ValueRange RangeOf(const ExpressionPtr& /*expression*/) { return {}; }
  virtual RowBound MaxRows() { return {}; }
  virtual std::optional<ValueLists> ListsOf(size_t /*column*/) { return std::nullopt; }

  virtual Scan* AsScan() { return nullptr; }

  // Adds this operator and all below it.
  virtual void AddTo(QueryProfile& profile) const;

  const Schema& schema() const { return plan_.schema; }
  const ExecutionOptions& options() const { return options_; }

 protected:
  virtual void Produce(size_t morsel, const Consumer& consume) = 0;
  virtual uint64_t ProduceCount(size_t morsel);
  virtual std::string Method() const { return {}; }

  const Plan& plan() const { return plan_; }
  Operator& input(size_t index = 0) const { return *inputs_[index]; }
  size_t input_count() const { return inputs_.size(); }

 private:
  const Plan& plan_;
  const ExecutionOptions& options_;
  std::vector<std::unique_ptr<Operator>> inputs_;
  std::atomic<uint64_t> rows_ = 0;
};

using OperatorPtr = std::unique_ptr<Operator>;

// Throws kCancelled if the query has been.
void CheckNotCancelled(const ExecutionOptions& options);

constexpr size_t MorselCount(size_t rows) {
  return (BlockCount(rows) + kMorselBlocks - 1) / kMorselBlocks;
}

// Gives the blocks of one of the MorselCount(batch.rows) morsels of `batch`.
void ProduceBatch(const Batch& batch, size_t morsel, const Consumer& consume);

// Each takes the plan of its kind, which must outlive it, and that plan's running inputs.
using Inputs = std::vector<OperatorPtr>;
OperatorPtr NewOperator(const ScanPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const ValuesPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const FilterPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const ProjectPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const AggregatePlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const SortPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const LimitPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const UnionAllPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const JoinPlan&, const Plan&, const ExecutionOptions&, Inputs&&);
OperatorPtr NewOperator(const WindowPlan&, const Plan&, const ExecutionOptions&, Inputs&&);

}  // namespace drumlin
