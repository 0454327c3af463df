// Ranks the curves of a key by the rows of a table. Works in the caller's oneTBB arena.
#pragma once

#include <atomic>

#include "core/memory_budget.h"
#include "layout/key.h"
#include "storage/table_snapshot.h"

namespace drumlin {

class SampleReaders;

struct RankingOptions {
  MemoryBudget* memory = nullptr;  // Required.
  const std::atomic<bool>* cancelled = nullptr;
  // What the key was bound to, if some of its types are wider than the table's.
  const Schema* widened = nullptr;
  SampleReaders* readers = nullptr;  // As in ModelOptions.
};

// As ClusteringKey::Ranked, with a sample of the table. Throws kData if the key fails for a row of
// the sample. Reads nothing for a key that has no curve and cannot fail.
ClusteringKey RankedByTable(const ClusteringKey& key, const TableSnapshot& table,
                            const RankingOptions& options);

// Whether two rankings of one key differ so little that a table sorted by `old` has nothing to gain
// from `fresh`.
bool RanksAgree(const ClusteringKey& old, const ClusteringKey& fresh);

}  // namespace drumlin
