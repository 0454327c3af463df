#include "core/memory_budget.h"

#include "core/error.h"

namespace drumlin {

void MemoryBudget::Reserve(size_t bytes, std::string_view purpose) {
  if (reserved_bytes_.fetch_add(bytes) + bytes <= limit_bytes_) return;
  reserved_bytes_ -= bytes;
  Fail(ErrorKind::kOutOfMemory, "{} needs more than the memory limit of {:.1f} MiB", purpose,
       static_cast<double>(limit_bytes_) / (1 << 20));
}

bool MemoryBudget::TryReserve(size_t bytes, std::string_view purpose) {
  try {
    Reserve(bytes, purpose);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kOutOfMemory) throw;
    return false;
  }
  return true;
}

}  // namespace drumlin
