// Writes rows as partitions in the order of a table's key, through disk where they do not fit in
// memory. Works in the caller's oneTBB arena.
#pragma once

#include "core/spill.h"
#include "layout/key.h"
#include "storage/storage.h"

namespace drumlin {

struct SortedWriteOptions {
  // Its `memory` is required, and `ranges` and `cut_after_each_batch` are ignored.
  WriteOptions write;
  SpillSpace* spill = nullptr;  // Required.
  size_t threads = 1;           // The arena has at most this many slots.
  bool with_lineage = false;    // As Storage::WriteWithLineage.
};

// As Storage::Write, for a definition with a ranked key. Rows with equal tuples keep their order.
// The cuts are those of layout/cuts.h, and each partition records its range. A failure leaves no
// file.
StagedRows WriteSorted(Storage& storage, const TableDefinition& definition, TableSource& source,
                       const SortedWriteOptions& options);
// The same, into `files`, which has the columns that Storage::BeginWrite would give it.
StagedRows WriteSorted(std::shared_ptr<StagedFiles> files, const TableDefinition& definition,
                       TableSource& source, const SortedWriteOptions& options);

// Without PARTITION_ROWS, a partition holds 64 MiB of rows at their natural widths, or what the
// memory allows if that is less. It allows at least this many rows of `natural_row_bytes` each,
// their text included, where `memory_bytes` of the budget are free.
uint64_t LeastRowsThatMemoryAllows(const Schema& schema, const ClusteringKey& key,
                                   double natural_row_bytes, size_t memory_bytes);

// As WriteSorted, for rows that come before their table's key: `key` is ranked by them where it
// needs to be, and becomes the key of `definition`.
StagedRows WriteUnderNewKey(Storage& storage, TableDefinition& definition, const ClusteringKey& key,
                            TableSource& source, const SortedWriteOptions& options);

}  // namespace drumlin
