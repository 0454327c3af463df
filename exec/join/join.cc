// A hash join: builds its right input, tells the scan below its left what keys there are, and
// streams the left. If the right does not fit in memory, a SpilledJoin does the work.
#include <algorithm>

#include "exec/join/key_filter.h"
#include "exec/join/prober.h"
#include "exec/join/right_reader.h"
#include "kernels/chunk_encoder.h"
#include "planner/join_kind.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

// An array of this many entries clears in a millisecond, so it serves however few rows there are.
constexpr size_t kFreeEntries = size_t{1} << 20;

class Join final : public Operator {
 public:
  Join(const JoinPlan& step, const Plan& plan, const ExecutionOptions& options, Inputs inputs)
      : Operator(plan, options, std::move(inputs)),
        step_(step),
        left_columns_(input().schema().size()),
        right_layout_(input(1).schema(), step.keys, &JoinKey::right),
        memory_(*options.memory, "a join"),
        probers_(options.threads) {}

  std::optional<size_t> NextStage() override {
    Build();
    if (spilled_) return spilled_->NextStage();
    if (std::exchange(left_ended_, true) || (!built_->has_rows && DropsUnmatchedLeft(step_.kind))) {
      Free();
      return std::nullopt;
    }
    if (const std::optional<size_t> morsels = input().NextStage()) {
      left_ended_ = false;
      return morsels;
    }
    return BlockCount(built_->matched.size());
  }

  void OfferFilter(const ExpressionPtr& predicate) override {
    const std::vector<size_t> columns = ColumnsOf(*predicate);
    if (!columns.empty() && PassesOn(columns.back())) input().OfferFilter(predicate);
  }

  void OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound) override {
    if (PassesOn(column)) input().OfferBound(column, bound);
  }

  ValueRange RangeOf(const ExpressionPtr& expression) override {
    Build();
    return RangeFromColumns(expression, schema(),
                            [this](size_t column) { return RangeOfColumn(column); });
  }

  RowBound MaxRows() override {
    Build();
    RowBound bound = input().MaxRows();
    bound.is_sure &= !GivesRightColumns(step_.kind) ||
                     (!spilled_ && built_->index.is_unique() && !KeepsUnmatchedRight(step_.kind));
    bound.is_filtered = true;
    return bound;
  }

  std::optional<ValueLists> ListsOf(size_t column) override {
    Build();
    // Rows that come back from disk have lost their places in any list.
    if (spilled_) return std::nullopt;
    if (column < left_columns_) return PassesOn(column) ? input().ListsOf(column) : std::nullopt;
    if (!GivesRightColumns(step_.kind)) return std::nullopt;
    const Column& values = built_->columns[column - left_columns_].values();
    return ValueLists{.count = 1,
                      .used = {0},
                      .estimate = [&values](size_t) { return values.size(); },
                      .read =
                          [&values](size_t, const std::function<bool(size_t)>&) {
                            std::optional<Column> copy(values.type());
                            copy->AppendRange(values, 0, values.size());
                            return copy;
                          }};
  }

 private:
  // Whether the column is the left's, and every output row comes from a left row.
  bool PassesOn(size_t column) const {
    return column < left_columns_ && !KeepsUnmatchedRight(step_.kind);
  }

  ValueRange RangeOfColumn(size_t column) {
    if (column < left_columns_) {
      ValueRange range = input().RangeOf(MakeColumn(column, schema()[column].type));
      range.may_be_null |= KeepsUnmatchedRight(step_.kind);
      return range;
    }
    if (!GivesRightColumns(step_.kind)) return {};
    if (spilled_) {
      ValueRange range = spilled_->RightRange(column - left_columns_);
      range.may_be_null |= KeepsUnmatchedLeft(step_.kind);
      return range;
    }
    const Column& values = built_->columns[column - left_columns_].values();
    if (values.type().IsString()) return {.may_be_null = values.may_have_nulls()};
    const ColumnStatistics statistics = ComputeStatistics(values);
    return {statistics.min, statistics.max, statistics.null_count > 0};
  }

  void Build() {
    if (std::exchange(right_read_, true)) return;
    RightInput right = ReadRightInput(step_, input(), input(1), right_layout_, options(), memory_);
    spilled_ = std::move(right.spilled);
    if (!spilled_) {
      built_.emplace(BuildSide(step_, right_layout_, std::move(right.rows), kFreeEntries));
      method_ = built_->index.is_array() ? "array" : "hash table";
      if (step_.keys.empty()) method_ = "every pair";
    }
    if (options().pruning && DropsUnmatchedLeft(step_.kind) && (spilled_ || built_->has_rows)) {
      OfferKeys();
    }
  }

  void OfferKeys() {
    for (size_t i = 0; i < step_.keys.size(); ++i) {
      const JoinKey& key = step_.keys[i];
      if (key.nulls_match || CanFail(*key.left) || IsVolatile(*key.left)) continue;
      if (spilled_) {
        const ValueRange& range = spilled_->RightRange(right_layout_.key_columns[i]);
        input().OfferFilter(WithinKeys(key.left, range.min, range.max));
      } else {
        input().OfferFilter(AmongKeys(key.left, built_->index.keys()[i]));
      }
    }
  }

  // The steps above may have most of their work still to do.
  void Free() {
    probers_ = PerWorker<Prober>(0);
    built_.reset();
    memory_.Resize(0);
  }

  void Produce(size_t morsel, const Consumer& consume) override {
    if (spilled_) {
      spilled_->Produce(morsel, consume);
      return;
    }
    Prober& prober = probers_.Get(step_, input().schema(), *built_, options());
    if (left_ended_) {
      prober.GiveUnmatched(morsel * kBlockRows, consume);
    } else {
      input().Read(morsel, [&](Block& block) { prober.Probe(block, consume); });
    }
  }

  std::string Method() const override { return spilled_ ? spilled_->Method() : method_; }

  const JoinPlan& step_;
  size_t left_columns_;
  KeyedLayout right_layout_;
  Reservation memory_;
  bool right_read_ = false;
  // Once the right has been read, one of the two.
  std::optional<BuiltSide> built_;
  std::unique_ptr<SpilledJoin> spilled_;
  std::string method_;
  PerWorker<Prober> probers_;
  bool left_ended_ = false;
};

}  // namespace

OperatorPtr NewOperator(const JoinPlan& step, const Plan& plan, const ExecutionOptions& options,
                        Inputs&& inputs) {
  return std::make_unique<Join>(step, plan, options, std::move(inputs));
}

}  // namespace drumlin
