// A host device that hands its workspaces to the test, and counts what reaches the driver.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "cuda/runtime/runtime.h"

namespace drumlin::gpu::rig {

class CountingDriver final : public Driver {
 public:
  DriverTraits traits() const override { return host_->traits(); }
  Block Allocate(size_t bytes) override {
    ++allocations;
    return bytes > largest_bytes ? nullptr : host_->Allocate(bytes);
  }
  Block AllocatePinned(size_t bytes) override {
    ++allocations;
    return host_->AllocatePinned(bytes);
  }
  std::unique_ptr<Stream> NewStream() override { return host_->NewStream(); }
  void Poison(void* data, size_t bytes) override { host_->Poison(data, bytes); }

  std::atomic<int> allocations = 0;
  size_t largest_bytes = SIZE_MAX;

 private:
  std::shared_ptr<Driver> host_ = OpenHostDriver();
};

class Rig {
 public:
  explicit Rig(const DeviceOptions& options = {})
      : device(NewDevice(driver, options, [](const Program&, std::unique_ptr<Workspace> workspace) {
          Started() = std::move(workspace);
          return nullptr;
        })) {}

  std::unique_ptr<Workspace> Start(const std::shared_ptr<Cache>& cache = nullptr) const {
    device->Start({}, cache);
    return std::move(Started());
  }

  const std::shared_ptr<CountingDriver> driver = std::make_shared<CountingDriver>();
  const std::shared_ptr<Device> device;

 private:
  static std::unique_ptr<Workspace>& Started() {
    thread_local std::unique_ptr<Workspace> workspace;
    return workspace;
  }
};

inline ChunkId Id(uint64_t number) { return {7, number, 0}; }

// Its bytes follow from its number.
inline HostChunk NumberedChunk(uint64_t number, size_t size) {
  auto bytes = std::make_shared<std::vector<uint8_t>>(size);
  uint8_t* data = bytes->data();
  for (size_t i = 0; i < size; ++i) data[i] = (number * 31 + i) % 251;
  return {.id = Id(number), .bytes = *bytes, .owner = bytes};
}

inline Batch NumberedBatch(uint64_t first, uint64_t count, size_t size) {
  Batch batch(count);
  for (Partition& partition : batch) partition.chunks = {NumberedChunk(first++, size)};
  return batch;
}

// Stages the batch, and launches a kernel that counts the chunks that are exactly as promised.
inline Traffic AddChecked(Workspace& workspace, const Batch& batch, std::atomic<int>& intact) {
  const StagedBatch staged = workspace.Stage(batch);
  workspace.Launch([staged, batch, &intact](NativeStream) {
    static constexpr uint8_t kZeros[kChunkPaddingBytes] = {};
    for (size_t p = 0; p < batch.size(); ++p) {
      for (size_t c = 0; c < batch[p].chunks.size(); ++c) {
        const std::span<const uint8_t> bytes = batch[p].chunks[c].bytes;
        const uint8_t* data = staged.chunks[p][c];
        intact += reinterpret_cast<uintptr_t>(data) % kDeviceAlignment == 0 &&
                  std::equal(bytes.begin(), bytes.end(), data) &&
                  std::memcmp(data + bytes.size(), kZeros, sizeof kZeros) == 0;
      }
    }
  });
  workspace.FinishBatch();
  return staged.traffic;
}

inline std::optional<Failure::Kind> KindOfFailure(const std::function<void()>& work) {
  try {
    work();
  } catch (const Failure& failure) {
    return failure.kind();
  }
  return std::nullopt;
}

}  // namespace drumlin::gpu::rig
