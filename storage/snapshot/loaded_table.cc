#include "storage/snapshot/loaded_table.h"

#include <numeric>

#include "core/error.h"
#include "kernels/chunk_encoder.h"
#include "storage/cache/chunk_cache.h"
#include "storage/cache/fetcher.h"
#include "storage/catalog/records.h"
#include "storage/partition/lineage.h"
#include "storage/partition/partition_file.h"
#include "storage/partition/widening.h"
#include "storage/snapshot/recorded_ranges.h"

namespace drumlin {
namespace {

std::shared_ptr<const Chunk> MakeChunk(const Column& column) {
  return std::make_shared<const Chunk>(column.type(), EncodeChunk(column).bytes);
}

// The catalog's checksum vouches for each chunk, so the round trips that verify the file's frame
// are spent only to tell why one is bad.
ChunkRead ReadRemote(const ChunkSource& source, const PartitionFrame& frame,
                     const FooterEntry& entry, std::string_view label) {
  const Store& store = *source.store;
  try {
    Fetcher::Stored stored = source.cache->fetcher().Read(store, {frame.id(), entry});
    return {OpenPartitionChunk(store, frame, entry, label, std::move(stored.bytes)),
            entry.stored_bytes, stored.from_disk};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCorruption) VerifyPartitionFile(store, frame);
    throw;
  }
}

}  // namespace

LoadedTable::LoadedTable(ChunkSource source, TableSummary summary, std::vector<TableColumn> columns,
                         PartitionList partitions, const LoadedTable* base)
    : source_(std::move(source)),
      contents_(new Contents{.summary = summary,
                             .definition = {std::move(columns), std::move(summary.options),
                                            std::move(summary.clustering)}}),
      partitions_(std::make_shared<const PartitionRecords>(std::move(partitions.records))) {
  CheckTotals();
  BuildZones(base, partitions.base_positions);
}

LoadedTable::LoadedTable(const LoadedTable& table, std::shared_ptr<DataCache> cache)
    : source_{table.source_.store, std::move(cache), table.source_.catalog_path,
              table.source_.leases, table.source_.file_generation},
      contents_(table.contents_),
      partitions_(table.partitions_) {}

std::shared_ptr<const LoadedTable> LoadedTable::Through(std::shared_ptr<const LoadedTable> table,
                                                        const std::shared_ptr<DataCache>& cache) {
  if (table->source_.cache == cache) return table;
  const std::lock_guard lock(table->twins_mutex_);
  std::erase_if(table->twins_, [](const auto& twin) { return twin.expired(); });
  for (const std::weak_ptr<const LoadedTable>& made : table->twins_) {
    if (auto twin = made.lock(); twin != nullptr && twin->source_.cache == cache) return twin;
  }
  std::shared_ptr<const LoadedTable> twin(new LoadedTable(*table, cache));
  table->twins_.push_back(twin);
  return twin;
}

// SQLite has no checksums, and a lost row of the catalog must not pass for a smaller table.
void LoadedTable::CheckTotals() const {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  for (const auto& partition : *partitions_) {
    rows += partition->frame.rows();
    bytes += partition->frame.file_bytes();
  }
  if (partitions_->size() != summary_.partitions || rows != summary_.rows ||
      bytes != summary_.stored_bytes) {
    Fail(ErrorKind::kCorruption,
         "{} is damaged: table \"{}\" should have {} partitions of {} rows and {} bytes, and it "
         "lists {} of {} rows and {} bytes",
         source_.catalog_path, DisplayName(summary_.name), summary_.partitions, summary_.rows,
         summary_.stored_bytes, partitions_->size(), rows, bytes);
  }
}

const ColumnZones* LoadedTable::ZonesOf(const TableColumn& column) const {
  const std::vector<TableColumn>& columns = definition_.columns;
  const auto found = std::ranges::lower_bound(columns, column.id, {}, &TableColumn::id);
  if (found == columns.end() || found->id != column.id || found->type != column.type)
    return nullptr;
  return zones_.columns[found - columns.begin()].get();
}

void LoadedTable::BuildZones(const LoadedTable* base, std::span<const size_t> base_positions) {
  const size_t count = partitions_->size();
  std::vector<ZoneBuilder> builders;
  std::vector<size_t> all_columns;
  std::vector<size_t> columns_not_in_base;
  for (const TableColumn& column : definition_.columns) {
    const size_t position = builders.size();
    builders.emplace_back(column, position, count, partitions_);
    all_columns.push_back(position);
    if (const ColumnZones* known = base != nullptr ? base->ZonesOf(column) : nullptr) {
      builders.back().CopyFromBase(*known, base_positions);
    } else {
      columns_not_in_base.push_back(position);
    }
    zones_.columns.push_back(builders.back().zones());
  }
  zones_.row_counts.reserve(count);
  for (size_t zone = 0; zone < count; ++zone) {
    const PartitionFrame& frame = (*partitions_)[zone]->frame;
    zones_.row_counts.push_back(frame.rows());
    const bool is_new = base_positions[zone] == PartitionList::kNotInBase;
    Blaming([&] { return DescribeRecord(source_.catalog_path, *source_.store, frame.id()); },
            [&] {
              for (const size_t column : is_new ? all_columns : columns_not_in_base) {
                builders[column].SetFromFrame(zone, frame);
              }
            });
  }
}

ColumnStatistics LoadedTable::Statistics(size_t partition, size_t column) const {
  return (*partitions_)[partition]->frame.StatisticsOf(definition_.columns[column], column);
}

ChunkRead LoadedTable::ReadChunk(size_t partition, size_t column) const {
  const PartitionRecord& record = *(*partitions_)[partition];
  const TableColumn& wanted = definition_.columns[column];
  const auto read = [&] { return ReadFromStore(record, wanted, column); };
  // By reference, so that a hit allocates nothing.
  return source_.cache->chunks().Get({record.frame.id(), wanted.id, wanted.type}, std::cref(read));
}

std::optional<ChunkIdentity> LoadedTable::IdentityOf(size_t partition, size_t column) const {
  const auto file = std::bit_cast<std::array<uint64_t, 2>>((*partitions_)[partition]->frame.id());
  const TableColumn& wanted = definition_.columns[column];
  const std::array<uint8_t, 4> type = {static_cast<uint8_t>(wanted.type.id), wanted.type.precision,
                                       wanted.type.scale};
  return {{file[0], file[1], uint64_t{wanted.id} << 32 | std::bit_cast<uint32_t>(type)}};
}

ChunkRead LoadedTable::ReadFromStore(const PartitionRecord& partition, const TableColumn& column,
                                     size_t position) const {
  const std::optional<FooterEntry> entry = partition.frame.EntryOf(column, position);
  if (!entry) return {MakeChunk(Column::Repeat(Value::Null(column.type), partition.frame.rows()))};
  ChunkRead read = ReadStored(partition, *entry, column);
  if (read.chunk->type() != column.type) {
    read.chunk = MakeChunk(Widen(read.chunk->DecodeAll(), column.type));
  }
  return read;
}

ChunkRead LoadedTable::ReadStored(const PartitionRecord& partition, FooterEntry entry,
                                  const TableColumn& column) const {
  if (StoresAlike(entry.type, column.type)) entry.type = column.type;
  if (IsRemote()) return ReadRemote(source_, partition.frame, entry, column.name);
  if (!partition.file_verified) {
    VerifyPartitionFile(*source_.store, partition.frame);
    partition.file_verified = true;
  }
  return {ReadPartitionChunk(*source_.store, partition.frame, entry, column.name),
          entry.stored_bytes};
}

Prefetched LoadedTable::Prefetch(size_t partition, std::span<const size_t> columns,
                                 Need need) const {
  return IsRemote() ? PrefetchColumns(partition, columns, /*with_lineage=*/false, need) : nullptr;
}

Prefetched LoadedTable::PrefetchRows(size_t partition, Need need) const {
  if (!IsRemote()) return nullptr;
  std::vector<size_t> columns(schema_.size());
  std::iota(columns.begin(), columns.end(), 0);
  return PrefetchColumns(partition, columns, /*with_lineage=*/true, need);
}

Prefetched LoadedTable::PrefetchColumns(size_t partition, std::span<const size_t> columns,
                                        bool with_lineage, Need need) const {
  const PartitionFrame& frame = (*partitions_)[partition]->frame;
  std::vector<ChunkLocation> chunks;
  const auto add = [&](const TableColumn& column, size_t position) {
    if (source_.cache->chunks().Peek({frame.id(), column.id, column.type}) != nullptr) return;
    if (const auto entry = frame.EntryOf(column, position)) chunks.emplace_back(frame.id(), *entry);
  };
  for (const size_t column : columns) add(definition_.columns[column], column);
  if (with_lineage) {
    add(RowIdColumn(), frame.entry_count());
    add(RowVersionColumn(), frame.entry_count());
  }
  using Owner = std::pair<std::shared_ptr<const Store>, std::shared_ptr<DataCache>>;
  return source_.cache->fetcher().Start(*source_.store, std::move(chunks), need,
                                        std::make_shared<Owner>(source_.store, source_.cache));
}

Column LoadedTable::ReadColumn(size_t partition, size_t column) const {
  const PartitionRecord& record = *(*partitions_)[partition];
  const TableColumn& wanted = definition_.columns[column];
  const std::optional<FooterEntry> entry = record.frame.EntryOf(wanted, column);
  if (!entry) return Column::Repeat(Value::Null(wanted.type), record.frame.rows());
  const auto cached = source_.cache->chunks().Peek({record.frame.id(), wanted.id, wanted.type});
  Column values =
      (cached != nullptr ? cached : ReadStored(record, *entry, wanted).chunk)->DecodeAll();
  if (values.type() != wanted.type) return Widen(values, wanted.type);
  return values;
}

uint64_t LoadedTable::ChunkBytes(size_t partition, size_t column) const {
  const std::optional<FooterEntry> entry =
      (*partitions_)[partition]->frame.EntryOf(definition_.columns[column], column);
  return entry ? entry->stored_bytes : 0;
}

PartitionInfo LoadedTable::Partition(size_t partition) const {
  const PartitionRecord& record = *(*partitions_)[partition];
  return {.id = record.file_id,
          .file = record.frame.id(),
          .rows = record.frame.rows(),
          .stored_bytes = record.frame.file_bytes(),
          .added_version = record.added_version,
          .stores_lineage = StoresLineage(record.frame),
          .first_row_id = record.first_row_id,
          .written_version = record.version,
          .newest_row_version = NewestRowVersion(record.frame, record.version)};
}

RowLineage LoadedTable::ReadLineage(size_t partition) const {
  const PartitionRecord& record = *(*partitions_)[partition];
  const Prefetched both =
      IsRemote() ? PrefetchColumns(partition, {}, /*with_lineage=*/true, Need::kNow) : nullptr;
  const size_t last = record.frame.entry_count();
  const auto resolve = [&](const TableColumn& column, int64_t first, int64_t step) {
    const std::optional<FooterEntry> entry = record.frame.EntryOf(column, last);
    const auto stored = entry ? ReadStored(record, *entry, column).chunk : nullptr;
    return ResolveLineage(stored.get(), record.frame.rows(), first, step);
  };
  return {resolve(RowIdColumn(), record.first_row_id, 1),
          resolve(RowVersionColumn(), record.version, 0)};
}

RecordedRanges LoadedTable::RangesUnder(uint64_t key_id, std::span<const Type> types) const {
  return GatherRanges(partitions_, key_id, types, source_);
}

std::optional<KeyRange> LoadedTable::RecordedRange(size_t partition) const {
  const PartitionFrame& frame = (*partitions_)[partition]->frame;
  return Blaming([&] { return DescribeRecord(source_.catalog_path, *source_.store, frame.id()); },
                 [&] { return frame.Range(); });
}

}  // namespace drumlin
