// Allocators keep freed pages for reuse, which is fast, but can double what a process holds. While
// ResidentLimits exist and the process has grown by an eighth more than their sum, those pages go
// back to the system. No allocator's settings are changed. Safe from any thread.
#pragma once

#include <cstddef>

namespace drumlin {

class ResidentLimit {
 public:
  explicit ResidentLimit(size_t bytes);
  ResidentLimit(const ResidentLimit&) = delete;
  ResidentLimit& operator=(const ResidentLimit&) = delete;
  ~ResidentLimit();

  // Call before each large allocation. It looks at the process only now and then.
  static void NoteAllocation(size_t bytes);

 private:
  size_t bytes_;
};

}  // namespace drumlin
