// Makes a DB's snapshots. It keeps the newest of each table, and makes any other from that one and
// the catalog's rows that differ. Safe from any thread.
#pragma once

#include <map>
#include <mutex>

#include "storage/catalog/catalog_file.h"
#include "storage/catalog/records.h"
#include "storage/snapshot/loaded_table.h"

namespace drumlin {

class Snapshots {
 public:
  Snapshots(CatalogFile& catalog, ChunkSource source)
      : catalog_(catalog), source_(std::move(source)) {}

  // These read within the transaction on `sql`, and their results hold a reader lease and read
  // through `cache`.
  // The table is live.
  std::shared_ptr<const StoredTable> Current(SqliteConnection& sql, int64_t table_id,
                                             const std::shared_ptr<DataCache>& cache);
  // The version is within the table's history, and not purged.
  std::shared_ptr<const StoredTable> At(SqliteConnection& sql, TableVersion at,
                                        const std::shared_ptr<DataCache>& cache);

  // Frees those of the tables that have been dropped or replaced, by any process.
  void ForgetDropped(SqliteConnection& sql);

 private:
  // Null unless it is of that file generation.
  std::shared_ptr<const LoadedTable> Newest(int64_t table_id, int64_t generation);
  std::shared_ptr<const LoadedTable> Load(SqliteConnection& sql, TableVersion at,
                                          int64_t generation, const LoadedTable* base) const;
  std::shared_ptr<const StoredTable> Leased(std::shared_ptr<const LoadedTable> table) const;

  CatalogFile& catalog_;
  const ChunkSource source_;

  std::mutex mutex_;
  // By table id. These hold no lease, or an idle process would keep files from being deleted.
  std::map<int64_t, std::shared_ptr<const LoadedTable>> newest_;
};

// `table`, which keeps `held` alive too.
template <typename Held>
std::shared_ptr<const StoredTable> Holding(std::shared_ptr<const LoadedTable> table, Held held) {
  const StoredTable* pointer = table.get();
  using Both = std::pair<std::shared_ptr<const LoadedTable>, Held>;
  return {std::make_shared<Both>(std::move(table), std::move(held)), pointer};
}

// Adds the partitions of `stays`, and takes from `known` those that it has.
void AddStays(SqliteConnection& sql, const Store& store, std::span<const FileStay> stays,
              const PartitionRecords& known, PartitionList& list);

// Comes after a lease is taken, and looks in a new transaction, as an older one cannot see a later
// purge. Throws kConflict.
void RequireUnpurged(CatalogFile& catalog, const TableSummary& table, int64_t version);

// As Storage::WithChanges.
std::shared_ptr<const StoredTable> ApplyUncommitted(std::shared_ptr<const StoredTable> committed,
                                                    std::span<const TableChange> changes);

}  // namespace drumlin
