#include "cuda/runtime/lane.h"

namespace drumlin::gpu {

PinnedRing::PinnedRing(Driver& driver, size_t buffer_bytes, std::vector<Stream*> streams)
    : buffer_bytes_(buffer_bytes),
      streams_(std::move(streams)),
      pinned_(driver.AllocatePinned(kBuffers * buffer_bytes)) {
  if (!pinned_) throw Failure(Failure::Kind::kOutOfMemory, "out of pinned host memory");
}

void PinnedRing::Send(std::span<const PaddedCopy> copies, CopyCrew& crew,
                      const StepHook& before_step) {
  std::vector<PaddedCopy> fills;
  std::vector<PaddedCopy> transfers;
  const auto flush = [&] {
    crew.Run(fills);
    for (const PaddedCopy& transfer : transfers) {
      if (before_step) before_step(Step::kCopy);
      stream().Copy(transfer.to, transfer.from.data(), transfer.bytes);
    }
    fills.clear();
    transfers.clear();
  };

  for (PaddedCopy rest : copies) {
    while (rest.bytes > 0) {
      if (used_bytes_ == buffer_bytes_) {
        flush();
        Advance();
      }
      const PaddedCopy piece = rest.TakeFront(buffer_bytes_ - used_bytes_);
      uint8_t* place = pinned_.get() + current_ * buffer_bytes_ + used_bytes_;
      used_bytes_ += piece.bytes;
      fills.push_back({place, piece.from, piece.bytes});
      if (transfers.empty() || transfers.back().to + transfers.back().bytes != piece.to) {
        transfers.push_back({piece.to, {place, 0}, 0});
      }
      PaddedCopy& transfer = transfers.back();
      transfer.bytes += piece.bytes;
      transfer.from = {transfer.from.data(), transfer.bytes};
    }
  }
  flush();
}

void PinnedRing::Advance() {
  drained_[current_] = stream().Record();
  const size_t next = (current_ + 1) % kBuffers;
  if (drained_[next]) drained_[next]->Wait();
  current_ = next;
  used_bytes_ = 0;
}

Lane::Lane(Driver& driver)
    : kernels(driver.NewStream()),
      copies{driver.NewStream(), driver.NewStream()},
      chunks(driver, driver.traits().transfer_bytes, {copies[0].get(), copies[1].get()}),
      uploads(driver, driver.traits().transfer_bytes / 4, {kernels.get()}) {}

EventPtr Lane::JoinCopies() {
  copies[0]->After(copies[1]->Record());
  return copies[0]->Record();
}

}  // namespace drumlin::gpu
