// A snapshot of a table in a DB, with what the catalog knows beyond its rows. It keeps what it
// needs alive, so it may outlive its Storage. Immutable: safe to share between threads.
#pragma once

#include <cstdint>

#include "storage/file_id.h"
#include "storage/table_definition.h"
#include "storage/table_snapshot.h"

namespace drumlin {

// The version of rows and partitions that their transaction has yet to commit.
inline constexpr int64_t kUncommittedVersion = INT64_MAX;

// The name, options and clustering are today's, also in a snapshot of the past.
struct TableSummary {
  // Unique in the DB and never reused: a replaced table has a new one.
  int64_t id = 0;
  QualifiedName name;
  TableOptions options;
  int64_t created_micros = 0;
  int64_t version = 0;  // Of the last commit that changed the table.
  uint64_t rows = 0;
  uint64_t partitions = 0;
  uint64_t stored_bytes = 0;
  int64_t created_version = 0;
  int64_t changed_micros = 0;  // The time of `version`.
  std::optional<int64_t> dropped_micros;
  TableClustering clustering;
  // Of the last commit that created the table, or added, changed or deleted rows. Any later one
  // only altered it or changed its layout.
  int64_t rows_version = 0;
};

struct PartitionInfo {
  // Two snapshots, of any tables, hold the same partition exactly when this is equal. It ascends
  // over a snapshot's committed partitions. The uncommitted ones follow, with negative ids.
  int64_t id = 0;
  FileId file;
  uint64_t rows = 0;
  uint64_t stored_bytes = 0;
  int64_t added_version = 0;  // To this table.
  // False if all its rows were new when it was written. Their ids then count up from
  // `first_row_id`, and all have `written_version`.
  bool stores_lineage = false;
  // Once it is committed, a row was new in it exactly when the row's id is at least this one.
  int64_t first_row_id = 0;
  // Before `added_version` in a clone. No row has a later version.
  int64_t written_version = 0;
  // The latest of its rows' versions: before `written_version` if all were kept as they were.
  int64_t newest_row_version = 0;
};

// Two BIGINT columns without NULLs, with one row for each row of a partition.
struct RowLineage {
  // Unique within the table. A row that is not committed yet has a negative, provisional id.
  Column row_ids;
  Column versions;  // Of the commit that last changed the row, or kUncommittedVersion.
};

// Columns that were added or widened after a partition was written read as NULL, or as the wider
// type, in its chunks, statistics and zones.
class StoredTable : public TableSnapshot {
 public:
  virtual const TableSummary& summary() const = 0;
  virtual const TableDefinition& definition() const = 0;

  virtual PartitionInfo Partition(size_t partition) const = 0;
  // Adds nothing to the cache.
  virtual RowLineage ReadLineage(size_t partition) const = 0;
  // As Prefetch, of every column and the lineage.
  virtual Prefetched PrefetchRows(size_t /*partition*/, Need /*need*/) const { return nullptr; }

  // The ranges that were recorded under that key, whose tuples have `types`.
  virtual RecordedRanges RangesUnder(uint64_t key_id, std::span<const Type> types) const = 0;
  // What one partition records, under whichever key it was written with.
  virtual std::optional<KeyRange> RecordedRange(size_t /*partition*/) const { return {}; }
};

}  // namespace drumlin
