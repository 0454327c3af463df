#include "exec/offload/guarded_pass.h"

#include <algorithm>

#include "exec/offload/policy.h"

namespace drumlin {
namespace {

using Kind = gpu::Failure::Kind;

// After so many single partitions have not fitted, no more are tried.
constexpr size_t kMaxMisfits = 4;
constexpr const char* kOutOfMemory = "out of device memory";

std::string Explain(const gpu::Failure& failure) {
  switch (failure.kind()) {
    case Kind::kOutOfMemory:
      return kOutOfMemory;
    case Kind::kFault:
      return "the device met an overflow or a division by zero";
    case Kind::kDevice:
      return std::string("the device failed: ") + failure.what();
    case Kind::kUnavailable:
    case Kind::kUnsupported:
      break;
  }
  return failure.what();
}

template <typename T>
std::vector<T> TakeSecondHalf(std::vector<T>& all) {
  const auto middle = all.begin() + static_cast<ptrdiff_t>(all.size() / 2);
  std::vector<T> second(std::make_move_iterator(middle), std::make_move_iterator(all.end()));
  all.erase(middle, all.end());
  return second;
}

}  // namespace

uint64_t TotalBytes(std::span<const SizedPartition> partitions) {
  uint64_t bytes = 0;
  for (const SizedPartition& partition : partitions) bytes += partition.bytes;
  return bytes;
}

void GuardedPass::Add(DeviceBatch batch) {
  Placed placed{.reason = std::string(batch.reason)};
  gpu::Batch accepted;
  for (size_t i = 0; i < batch.partitions.size(); ++i) {
    if (const auto* refusal = std::get_if<Refusal>(&batch.bound[i])) {
      Return({batch.partitions[i]}, refusal->reason);
    } else {
      placed.partitions.push_back(batch.partitions[i]);
      accepted.push_back(std::get<gpu::Partition>(std::move(batch.bound[i])));
      for (const gpu::HostChunk& chunk : accepted.back().chunks) {
        encoded_bytes_ += chunk.bytes.size();
      }
      stored_bytes_ += batch.partitions[i].bytes;
    }
  }
  if (accepted.empty()) return;
  if (stored_bytes_ > 0) {
    expansion_ =
        std::max(1.0, static_cast<double>(encoded_bytes_) / static_cast<double>(stored_bytes_));
  }
  if (!has_stopped_) Start();
  AddOrHalve(std::move(placed), std::move(accepted));
}

uint64_t GuardedPass::BatchLimit(size_t number, uint64_t room) const {
  const std::shared_ptr<gpu::Device> device = offload_.state().device;
  const gpu::Rates rates = device != nullptr ? device->rates() : gpu::Rates();
  const auto encoded = static_cast<double>(std::min(BatchLimitBytes(number, rates), room));
  return std::min(max_batch_bytes_.load(), static_cast<uint64_t>(encoded / expansion_));
}

// Another query may have lost the device since the last batch.
void GuardedPass::Start() {
  const Offload::State state = offload_.Open();
  if (state.device == nullptr) return Stop(gpu::Failure(Kind::kUnavailable, state.failure));
  try {
    if (pass_ == nullptr) pass_ = state.device->Start(program_, state.cache);
  } catch (const gpu::Failure& failure) {
    Stop(failure);
  }
}

void GuardedPass::AddOrHalve(Placed placed, gpu::Batch batch) {
  if (has_stopped_) return Return(std::move(placed.partitions), stop_reason_);
  try {
    placed.bytes_copied = pass_->Add(batch).copied_bytes;
    added_.push_back(std::move(placed));
    misfits_in_a_row_ = 0;
  } catch (const gpu::Failure& failure) {
    if (failure.kind() == Kind::kOutOfMemory) return Halve(std::move(placed), std::move(batch));
    Stop(failure);
    Return(std::move(placed.partitions), stop_reason_);
  }
}

// Giving up here loses nothing: what the pass holds can still be collected.
void GuardedPass::Halve(Placed placed, gpu::Batch batch) {
  if (batch.size() == 1) {
    Return(std::move(placed.partitions), kOutOfMemory);
    if (++misfits_in_a_row_ < kMaxMisfits) return;
    stop_reason_ = kOutOfMemory;
    has_stopped_ = true;
    return;
  }
  max_batch_bytes_ = std::min(max_batch_bytes_.load(), TotalBytes(placed.partitions) / 2);
  Placed second{TakeSecondHalf(placed.partitions), placed.reason};
  gpu::Batch second_batch = TakeSecondHalf(batch);
  AddOrHalve(std::move(placed), std::move(batch));
  AddOrHalve(std::move(second), std::move(second_batch));
}

GuardedPass::Outcome GuardedPass::Collect(const std::optional<gpu::TopGroups>& best) {
  Outcome outcome;
  if (!added_.empty()) {
    try {
      const bool only_best = best && returned_.empty();
      outcome.result = pass_->Collect(only_best ? best : std::nullopt);
      outcome.has_only_best = only_best;
      method_ = pass_->Method();
    } catch (const gpu::Failure& failure) {
      Stop(failure);
    }
  }
  outcome.done = std::exchange(added_, {});
  outcome.returned = std::exchange(returned_, {});
  return outcome;
}

void GuardedPass::Return(std::vector<SizedPartition> partitions, const std::string& reason) {
  if (returned_.empty() || returned_.back().reason != reason) returned_.push_back({{}, reason});
  std::ranges::copy(partitions, std::back_inserter(returned_.back().partitions));
}

void GuardedPass::Stop(const gpu::Failure& failure) {
  stop_reason_ = Explain(failure);
  has_stopped_ = true;
  pass_.reset();
  for (Placed& lost : std::exchange(added_, {})) Return(std::move(lost.partitions), stop_reason_);
  if (failure.is_sticky() || failure.kind() == Kind::kUnavailable) offload_.Lose(stop_reason_);
}

}  // namespace drumlin
