// The streams and pinned buffers of one pass. They are slow to make, so later passes reuse them.
// One thread at a time.
#pragma once

#include <array>

#include "cuda/runtime/copy_crew.h"
#include "cuda/runtime/driver.h"

namespace drumlin::gpu {

// Copies to the device through a ring of pinned buffers: the host fills one while the link drains
// the others. The buffers take turns at the streams.
class PinnedRing {
 public:
  PinnedRing(Driver& driver, size_t buffer_bytes, std::vector<Stream*> streams);

  // Each `to` is a device address, and neighbours there share a transfer. It waits only for a free
  // buffer, and needs no `from` afterwards.
  void Send(std::span<const PaddedCopy> copies, CopyCrew& crew, const StepHook& before_step);

 private:
  static constexpr size_t kBuffers = 4;

  Stream& stream() const { return *streams_[current_ % streams_.size()]; }
  void Advance();

  const size_t buffer_bytes_;
  const std::vector<Stream*> streams_;
  const Block pinned_;
  std::array<EventPtr, kBuffers> drained_;
  size_t current_ = 0;
  size_t used_bytes_ = 0;  // Of the current buffer.
};

struct Lane {
  explicit Lane(Driver& driver);

  // Gives an event that follows all copies of chunks so far. It is of `copies[0]`.
  EventPtr JoinCopies();

  std::unique_ptr<Stream> kernels;
  // With two, the link has its next transfer as soon as one ends.
  std::array<std::unique_ptr<Stream>, 2> copies;
  PinnedRing chunks;
  // On the kernels' stream. Apart from `chunks`, so that a slow kernel holds up no chunk.
  PinnedRing uploads;
};

}  // namespace drumlin::gpu
