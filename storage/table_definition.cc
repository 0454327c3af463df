#include "storage/table_definition.h"

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "kernels/chunk_encoder.h"
#include "storage/partition/frame.h"

namespace drumlin {

std::string DisplayName(const QualifiedName& name) {
  const QualifiedName defaults;
  if (SameName(name.database, defaults.database) && SameName(name.schema, defaults.schema)) {
    return name.table;
  }
  return name.database + '.' + name.schema + '.' + name.table;
}

void TableOptions::Validate() const {
  if (const uint64_t rows = partition_rows.value_or(1); rows < 1 || rows > kMaxChunkRows) {
    Fail(ErrorKind::kUsage, "PARTITION_ROWS must be from 1 to {}, not {}", kMaxChunkRows, rows);
  }
  const bool is_permanent = kind == TableKind::kPermanent;
  const int64_t most_days = is_permanent ? kMaxRetentionDays : kMaxTransientRetentionDays;
  if (retention_days < 0 || retention_days > most_days) {
    Fail(ErrorKind::kUsage, "DATA_RETENTION_TIME_IN_DAYS must be from 0 to {}{}, not {}", most_days,
         is_permanent ? "" : " for a transient or temporary table", retention_days);
  }
  if (max_extension_days < 0 || max_extension_days > kMaxRetentionDays) {
    Fail(ErrorKind::kUsage, "MAX_DATA_EXTENSION_TIME_IN_DAYS must be from 0 to {}, not {}",
         kMaxRetentionDays, max_extension_days);
  }
}

TableDefinition TableDefinition::Of(const Schema& schema, TableOptions options) {
  TableDefinition definition{.options = options};
  uint32_t id = 0;
  for (const Field& field : schema) definition.columns.push_back({++id, field.name, field.type});
  return definition;
}

Schema TableDefinition::ToSchema() const {
  Schema schema;
  schema.reserve(columns.size());
  for (const TableColumn& column : columns) schema.push_back({column.name, column.type});
  return schema;
}

void TableDefinition::Validate() const {
  if (columns.empty()) Fail(ErrorKind::kBinding, "a table needs at least one column");
  CheckTableColumns("the table", columns.size());
  std::unordered_set<std::string> names;
  uint32_t last_id = 0;
  for (const TableColumn& column : columns) {
    CheckName("a column's name", column.name);
    if (!names.insert(FoldName(column.name)).second) {
      Fail(ErrorKind::kBinding, "two columns are named \"{}\"", column.name);
    }
    if (column.type.id == TypeId::kNull) {
      Fail(ErrorKind::kBinding, "column \"{}\" has no type: give it one with CAST", column.name);
    }
    Invariant(IsStorable(column.type), "a column's type is well formed");
    Invariant(column.id > last_id && column.id < kFirstReservedColumnId, "column ids ascend");
    last_id = column.id;
  }
  options.Validate();
  if (clustering.key == nullptr) return;
  Invariant(clustering.key->id != 0, "a clustering key has an id");
  for (const uint32_t id : clustering.key->column_ids) {
    if (std::ranges::count(columns, id, &TableColumn::id) > 0) continue;
    Fail(ErrorKind::kBinding, "the clustering key ({}) reads a column that the table does not have",
         clustering.key->text);
  }
}

}  // namespace drumlin
