// A task as its handler sees it on a worker. To add a kind of task, add a TaskKind and its row in
// the table of worker.cc.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/memory_budget.h"
#include "core/spill.h"
#include "storage/store.h"
#include "storage/wire.h"

namespace drumlin {

class DataCache;

// The numbers are sent to workers.
enum class TaskKind : uint8_t {
  kBroadcast = 1,  // Gives its body as its one part, for many other tasks to take.
  kFragment = 2,   // A piece of a query.
  // Those of writing/.
  kFingerprint = 16,
  kCutText = 17,
  kSurveyText = 18,
  kDescribe = 19,
  kLoadShare = 20,
  kSampleKeys = 21,
  kReadRanges = 22,
  kRewrite = 23,
  kDealRows = 24,
  kRegroup = 25,
  kSortBucket = 26,
  kSampleTable = 27,
};

// What a task reports of its work. It travels in the task's parts, and on in those of every task
// that takes one, so the client learns of just the run whose outcome was used.
struct TaskCounts {
  uint64_t bytes_scanned = 0;
  uint64_t bytes_from_cache = 0;
  std::string details;  // In a form of the task's kind.
};

// A handler runs within the worker's oneTBB arena. All of this outlives it.
struct TaskContext {
  std::span<const uint8_t> body;   // Padded as a Buffer.
  std::span<const Buffer> inputs;  // The parts that the task names, in order.
  size_t parts = 1;                // How many it must give.
  const std::string& worker;       // Its address.

  // The partition files of the client's DB. Nothing asks who owns a remote one.
  std::shared_ptr<Store> store;
  std::shared_ptr<DataCache> cache;
  size_t threads = 1;
  MemoryBudget& memory;
  SpillSpace& spill;  // The task's own. What it writes there is reported.
  const std::atomic<bool>* cancelled = nullptr;

  TaskCounts counts;  // For the handler to fill.
};

using TaskHandler = std::vector<Buffer> (*)(TaskContext& task);

inline std::vector<Buffer> OnePart(Buffer part) {
  std::vector<Buffer> parts;
  parts.push_back(std::move(part));
  return parts;
}

// Throws the kCorruption for bytes that no client or worker of this version writes.
[[noreturn]] void FailMalformedTask(std::string_view what);

inline void RequireWellFormed(bool holds, std::string_view what) {
  if (!holds) FailMalformedTask(what);
}

// Gives what `read` returns. It reads a body or a part, and no file, so that its kCorruption, as a
// WireReader's, means a malformed task.
template <typename Read>
auto ReadingTask(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorruption) throw;
    FailMalformedTask(error.what());
  }
}

// The length of a list whose items take at least a byte each, so that it is safe to allocate by.
inline size_t ReadCount(WireReader& in) {
  const uint64_t count = in.Varint();
  RequireWellFormed(count <= in.rest().size(), "a list is longer than its bytes");
  return count;
}

}  // namespace drumlin
