#include "engine/changes/change_table.h"

#include <deque>
#include <mutex>

#include "functions/builder.h"
#include "kernels/chunk_encoder.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

// Every morsel asks for its partition's chunks again. Threads work on neighbouring morsels, so this
// many of the latest chunks serve nearly all of those requests.
constexpr size_t kKeptChunks = 96;

// In the order of their columns, which follow the table's.
enum class Metadata : uint8_t { kAction, kIsUpdate, kRowId };

const Schema& MetadataSchema() {
  static const Schema schema = {{"METADATA$ACTION", Type::Varchar()},
                                {"METADATA$ISUPDATE", Type::Boolean()},
                                {"METADATA$ROW_ID", Type::BigInt()}};
  return schema;
}

Value NameOf(ChangeAction action) {
  return Value::Varchar(action == ChangeAction::kInsert ? "INSERT" : "DELETE");
}

uint64_t RowsOf(const ChangedPartition& changed) {
  return changed.table->zones().row_counts[changed.partition];
}

ColumnStatistics Summarize(const ChangedPartition& changed, Metadata metadata) {
  const uint64_t rows = changed.changed.count();
  const uint64_t updates = changed.updated.count();
  const auto bounded = [&](Value min, Value max, uint64_t most_distinct) {
    const uint64_t distinct = min == max ? 1 : most_distinct;
    return ColumnStatistics{.min = std::move(min),
                            .max = std::move(max),
                            .null_count = RowsOf(changed) - rows,
                            .distinct_estimate = distinct};
  };
  if (metadata == Metadata::kAction) {
    return bounded(NameOf(changed.action), NameOf(changed.action), 1);
  }
  if (metadata == Metadata::kIsUpdate) {
    return bounded(Value::Boolean(updates == rows), Value::Boolean(updates > 0), 2);
  }
  // Only bounds, as the ids themselves may have to be read.
  const PartitionInfo info = changed.table->Partition(changed.partition);
  ColumnStatistics ids =
      bounded(Value::BigInt(info.stores_lineage ? 0 : info.first_row_id),
              Value::BigInt(info.first_row_id + static_cast<int64_t>(info.rows) - 1), rows);
  ids.min_is_cut = ids.max_is_cut = true;
  return ids;
}

Column MakeMetadata(const ChangedPartition& changed, Metadata metadata) {
  const auto rows = static_cast<uint32_t>(RowsOf(changed));
  Column column = metadata == Metadata::kRowId
                      ? changed.table->ReadLineage(changed.partition).row_ids
                      : Column::Repeat(Summarize(changed, metadata).min, rows);
  for (uint32_t row = 0; row < rows; ++row) {
    if (!changed.changed.Contains(row)) {
      column.SetNull(row);
    } else if (metadata == Metadata::kIsUpdate) {
      column.Set<int64_t>(row, changed.updated.Contains(row) ? 1 : 0);
    }
  }
  return column;
}

class ChangeTable final : public TableSnapshot {
 public:
  ChangeTable(const StoredTable& table, std::unique_ptr<const ChangedPartitions> partitions)
      : name_(table.name()),
        schema_(table.schema()),
        table_columns_(schema_.size()),
        partitions_(std::move(partitions)) {
    schema_.insert(schema_.end(), MetadataSchema().begin(), MetadataSchema().end());
    for (const ChangedPartition& changed : partitions_->list()) {
      zones_.row_counts.push_back(RowsOf(changed));
    }
    for (size_t column = 0; column < schema_.size(); ++column) {
      zones_.columns.push_back(ZonesOf(column));
    }
  }

  const std::string& name() const override { return name_; }
  const Schema& schema() const override { return schema_; }
  const ZoneMap& zones() const override { return zones_; }

  ColumnStatistics Statistics(size_t partition, size_t column) const override {
    const ChangedPartition& changed = partitions_->list()[partition];
    if (column < table_columns_) return changed.table->Statistics(changed.partition, column);
    return Summarize(changed, MetadataAt(column));
  }

  ChunkRead ReadChunk(size_t partition, size_t column) const override {
    const ChangedPartition& changed = partitions_->list()[partition];
    if (column < table_columns_) return changed.table->ReadChunk(changed.partition, column);
    const std::shared_ptr<KeptChunk> kept = Keep(partition, column);
    const std::scoped_lock lock(kept->mutex);
    if (kept->chunk == nullptr) {
      const Column values = MakeMetadata(changed, MetadataAt(column));
      kept->chunk = std::make_shared<const Chunk>(values.type(), EncodeChunk(values).bytes);
    }
    return {.chunk = kept->chunk};
  }

  bool IsRemote() const override {
    return !partitions_->list().empty() && partitions_->list()[0].table->IsRemote();
  }

  Prefetched Prefetch(size_t partition, std::span<const size_t> columns, Need need) const override {
    const ChangedPartition& changed = partitions_->list()[partition];
    std::vector<size_t> stored(columns.begin(), columns.end());
    std::erase_if(stored, [this](size_t column) { return column >= table_columns_; });
    return changed.table->Prefetch(changed.partition, stored, need);
  }

 private:
  struct KeptChunk {
    std::pair<size_t, size_t> place;
    std::mutex mutex;
    std::shared_ptr<const Chunk> chunk;
  };

  Metadata MetadataAt(size_t column) const {
    return static_cast<Metadata>(column - table_columns_);
  }

  std::shared_ptr<const ColumnZones> ZonesOf(size_t column) const {
    const Type type = schema_[column].type;
    auto zones = std::make_shared<ColumnZones>(ColumnZones{Column(type), Column(type), {}});
    for (const ChangedPartition& changed : partitions_->list()) {
      if (column >= table_columns_) {
        const ColumnStatistics statistics = Summarize(changed, MetadataAt(column));
        zones->min.AppendValue(statistics.min);
        zones->max.AppendValue(statistics.max);
        zones->null_counts.push_back(statistics.null_count);
        continue;
      }
      const ColumnZones* source = changed.table->zones().columns[column].get();
      if (source == nullptr) return nullptr;
      zones->min.AppendRange(source->min, changed.partition, 1);
      zones->max.AppendRange(source->max, changed.partition, 1);
      zones->null_counts.push_back(source->null_counts[changed.partition]);
    }
    return zones;
  }

  std::shared_ptr<KeptChunk> Keep(size_t partition, size_t column) const {
    const std::pair place(partition, column);
    const std::scoped_lock lock(mutex_);
    for (const std::shared_ptr<KeptChunk>& kept : kept_) {
      if (kept->place == place) return kept;
    }
    if (kept_.size() == kKeptChunks) kept_.pop_back();
    kept_.push_front(std::make_shared<KeptChunk>());
    kept_.front()->place = place;
    return kept_.front();
  }

  const std::string name_;
  Schema schema_;
  const size_t table_columns_;
  const std::unique_ptr<const ChangedPartitions> partitions_;
  ZoneMap zones_;

  mutable std::mutex mutex_;
  mutable std::deque<std::shared_ptr<KeptChunk>> kept_;  // Newest first.
};

}  // namespace

PlanPtr PlanChanges(const StoredTable& table, std::unique_ptr<const ChangedPartitions> partitions) {
  const PlanPtr scan = MakeScan(std::make_shared<ChangeTable>(table, std::move(partitions)));
  std::vector<ExpressionPtr> columns = AllColumnsOf(scan->schema);
  const ExpressionPtr is_changed = MakeNot(MakeIsNull(columns[table.schema().size()]));
  // Text, as in Snowflake, so that a script's VARCHAR column of row ids compares with it.
  columns.back() = MakeCast(columns.back(), Type::Varchar(), CastMode::kExplicit);
  return MakeProjection(MakeRowSelection(FilterPlan{is_changed}, scan), std::move(columns),
                        NamesOf(scan->schema));
}

}  // namespace drumlin
