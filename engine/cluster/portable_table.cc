#include "engine/cluster/portable_table.h"

#include "engine/cluster/row_codec.h"
#include "storage/partition/stored_value.h"
#include "storage/snapshot/loaded_table.h"

namespace drumlin {
namespace {

void PutKey(const StoredKey& key, Buffer& out) {
  PutFixed(key.id, out);
  PutText(key.text, out);
  PutVarint(key.column_ids.size(), out);
  for (const uint32_t id : key.column_ids) PutFixed(id, out);
  PutVarint(key.boundaries.size(), out);
  for (const RankBoundaries& boundaries : key.boundaries) PutValues(boundaries, out);
}

std::shared_ptr<const StoredKey> ReadKey(WireReader& in) {
  StoredKey key{.id = in.Fixed<uint64_t>(), .text = ReadText(in)};
  key.column_ids.resize(ReadCount(in));
  for (uint32_t& id : key.column_ids) id = in.Fixed<uint32_t>();
  key.boundaries.resize(ReadCount(in));
  for (RankBoundaries& boundaries : key.boundaries) boundaries = ReadValues(in);
  return std::make_shared<const StoredKey>(std::move(key));
}

void PutRecord(const PartitionRecord& record, Buffer& out) {
  PutFixed(record.file_id, out);
  PutFixed(record.added_version, out);
  PutFixed(record.version, out);
  PutFixed(record.first_row_id, out);
  PutFrame(record.frame, out);
}

std::shared_ptr<const PartitionRecord> ReadRecord(WireReader& in) {
  // It holds an atomic, so it is made in its place.
  return std::shared_ptr<const PartitionRecord>(
      new PartitionRecord{in.Fixed<int64_t>(), in.Fixed<int64_t>(), in.Fixed<int64_t>(),
                          in.Fixed<int64_t>(), ReadFrame(in)});
}

}  // namespace

bool IsPortable(const TableSnapshot& table) {
  return dynamic_cast<const LoadedTable*>(&table) != nullptr;
}

void PutFrame(const PartitionFrame& frame, Buffer& out) {
  PutFixed(frame.id(), out);
  PutText(AsText(frame.bytes()), out);
  PutText(frame.key() ? AsText(frame.key()->bytes()) : "", out);
}

PartitionFrame ReadFrame(WireReader& in) {
  return {in.Fixed<FileId>(), Buffer::CopyOf(in.Counted()), SecretKey::FromBytes(in.Counted())};
}

void PutDefinition(const TableDefinition& definition, Buffer& out) {
  PutVarint(definition.columns.size(), out);
  for (const TableColumn& column : definition.columns) {
    PutFixed(column.id, out);
    PutText(column.name, out);
    PutType(column.type, out);
    PutFlag(column.not_null, out);
    PutFlag(column.added_later, out);
  }
  const TableOptions& options = definition.options;
  PutVarint(options.partition_rows.value_or(0), out);
  PutFixed(options.compression, out);
  PutFixed(options.kind, out);
  PutFixed(options.retention_days, out);
  PutFixed(options.max_extension_days, out);
  PutFlag(definition.clustering.suspended, out);
  PutFlag(definition.clustering.key != nullptr, out);
  if (definition.clustering.key != nullptr) PutKey(*definition.clustering.key, out);
}

TableDefinition ReadDefinition(WireReader& in) {
  TableDefinition definition{.columns = std::vector<TableColumn>(ReadCount(in))};
  for (TableColumn& column : definition.columns) {
    column = {in.Fixed<uint32_t>(), ReadText(in), ReadValidType(in), ReadFlag(in), ReadFlag(in)};
  }
  TableOptions& options = definition.options;
  if (const uint64_t rows = in.Varint(); rows > 0) options.partition_rows = rows;
  options.compression = ReadEnum(in, Compression::kZstd);
  options.kind = ReadEnum(in, TableKind::kTemporary);
  options.retention_days = in.Fixed<int64_t>();
  options.max_extension_days = in.Fixed<int64_t>();
  definition.clustering.suspended = ReadFlag(in);
  if (ReadFlag(in)) definition.clustering.key = ReadKey(in);
  try {
    definition.Validate();
  } catch (const Error& error) {
    FailMalformedTask(error.what());
  }
  return definition;
}

void PutTable(const TableSnapshot& table, std::span<const size_t> partitions, Buffer& out) {
  const auto& loaded = dynamic_cast<const LoadedTable&>(table);
  const TableSummary& summary = loaded.summary();
  PutFixed(summary.id, out);
  PutText(summary.name.table, out);
  PutText(summary.name.schema, out);
  PutText(summary.name.database, out);
  PutDefinition(loaded.definition(), out);
  PutVarint(partitions.size(), out);
  for (const size_t partition : partitions) PutRecord(*loaded.partitions()[partition], out);
}

std::shared_ptr<const StoredTable> ReadTable(WireReader& in, const TaskContext& task) {
  TableSummary summary{.id = in.Fixed<int64_t>(),
                       .name = {ReadText(in), ReadText(in), ReadText(in)}};
  TableDefinition definition = ReadDefinition(in);
  summary.options = definition.options;
  summary.clustering = definition.clustering;
  summary.partitions = ReadCount(in);
  PartitionList partitions;
  for (uint64_t left = summary.partitions; left > 0; --left) {
    partitions.Add(ReadRecord(in));
    summary.rows += partitions.records.back()->frame.rows();
    summary.stored_bytes += partitions.records.back()->frame.file_bytes();
  }
  return std::make_shared<const LoadedTable>(
      ChunkSource{task.store, task.cache, "the client's catalog", nullptr}, std::move(summary),
      std::move(definition.columns), std::move(partitions), nullptr);
}

}  // namespace drumlin
