// A table's snapshot in memory. Immutable: safe to share between threads.
#pragma once

#include <memory>
#include <mutex>

#include "storage/cache/data_cache.h"
#include "storage/reader_leases.h"
#include "storage/snapshot/zone_builder.h"
#include "storage/store.h"
#include "storage/stored_table.h"

namespace drumlin {

// Where the snapshots of a DB get their chunks.
struct ChunkSource {
  std::shared_ptr<const Store> store;
  std::shared_ptr<DataCache> cache;
  std::string catalog_path;              // For messages.
  std::shared_ptr<ReaderLeases> leases;  // May be null.
  int64_t file_generation = 0;           // In which a snapshot's files have their names.
};

class LoadedTable final : public StoredTable {
 public:
  // It copies from `base`, which may be null, the zones of the partitions that they share.
  LoadedTable(ChunkSource source, TableSummary summary, std::vector<TableColumn> columns,
              PartitionList partitions, const LoadedTable* base);

  // The same snapshot, reading through `cache`. It copies nothing, and gives one object for as
  // long as that lives.
  static std::shared_ptr<const LoadedTable> Through(std::shared_ptr<const LoadedTable> table,
                                                    const std::shared_ptr<DataCache>& cache);

  const ChunkSource& source() const { return source_; }
  const PartitionRecords& partitions() const { return *partitions_; }

  const std::string& name() const override { return summary_.name.table; }
  const Schema& schema() const override { return schema_; }
  const ZoneMap& zones() const override { return zones_; }
  const TableSummary& summary() const override { return summary_; }
  const TableDefinition& definition() const override { return definition_; }

  ColumnStatistics Statistics(size_t partition, size_t column) const override;
  ChunkRead ReadChunk(size_t partition, size_t column) const override;
  Column ReadColumn(size_t partition, size_t column) const override;
  uint64_t ChunkBytes(size_t partition, size_t column) const override;
  bool IsRemote() const override { return source_.store->IsRemote(); }
  Prefetched Prefetch(size_t partition, std::span<const size_t> columns, Need need) const override;
  Prefetched PrefetchRows(size_t partition, Need need) const override;
  std::optional<ChunkIdentity> IdentityOf(size_t partition, size_t column) const override;
  PartitionInfo Partition(size_t partition) const override;
  RowLineage ReadLineage(size_t partition) const override;
  RecordedRanges RangesUnder(uint64_t key_id, std::span<const Type> types) const override;
  std::optional<KeyRange> RecordedRange(size_t partition) const override;

 private:
  struct Contents {
    const TableSummary summary;
    const TableDefinition definition;
    const Schema schema = definition.ToSchema();
    ZoneMap zones;
  };

  LoadedTable(const LoadedTable& table, std::shared_ptr<DataCache> cache);

  // `position` is where the column's entry is likely to be in the footer.
  ChunkRead ReadFromStore(const PartitionRecord& partition, const TableColumn& column,
                          size_t position) const;
  // Past memory. Its type is narrower than the column's if its values have yet to be widened.
  ChunkRead ReadStored(const PartitionRecord& partition, FooterEntry entry,
                       const TableColumn& column) const;
  Prefetched PrefetchColumns(size_t partition, std::span<const size_t> columns, bool with_lineage,
                             Need need) const;
  // Null unless it has the column, with that type.
  const ColumnZones* ZonesOf(const TableColumn& column) const;
  void BuildZones(const LoadedTable* base, std::span<const size_t> base_positions);
  void CheckTotals() const;

  const ChunkSource source_;
  const std::shared_ptr<Contents> contents_;
  const TableSummary& summary_ = contents_->summary;
  const TableDefinition& definition_ = contents_->definition;
  const Schema& schema_ = contents_->schema;
  ZoneMap& zones_ = contents_->zones;
  // Shared with the zones, whose string bounds point into the frames.
  const std::shared_ptr<const PartitionRecords> partitions_;

  mutable std::mutex twins_mutex_;
  mutable std::vector<std::weak_ptr<const LoadedTable>> twins_;  // What Through has made of it.
};

}  // namespace drumlin
