// Common partials (see exec/aggregate/common_partials.h) as the parts of a task. A part is batches
// of up to a block of rows, each after the number of its list.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "exec/aggregate/aggregate.h"

namespace drumlin {

// What decides which part a partial group goes to. The numbers are sent to workers.
enum class HashOn : uint8_t {
  kGroupKeys = 0,
  // A DISTINCT's arguments too, so that the values of a single group spread.
  kAllKeys = 1,
};

// Take is safe from any thread of the arena.
class PartialWriter {
 public:
  PartialWriter(const AggregatePlan& plan, size_t parts, HashOn hash_on, size_t threads);

  // As a PartialTaker.
  void Take(size_t list, std::span<const Column* const> columns, size_t rows);
  std::vector<Buffer> Finish();

 private:
  // One thread's unfinished batch, by list and then by part.
  using Pending = std::vector<Batch>;

  void Flush(size_t slot, Batch& batch);

  const std::vector<Schema> schemas_;
  const size_t group_keys_;
  const HashOn hash_on_;
  PerWorker<Pending> pending_;
  std::mutex mutex_;
  std::vector<Buffer> parts_;
};

// Gives each batch of the parts to `take`, on the arena's threads. Throws kCorruption.
void ReadPartials(const AggregatePlan& plan, std::span<const Buffer> parts,
                  const std::function<void(size_t list, const Batch&)>& take);

}  // namespace drumlin
