// A table with two further columns that say where each row lies: the number of its partition, and
// its position in that. A query over it can name the rows that a statement changes, and is pruned
// like any other. Safe from any thread.
#pragma once

#include <mutex>
#include <unordered_map>

#include "storage/table_snapshot.h"

namespace drumlin {

class AddressedTable : public TableSnapshot {
 public:
  explicit AddressedTable(std::shared_ptr<const TableSnapshot> table);

  // Both are BIGINT, and have names that no column of the table has.
  size_t partition_column() const { return schema_.size() - 2; }
  size_t position_column() const { return schema_.size() - 1; }

  const std::string& name() const override { return table_->name(); }
  const Schema& schema() const override { return schema_; }
  const ZoneMap& zones() const override { return zones_; }
  ColumnStatistics Statistics(size_t partition, size_t column) const override;
  ChunkRead ReadChunk(size_t partition, size_t column) const override;
  bool IsRemote() const override { return table_->IsRemote(); }
  Prefetched Prefetch(size_t partition, std::span<const size_t> columns, Need need) const override;

 private:
  std::shared_ptr<const Chunk> AddressChunk(size_t partition, size_t column) const;

  std::shared_ptr<const TableSnapshot> table_;
  Schema schema_;
  ZoneMap zones_;

  mutable std::mutex mutex_;
  // By twice the partition's number, or for positions, by one more than twice their count.
  mutable std::unordered_map<uint64_t, std::shared_ptr<const Chunk>> chunks_;
  mutable size_t chunk_bytes_ = 0;
};

}  // namespace drumlin
