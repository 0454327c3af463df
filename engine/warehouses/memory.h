// How one warehouse's memory limit is shared. Statements come first, then background work, and the
// data cache fills what both leave. Safe from any thread.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/memory_budget.h"
#include "storage/cache/data_cache.h"

namespace drumlin {

class StatementMemory final : public MemoryBudget {
 public:
  // `cache` is bounded by all of `whole_bytes`, and must outlive this.
  StatementMemory(uint64_t whole_bytes, DataCache& cache);

  // Its error quotes the limit that the user set.
  void Reserve(size_t bytes, std::string_view purpose) override;
  void Release(size_t bytes) noexcept override;

 private:
  friend class SpareMemory;

  // Stops the borrower if it and the statements together pass the limit. It takes no lock.
  bool RecallIfShort() noexcept;

  const uint64_t whole_bytes_;
  DataCache& cache_;
  std::atomic<size_t> lent_bytes_ = 0;
  std::atomic<std::atomic<bool>*> borrower_cancelled_ = nullptr;
};

// What statements leave of their memory, up to half of it, for one borrower at a time. It never
// counts against a statement: once they need it, `cancelled` is set.
class SpareMemory final : public MemoryBudget {
 public:
  // `cancelled` must outlive every statement.
  SpareMemory(StatementMemory& lender, std::atomic<bool>& cancelled);

  void Reserve(size_t bytes, std::string_view purpose) override;
  void Release(size_t bytes) noexcept override;

 private:
  StatementMemory& lender_;
};

}  // namespace drumlin
