#include "planner/dml/addressed_table.h"

#include <algorithm>
#include <numeric>

#include "core/names.h"
#include "kernels/chunk_encoder.h"

namespace drumlin {
namespace {

// Every morsel asks for its partition's chunks again, and most partitions have one size, so a few
// chunks serve nearly all requests. This is room for the positions of about 25 million rows.
constexpr size_t kMaxCachedChunkBytes = size_t{32} << 20;

std::string UnusedName(std::string name, const Schema& schema) {
  const auto has_name = [&](const Field& field) { return SameName(field.name, name); };
  while (std::ranges::any_of(schema, has_name)) name += '_';
  return name;
}

Value BigInt(uint64_t number) { return Value::BigInt(static_cast<int64_t>(number)); }

Column Counting(size_t count) {
  Column column(Type::BigInt(), count);
  std::iota(column.values<int64_t>(), column.values<int64_t>() + count, 0);
  return column;
}

}  // namespace

AddressedTable::AddressedTable(std::shared_ptr<const TableSnapshot> table)
    : table_(std::move(table)), schema_(table_->schema()), zones_(table_->zones()) {
  for (const char* name : {"METADATA$PARTITION", "METADATA$POSITION"}) {
    schema_.push_back({UnusedName(name, schema_), Type::BigInt()});
  }
  const size_t count = zones_.size();
  const std::vector<uint64_t> no_nulls(count);
  Column last_positions(Type::BigInt(), count);
  std::ranges::transform(zones_.row_counts, last_positions.values<int64_t>(),
                         [](uint64_t rows) { return static_cast<int64_t>(rows) - 1; });
  zones_.columns.resize(table_->schema().size());
  zones_.columns.push_back(
      std::make_shared<ColumnZones>(ColumnZones{Counting(count), Counting(count), no_nulls}));
  zones_.columns.push_back(std::make_shared<ColumnZones>(
      ColumnZones{Column::Repeat(BigInt(0), count), std::move(last_positions), no_nulls}));
}

ColumnStatistics AddressedTable::Statistics(size_t partition, size_t column) const {
  if (column < partition_column()) return table_->Statistics(partition, column);
  const ColumnZones& zones = *zones_.columns[column];
  return {.min = zones.min.GetValue(partition),
          .max = zones.max.GetValue(partition),
          .ascending = true,
          .distinct_estimate = column == partition_column() ? 1 : zones_.row_counts[partition]};
}

ChunkRead AddressedTable::ReadChunk(size_t partition, size_t column) const {
  if (column < partition_column()) return table_->ReadChunk(partition, column);
  return {.chunk = AddressChunk(partition, column)};
}

Prefetched AddressedTable::Prefetch(size_t partition, std::span<const size_t> columns,
                                    Need need) const {
  std::vector<size_t> stored(columns.begin(), columns.end());
  std::erase_if(stored, [this](size_t column) { return column >= partition_column(); });
  return table_->Prefetch(partition, stored, need);
}

std::shared_ptr<const Chunk> AddressedTable::AddressChunk(size_t partition, size_t column) const {
  const uint64_t rows = zones_.row_counts[partition];
  const bool is_position = column == position_column();
  const uint64_t key = is_position ? 2 * rows + 1 : 2 * partition;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = chunks_.find(key); found != chunks_.end()) return found->second;
  }
  const Column values = is_position ? Counting(rows) : Column::Repeat(BigInt(partition), rows);
  auto chunk = std::make_shared<const Chunk>(Type::BigInt(), EncodeChunk(values).bytes);

  const std::scoped_lock lock(mutex_);
  if (chunk_bytes_ > kMaxCachedChunkBytes) {
    chunks_.clear();
    chunk_bytes_ = 0;
  }
  chunk_bytes_ += chunk->allocated_bytes();
  return chunks_.try_emplace(key, std::move(chunk)).first->second;
}

}  // namespace drumlin
