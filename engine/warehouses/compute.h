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
  Compute(const Capacity& capacity, std::string disk_folder);
  ~Compute();

  const Capacity& capacity() const { return capacity_; }
  StatementMemory& memory() { return memory_; }
  const std::shared_ptr<DataCache>& cache() const { return cache_; }

  // Calls `work` within the oneTBB arena, and passes on what it throws. A failed allocation becomes
  // kOutOfMemory.
  void Run(const std::function<void()>& work);

 private:
  class Arena;

  const Capacity capacity_;
  const std::unique_ptr<Arena> arena_;
  const std::shared_ptr<DataCache> cache_;
  StatementMemory memory_;
};

}  // namespace drumlin
