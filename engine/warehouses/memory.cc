#include "engine/warehouses/memory.h"

#include "core/error.h"

namespace drumlin {
namespace {

// The chunks that scans are reading count as cached, so statements must leave them some room.
constexpr uint64_t kLimitPerScannedByte = 8;
constexpr size_t kLimitPerSpareByte = 2;

}  // namespace

StatementMemory::StatementMemory(uint64_t whole_bytes, DataCache& cache)
    : MemoryBudget(whole_bytes - whole_bytes / kLimitPerScannedByte),
      whole_bytes_(whole_bytes),
      cache_(cache) {}

void StatementMemory::Reserve(size_t bytes, std::string_view purpose) {
  try {
    MemoryBudget::Reserve(bytes, purpose);
  } catch (const Error& error) {
    constexpr double kMebibyte = 1 << 20;
    Fail(error.kind(),
         "{} needs more than the {:.1f} MiB that statements may use under the warehouse's memory "
         "limit of {:.1f} MiB; raise the limit",
         purpose, static_cast<double>(limit_bytes()) / kMebibyte,
         static_cast<double>(whole_bytes_) / kMebibyte);
  }
  cache_.GiveWay(bytes);
  RecallIfShort();
}

void StatementMemory::Release(size_t bytes) noexcept {
  cache_.TakeBack(bytes);
  MemoryBudget::Release(bytes);
}

bool StatementMemory::RecallIfShort() noexcept {
  const size_t lent = lent_bytes_;
  const bool is_short = lent > 0 && lent + reserved_bytes() > limit_bytes();
  if (is_short) *borrower_cancelled_ = true;
  return is_short;
}

SpareMemory::SpareMemory(StatementMemory& lender, std::atomic<bool>& cancelled)
    : MemoryBudget(lender.limit_bytes() / kLimitPerSpareByte), lender_(lender) {
  lender_.borrower_cancelled_ = &cancelled;
}

void SpareMemory::Reserve(size_t bytes, std::string_view purpose) {
  MemoryBudget::Reserve(bytes, purpose);
  lender_.lent_bytes_ += bytes;
  if (lender_.RecallIfShort()) {
    lender_.lent_bytes_ -= bytes;
    MemoryBudget::Release(bytes);
    Fail(ErrorKind::kCancelled, "statements need the memory");
  }
  lender_.cache_.GiveWay(bytes);
}

void SpareMemory::Release(size_t bytes) noexcept {
  lender_.cache_.TakeBack(bytes);
  lender_.lent_bytes_ -= bytes;
  MemoryBudget::Release(bytes);
}

}  // namespace drumlin
