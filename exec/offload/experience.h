// What earlier queries have shown of each kind of work. It remembers a bounded number of kinds, and
// forgets those that were met longest ago. Safe from any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <unordered_map>

namespace drumlin {

class Experience {
 public:
  static constexpr size_t kMaxKinds = 1024;

  // Rates are in bytes a second, and 0 until measured.
  struct Record {
    double cpu_rate = 0;     // Of one thread, over stored bytes.
    double kernel_rate = 0;  // Over encoded bytes.
    double expansion = 1;    // Encoded bytes for each stored one.
    // The time that would have been saved so far, had the chunks been on the device.
    double missed_seconds = 0;
  };

  Record Recall(uint64_t kind) const;
  void Update(uint64_t kind, const std::function<void(Record&)>& change);
  void ForgetMisses();

 private:
  struct Entry {
    Record record;
    uint64_t last_update = 0;
  };

  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, Entry> entries_;
  uint64_t updates_ = 0;
};

}  // namespace drumlin
