// The threads, the memory and the data cache of a warehouse at one size. A statement keeps the one
// that it began with, whatever becomes of the warehouse. Safe from any thread.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/warehouses/capacity.h"
#include "engine/warehouses/memory.h"

namespace drumlin {

class Compute {
 public:
  Compute(const Capacity& capacity, std::string disk_folder, const ProcessDevice& device);
  ~Compute();

  const Capacity& capacity() const { return capacity_; }
  StatementMemory& memory() { return memory_; }
  const std::shared_ptr<DataCache>& cache() const { return cache_; }
  // Null if everything runs on the CPU.
  Offload* offload() const { return offload_.get(); }

  // Drops the chunks in memory and on the device, but not those on disk.
  void DropResidentChunks();

  // Calls `work` within the oneTBB arena, and passes on what it throws. A failed allocation becomes
  // kOutOfMemory.
  void Run(const std::function<void()>& work);
  // The same in an arena that only the calling thread works in, however many others do likewise.
  static void RunAlone(const std::function<void()>& work);

 private:
  class Arena;

  const Capacity capacity_;
  const std::unique_ptr<Arena> arena_;
  const std::shared_ptr<DataCache> cache_;
  StatementMemory memory_;
  const std::unique_ptr<Offload> offload_;
};

}  // namespace drumlin
