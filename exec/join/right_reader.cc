#include "exec/join/right_reader.h"

#include <algorithm>

#include "exec/batch_stream.h"
#include "exec/spill/holding.h"

namespace drumlin {
namespace {

class RightReader {
 public:
  RightReader(const JoinPlan& plan, Operator& left, const KeyedLayout& layout,
              const ExecutionOptions& options, Reservation& memory)
      : plan_(plan),
        left_(left),
        layout_(layout),
        options_(options),
        memory_(memory),
        step_bytes_(GuaranteedBytes(options) / (4 * options.threads)),
        appenders_(options.threads) {}

  RightInput Read(Operator& right) {
    while (const std::optional<size_t> morsels = right.NextStage()) {
      const size_t first = batches_.size();
      batches_.resize(first + *morsels);
      ParallelFor(*morsels, [&](size_t morsel) { ReadMorsel(right, morsel, first + morsel); });
    }
    if (!is_spilling_) return {.rows = JoinBatches()};
    memory_.Resize(0);
    spilled_->EndRight();
    return {.spilled = std::move(spilled_)};
  }

 private:
  size_t BytesOf(const Batch& batch) const {
    return batch.allocated_bytes() + layout_.IndexBytes(batch.rows);
  }

  void ReadMorsel(Operator& right, size_t morsel, size_t place) {
    Batch& batch = batches_[place];
    size_t held_bytes = 0;
    const auto hold = [&] {
      Hold(BytesOf(batch) - held_bytes);
      held_bytes = BytesOf(batch);
    };
    right.Read(morsel, [&](Block& block) {
      if (is_spilling_) {
        spilled_->right_rows().Add(block);
        return;
      }
      appenders_.Get(layout_).Append(block, batch);
      if (BytesOf(batch) - held_bytes >= step_bytes_) hold();
    });
    if (batch.rows == 0) return;
    hold();
    std::unique_lock lock(mutex_);
    complete_.push_back(place);
    while (is_spilling_ && !complete_.empty()) {
      Batch rows = std::move(batches_[complete_.back()]);
      complete_.pop_back();
      lock.unlock();
      const size_t bytes = BytesOf(rows);
      spilled_->right_rows().Add(std::exchange(rows, {}));
      lock.lock();
      Release(bytes);
    }
  }

  // The thread that starts the spill has rows, so it goes on to write all complete batches.
  void Hold(size_t more_bytes) {
    const std::scoped_lock lock(mutex_);
    if (is_spilling_) return;
    bytes_ += more_bytes;
    const bool is_too_many = bytes_ > JoinIndex::kMaxBytes && options_.spill != nullptr;
    if (!is_too_many && TryHold(memory_, bytes_, options_)) return;
    spilled_ = std::make_unique<SpilledJoin>(plan_, left_, layout_, options_);
    is_spilling_ = true;
  }

  void Release(size_t bytes) { memory_.Resize(memory_.bytes() - std::min(bytes, memory_.bytes())); }

  Batch JoinBatches() {
    std::erase_if(batches_, [](const Batch& batch) { return batch.rows == 0; });
    return Concatenate(std::move(batches_), layout_.schema);
  }

  const JoinPlan& plan_;
  Operator& left_;
  const KeyedLayout& layout_;
  const ExecutionOptions& options_;
  Reservation& memory_;
  // A thread adds its rows to `memory_` in steps of this size, so that it seldom takes the lock.
  size_t step_bytes_;
  PerWorker<KeyedAppender> appenders_;
  std::vector<Batch> batches_;  // One for each morsel.

  std::mutex mutex_;  // For `memory_` and what follows.
  size_t bytes_ = 0;
  std::vector<size_t> complete_;
  std::unique_ptr<SpilledJoin> spilled_;
  std::atomic<bool> is_spilling_ = false;
};

}  // namespace

RightInput ReadRightInput(const JoinPlan& plan, Operator& left, Operator& right,
                          const KeyedLayout& layout, const ExecutionOptions& options,
                          Reservation& memory) {
  return RightReader(plan, left, layout, options, memory).Read(right);
}

}  // namespace drumlin
