#include "exec/operator.h"

#include <algorithm>

#include "core/cancellation.h"

namespace drumlin {

void Operator::Read(size_t morsel, const Consumer& consume) {
  CheckNotCancelled(options_);
  uint64_t rows = 0;
  Produce(morsel, [&](Block& block) {
    rows += block.count();
    consume(block);
  });
  rows_.fetch_add(rows, std::memory_order_relaxed);
}

uint64_t Operator::ReadCount(size_t morsel) {
  CheckNotCancelled(options_);
  const uint64_t rows = ProduceCount(morsel);
  rows_.fetch_add(rows, std::memory_order_relaxed);
  return rows;
}

uint64_t Operator::ProduceCount(size_t morsel) {
  uint64_t rows = 0;
  Produce(morsel, [&](const Block& block) { rows += block.count(); });
  return rows;
}

void Operator::ReadAll(const std::function<void(size_t morsel)>& read,
                       const std::function<void()>& after_stage) {
  while (const std::optional<size_t> morsels = NextStage()) {
    ParallelFor(*morsels, read);
    if (after_stage) after_stage();
  }
}

void Operator::AddTo(QueryProfile& profile) const {
  profile.steps.push_back({&plan_, rows_, Method()});
  for (const OperatorPtr& input : inputs_) input->AddTo(profile);
}

void CheckNotCancelled(const ExecutionOptions& options) { ThrowIfCancelled(options.cancelled); }

void ProduceBatch(const Batch& batch, size_t morsel, const Consumer& consume) {
  BatchBlock block(batch);
  const size_t end = std::min(BlockCount(batch.rows), (morsel + 1) * kMorselBlocks);
  for (size_t index = morsel * kMorselBlocks; index < end; ++index) {
    block.MoveTo(index);
    consume(block);
  }
}

}  // namespace drumlin
