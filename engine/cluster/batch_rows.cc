#include "engine/cluster/batch_rows.h"

#include <algorithm>
#include <map>

namespace drumlin {
namespace {

constexpr size_t kAbsent = SIZE_MAX;

class BatchRows final : public Operator {
 public:
  BatchRows(const Plan& plan, const ExecutionOptions& options, std::function<SharedBatches()> next)
      : Operator(plan, options),
        next_(std::move(next)),
        stage_(plan.schema, FirstColumns(plan.schema.size())) {}

  std::optional<size_t> NextStage() override {
    SharedBatches batches = next_();
    const bool has_ended = batches.empty();
    const size_t morsels = stage_.Begin(std::move(batches));
    return has_ended ? std::nullopt : std::optional(morsels);
  }

 private:
  void Produce(size_t morsel, const Consumer& consume) override { stage_.Read(morsel, consume); }

  std::function<SharedBatches()> next_;
  BatchStage stage_;
};

}  // namespace

class BatchStage::View final : public SelectedBlock {
 public:
  View(const BatchStage& stage, const Batch& batch)
      : SelectedBlock(stage.schema_.size()), stage_(stage), batch_(batch) {}

  void MoveTo(size_t block) {
    block_ = block;
    const size_t rows = std::min(kBlockRows, batch_.rows - block * kBlockRows);
    Select(Mask::FirstRows(rows), rows);
  }

 private:
  Vector Load(size_t column, VectorBuffer& out) override {
    const size_t place = stage_.places_[column];
    if (place != kAbsent) return selection().Apply(batch_.columns[place].View(block_), out);
    Column& nulls = nulls_[column];
    if (nulls.size() == 0) {
      nulls = Column::Repeat(Value::Null(stage_.schema_[column].type), kBlockRows);
    }
    return selection().Apply(nulls.View(), out);
  }

  const BatchStage& stage_;
  const Batch& batch_;
  size_t block_ = 0;
  std::map<size_t, Column> nulls_;
};

BatchStage::BatchStage(const Schema& schema, const ColumnList& columns)
    : schema_(schema), places_(schema.size(), kAbsent) {
  for (size_t place = 0; place < columns.size(); ++place) places_[columns[place]] = place;
}

size_t BatchStage::Begin(SharedBatches batches) {
  batches_ = std::move(batches);
  morsels_.clear();
  for (const auto& batch : batches_) {
    for (size_t i = 0; i < MorselCount(batch->rows); ++i) morsels_.emplace_back(batch.get(), i);
  }
  return morsels_.size();
}

void BatchStage::Read(size_t morsel, const Consumer& consume) const {
  const auto [batch, index] = morsels_[morsel];
  View view(*this, *batch);
  const size_t end = std::min(BlockCount(batch->rows), (index + 1) * kMorselBlocks);
  for (size_t block = index * kMorselBlocks; block < end; ++block) {
    view.MoveTo(block);
    consume(view);
  }
}

OperatorPtr NewBatchRows(const Plan& plan, const ExecutionOptions& options,
                         std::function<SharedBatches()> next) {
  return std::make_unique<BatchRows>(plan, options, std::move(next));
}

OperatorPtr NewBatchRows(const Plan& plan, const ExecutionOptions& options, SharedBatches batches) {
  return NewBatchRows(plan, options,
                      [left = std::move(batches)]() mutable { return std::exchange(left, {}); });
}

}  // namespace drumlin
