#include "engine/cluster/branch.h"

#include <algorithm>

#include "engine/cluster/expression_codec.h"
#include "exec/progress_meter.h"
#include "exec/scan/scan.h"
#include "exec/step_delegate.h"
#include "storage/table_rows.h"

namespace drumlin {

Branch::Branch(FragmentWork work, const RightSides& right_sides, const ExecutionOptions& options)
    : work_(std::move(work)), right_sides_(right_sides), options_(options) {
  options_.offload = nullptr;
  if (!Is<ScanPlan>(*work_.chain[0])) return;
  top_ = StartStreaming(options_, scan_);
  streaming_ = top_.get();
  if (work_.ending == Ending::kPartials) {
    top_ = StartChain(std::move(top_), Chain(work_.chain).last(1), {}, options_);
  }
}

Branch::~Branch() = default;

const TableSnapshot* Branch::table() const { return scan_ != nullptr ? &scan_->table() : nullptr; }

Chain Branch::StreamingSteps() const {
  const bool holds = work_.ending == Ending::kPartials || Is<SortPlan>(*work_.chain.back());
  return Chain(work_.chain).first(work_.chain.size() - (holds ? 1 : 0));
}

OperatorPtr Branch::StartStreaming(const ExecutionOptions& options, Scan*& scan) const {
  OperatorPtr bottom = StartStep(*work_.chain[0], options, {});
  scan = bottom->AsScan();
  const RightInputOf right_input_of = [&](const Plan& join) {
    const auto once = [&side = RightSideOf(join), given = false]() mutable {
      return std::exchange(given, true) ? SharedBatches() : side.held();
    };
    return NewBatchRows(*join.inputs[1], options, once);
  };
  return StartChain(std::move(bottom), StreamingSteps().subspan(1), right_input_of, options);
}

void Branch::OfferFilter(const ExpressionPtr& predicate) {
  if (scan_ == nullptr || !CanSend(predicate, streaming_->schema())) return;
  work_.offered.push_back(predicate);
  streaming_->OfferFilter(predicate);
}

void Branch::OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound) {
  if (scan_ == nullptr) return;
  bound_ = bound;
  bound_column_ = column;
  streaming_->OfferBound(column, bound);
}

// To tell its size, each join builds its table, and offers its keys to the scan.
void Branch::Prune() {
  if (scan_ != nullptr && options_.pruning) streaming_->MaxRows();
}

void Branch::SkipAll() {
  if (scan_ == nullptr) return;
  const std::span<const size_t> left = PartitionsLeft();
  if (options_.progress != nullptr) options_.progress->Skip(RowsOf(left));
  PassOver(left.size());
}

void Branch::TakeStatistics(const PartialTaker& take) {
  const auto& aggregate = std::get<AggregatePlan>(work_.chain.back()->step);
  if (streaming_ == scan_ && scan_ != nullptr && options_.pruning && aggregate.keys.empty() &&
      std::ranges::none_of(aggregate.aggregates, &AggregateCall::distinct)) {
    drumlin::TakeStatistics(*top_, take);
  }
}

std::span<const size_t> Branch::PartitionsLeft() { return scan_->PartitionsLeft(); }

void Branch::PassOver(size_t count) { scan_->PassOver(count); }

bool Branch::has_bound() const { return scan_ != nullptr && scan_->has_bound(); }

uint64_t Branch::RowsOf(std::span<const size_t> partitions) const {
  return RowCount(*table(), partitions);
}

uint64_t Branch::broadcast_rows() const {
  uint64_t rows = 0;
  for (const Plan* step : work_.chain) rows += Is<JoinPlan>(*step) ? RightSideOf(*step).rows() : 0;
  return rows;
}

Operator& Branch::ReadHere(size_t partition, const Plan& query) {
  counts_ = counts();
  ++partitions_read_here_;
  own_run_ = std::make_unique<OwnRun>(OwnRun{{{partition}, {partition + 1}}, options_, nullptr});
  own_run_->options.slice = &own_run_->slice;
  own_run_->options.progress = nullptr;
  Scan* scan = nullptr;
  own_run_->top = StartStreaming(own_run_->options, scan);
  scan->Foresee(query);
  for (const ExpressionPtr& filter : work_.offered) own_run_->top->OfferFilter(filter);
  if (bound_ != nullptr) own_run_->top->OfferBound(bound_column_, bound_);
  return *own_run_->top;
}

ChainCounts Branch::counts() const {
  ChainCounts all = counts_;
  all.steps.resize(work_.chain.size());
  if (own_run_ == nullptr || own_run_->top == nullptr) return all;
  ChainCounts own = ChainCounts::Of(work_.chain, *own_run_->top);
  // It judged the whole table, as `scan_` has.
  for (FilterProfile& filter : own.scan.filters) filter.partitions_pruned = 0;
  all.Add(own);
  return all;
}

ScanProfile Branch::ProfileOfScan() const {
  QueryProfile profile;
  scan_->AddTo(profile);
  counts().AddTo(profile.scans[0]);
  return profile.scans[0];
}

}  // namespace drumlin
