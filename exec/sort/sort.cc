// ORDER BY: a top-k under a small limit, and otherwise a sort of all rows.
#include "exec/aggregate/aggregate.h"
#include "exec/batch_stream.h"
#include "exec/offload/offloaded_steps.h"
#include "exec/projection.h"
#include "exec/sort/row_sorter.h"
#include "exec/sort/top_k.h"

namespace drumlin {
namespace {

class Sort final : public Operator {
 public:
  Sort(const SortPlan& step, const Plan& plan, const ExecutionOptions& options, Inputs inputs)
      : Operator(plan, options, std::move(inputs)),
        step_(step),
        limit_(step.limit.value_or(UINT64_MAX)),
        is_top_k_(IsTopK(step)),
        top_memory_(*options.memory, "ORDER BY with LIMIT"),
        sorter_(schema(), step.keys, limit_, options, "ORDER BY") {}

  std::optional<size_t> NextStage() override {
    if (!std::exchange(started_, true)) {
      ReadInput();
      if (top_rows_) return MorselCount(top_rows_->rows);
      if (const auto* sorted = sorter_.in_memory()) return MorselCount(sorted->order.size());
    }
    if (RunMerge* merge = sorter_.merge()) {
      if (const std::optional<size_t> pieces = merge->NextStep()) return pieces;
    }
    sorter_.Release();
    top_rows_.reset();
    top_memory_.Resize(0);
    return std::nullopt;
  }

 private:
  void OfferToDevice() {
    SortKey key = step_.keys[0];
    if (const std::optional<size_t> column = ColumnBelowProjections(input(), key.column)) {
      key.column = *column;
      OfferTopGroups(BelowProjections(input()), key, limit_);
    }
    placer_ = OffloadTopRows(plan(), input());
  }

  void ReadInput() {
    if (is_top_k_) {
      if (options().offload != nullptr && limit_ > 0) OfferToDevice();
      top_rows_ = FindTopRows(input(), step_.keys, limit_, top_memory_, sorter_);
      if (top_rows_) return;
    } else {
      // In the input's order, so that ties come out the same way every time.
      BatchStream stream(input());
      while (std::optional<Batch> batch = stream.Next()) sorter_.Add(std::move(*batch));
    }
    sorter_.Finish();
  }

  void Produce(size_t morsel, const Consumer& consume) override {
    if (top_rows_) {
      ProduceBatch(*top_rows_, morsel, consume);
    } else if (const auto* sorted = sorter_.in_memory()) {
      ProduceRows(sorted->rows, MorselOf(sorted->order, morsel), consume);
    } else {
      sorter_.merge()->ReadPiece(morsel, [&](const Batch& rows, std::span<const uint64_t> order) {
        ProduceRows(rows, order, consume);
      });
    }
  }

  std::string Method() const override {
    std::string spill = sorter_.Method();
    if (!is_top_k_) return spill;
    const std::string method = spill.empty() ? "top-k" : "top-k, " + spill;
    const std::string on_device = placer_ != nullptr ? placer_->Method() : "";
    return on_device.empty() ? method : on_device + "; " + method;
  }

  const SortPlan& step_;
  uint64_t limit_;
  bool is_top_k_;
  bool started_ = false;
  Reservation top_memory_;
  std::optional<Batch> top_rows_;
  RowSorter sorter_;
  std::unique_ptr<DevicePlacer> placer_;
};

}  // namespace

OperatorPtr NewOperator(const SortPlan& step, const Plan& plan, const ExecutionOptions& options,
                        Inputs&& inputs) {
  return std::make_unique<Sort>(step, plan, options, std::move(inputs));
}

}  // namespace drumlin
