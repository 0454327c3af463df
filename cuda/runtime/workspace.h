// All that one pass does with a device: its memory, its copies and its kernels. Calls queue their
// work in order on one stream, and return at once unless they say that they wait. Chunks arrive on
// other streams. One thread at a time. Every error is a Failure.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cuda/device.h"

namespace drumlin::gpu {

// A cudaStream_t on a GPU.
using NativeStream = void*;

// Of every buffer and chunk.
inline constexpr size_t kDeviceAlignment = 256;
// A kernel may read this far past a chunk's end, and finds zeros.
inline constexpr size_t kChunkPaddingBytes = 256;

// Device memory, of any content at first. It may be dropped while queued work still uses it: the
// workspace keeps it until that is done. It must not outlive its workspace.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<void> data, size_t bytes) : data_(std::move(data)), bytes_(bytes) {}

  template <typename T = uint8_t>
  T* data() const {
    return static_cast<T*>(data_.get());
  }
  size_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> data_;
  size_t bytes_ = 0;
};

struct StagedBatch {
  // The device address of batch[p].chunks[c] is chunks[p][c].
  std::vector<std::vector<const uint8_t*>> chunks;
  Traffic traffic;
};

class Workspace {
 public:
  // Waits for all its work.
  virtual ~Workspace() = default;

  virtual const Hardware& hardware() const = 0;
  virtual uint64_t memory_limit_bytes() const = 0;

  // Evicts cached chunks, and then waits for its own work, before it throws kOutOfMemory.
  virtual Buffer Allocate(size_t bytes) = 0;

  // Starts to copy the chunks that the cache lacks, after waiting if enough batches are under way.
  // Work queued from here to FinishBatch may read them. The batch's own bytes are not needed after
  // the call. After kOutOfMemory nothing has changed. A batch left unfinished ends at the next one.
  virtual StagedBatch Stage(const Batch& batch) = 0;
  virtual void FinishBatch() = 0;

  virtual void Fill(void* to, uint8_t byte, size_t bytes) = 0;
  // `from` is not needed after the call.
  virtual void Upload(void* to, const void* from, size_t bytes) = 0;
  virtual void Copy(void* to, const void* from, size_t bytes) = 0;
  // Waits.
  virtual void Download(void* to, const void* from, size_t bytes) = 0;

  // `launch` starts kernels on the stream. The host device calls it much later, so it must capture
  // by value, and may not use the workspace.
  virtual void Launch(std::function<void(NativeStream)> launch) = 0;
  // Waits, calls `algorithms`, and waits again: for those of Thrust that return a value or need
  // temporary memory.
  virtual void Run(const std::function<void(NativeStream)>& algorithms) = 0;
  // Memory that lasts until the current Run ends.
  virtual char* Scratch(size_t bytes) = 0;

  virtual void Wait() = 0;
};

// Device code defines this, once for each system.
namespace on_cuda {
std::unique_ptr<Pass> StartPass(const Program& program, std::unique_ptr<Workspace> workspace);
}
namespace on_host {
std::unique_ptr<Pass> StartPass(const Program& program, std::unique_ptr<Workspace> workspace);
}

}  // namespace drumlin::gpu
