#include "engine/cluster/right_side.h"

#include "storage/batch_codec.h"

namespace drumlin {

RightSide::RightSide(PlanPtr plan, const ExecutionOptions& options)
    : query_(std::move(plan), options), memory_(*options.memory, "a join") {}

bool RightSide::Hold(uint64_t max_bytes) {
  while (!has_ended_) {
    std::optional<Batch> batch = query_.Next();
    has_ended_ = !batch;
    if (!batch) break;
    rows_ += batch->rows;
    bytes_ += EncodedBytes(*batch);
    const size_t needed = memory_.bytes() + batch->allocated_bytes();
    held_.push_back(std::make_shared<const Batch>(*std::move(batch)));
    if (bytes_ > max_bytes || !memory_.TryResize(needed)) return false;
  }
  return true;
}

SharedBatches RightSide::TakeRows() {
  memory_.Resize(0);
  if (held_.empty() && !has_ended_) {
    std::optional<Batch> batch = query_.Next();
    has_ended_ = !batch;
    if (batch) held_.push_back(std::make_shared<const Batch>(*std::move(batch)));
  }
  return std::exchange(held_, {});
}

void RightSide::AddTo(QueryProfile& profile) const {
  const QueryProfile own = query_.Profile();
  profile.scans.insert(profile.scans.end(), own.scans.begin(), own.scans.end());
  profile.steps.insert(profile.steps.end(), own.steps.begin(), own.steps.end());
}

}  // namespace drumlin
