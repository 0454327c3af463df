// Window functions: sorts all rows by partition and order, and computes each call over them.
#include <fmt/format.h>

#include "exec/batch_stream.h"
#include "exec/sort/merged_window.h"
#include "exec/sort/row_sorter.h"
#include "exec/sort/window_rows.h"

namespace drumlin {
namespace {

std::vector<SortKey> KeysOf(const WindowPlan& step) {
  std::vector<SortKey> keys = PartitionKeys(step);
  keys.insert(keys.end(), step.order.begin(), step.order.end());
  return keys;
}

class Window final : public Operator {
 public:
  Window(const WindowPlan& step, const Plan& plan, const ExecutionOptions& options, Inputs inputs)
      : Operator(plan, options, std::move(inputs)),
        step_(step),
        sorter_(input().schema(), KeysOf(step), UINT64_MAX, options, "a window function") {}

  std::optional<size_t> NextStage() override {
    if (!std::exchange(started_, true)) {
      SortInput();
      if (const auto* sorted = sorter_.in_memory()) {
        results_ = ComputeCalls(step_, sorted->rows, sorted->order, options());
        return MorselCount(sorted->order.size());
      }
      merged_ =
          std::make_unique<MergedWindow>(step_, input().schema(), *sorter_.merge(), options());
    }
    if (merged_ != nullptr) {
      const std::optional<size_t> morsels = merged_->NextStage();
      sliced_partitions_ = merged_->sliced_partitions();
      if (morsels) return morsels;
    }
    merged_.reset();
    results_.clear();
    sorter_.Release();
    return std::nullopt;
  }

 private:
  void SortInput() {
    BatchStream stream(input());
    while (std::optional<Batch> batch = stream.Next()) {
      const size_t extra_bytes = BytesToCompute(step_, *batch);
      sorter_.Add(std::move(*batch), extra_bytes);
    }
    sorter_.Finish();
  }

  void Produce(size_t morsel, const Consumer& consume) override {
    if (const auto* sorted = sorter_.in_memory()) {
      ProduceRows(sorted->rows, MorselOf(sorted->order, morsel), consume, results_,
                  morsel * kMorselRows);
    } else {
      merged_->Produce(morsel, consume);
    }
  }

  std::string Method() const override {
    if (sliced_partitions_ == 0) return sorter_.Method();
    return fmt::format("{}, {} partition{} in slices", sorter_.Method(), sliced_partitions_,
                       sliced_partitions_ == 1 ? "" : "s");
  }

  const WindowPlan& step_;
  bool started_ = false;
  RowSorter sorter_;
  std::vector<Column> results_;  // In the sorter's order, if all is in memory.
  std::unique_ptr<MergedWindow> merged_;
  size_t sliced_partitions_ = 0;
};

}  // namespace

OperatorPtr NewOperator(const WindowPlan& step, const Plan& plan, const ExecutionOptions& options,
                        Inputs&& inputs) {
  return std::make_unique<Window>(step, plan, options, std::move(inputs));
}

}  // namespace drumlin
