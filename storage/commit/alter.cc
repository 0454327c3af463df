// ALTER TABLE, which changes only the catalog.
#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "storage/catalog/clustering_keys.h"
#include "storage/catalog/timeline.h"
#include "storage/commit/version_writer.h"
#include "storage/partition/widening.h"

namespace drumlin {
namespace {

// Each action returns whether it changed anything.
class TableAlterer {
 public:
  TableAlterer(VersionWriter& writer, const TableSummary& table)
      : writer_(writer), sql_(writer.sql), table_(table), columns_(ReadColumns(sql_, table.id)) {}

  bool operator()(const alter::AddColumn& add) const;
  bool operator()(const alter::DropColumn& drop) const;
  bool operator()(const alter::RenameColumn& rename) const;
  bool operator()(const alter::SetNotNull& set) const;
  bool operator()(const alter::WidenColumn& widen) const;
  bool operator()(const alter::SetOptions& set) const;
  bool operator()(const alter::SetClustering& set) const;
  bool operator()(const alter::Rename& rename) const;
  bool operator()(const alter::Swap& swap) const;

 private:
  const TableColumn* Find(std::string_view name) const;
  const TableColumn& Require(std::string_view name) const;
  [[noreturn]] void FailRepeated(std::string_view name) const;
  // Stores `column` in place of the one with its id, unless they are equal.
  bool Update(const TableColumn& column) const;
  void Move(int64_t table_id, const NameSlot& slot) const;

  VersionWriter& writer_;
  SqliteConnection& sql_;
  const TableSummary& table_;
  const std::vector<TableColumn> columns_;
};

const TableColumn* TableAlterer::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns_, [&](const TableColumn& column) { return SameName(column.name, name); });
  return found != columns_.end() ? &*found : nullptr;
}

const TableColumn& TableAlterer::Require(std::string_view name) const {
  if (const TableColumn* column = Find(name)) return *column;
  std::vector<std::string> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &TableColumn::name);
  Fail(ErrorKind::kBinding, "table \"{}\" has no column \"{}\"{}", DisplayName(table_.name), name,
       SuggestName(name, names));
}

void TableAlterer::FailRepeated(std::string_view name) const {
  Fail(ErrorKind::kBinding, "column \"{}\" already exists in table \"{}\"", name,
       DisplayName(table_.name));
}

bool TableAlterer::Update(const TableColumn& column) const {
  if (std::ranges::count(columns_, column) > 0) return false;
  StoreColumn(writer_, table_.id, column);
  return true;
}

bool TableAlterer::operator()(const alter::AddColumn& add) const {
  if (Find(add.name) != nullptr) {
    if (add.if_not_exists) return false;
    FailRepeated(add.name);
  }
  CheckTableColumns("with that column, the table", columns_.size() + 1);
  if (add.not_null && table_.rows > 0) {
    Fail(ErrorKind::kData,
         "cannot add column \"{}\" as NOT NULL: it would be NULL in the rows of table \"{}\"",
         add.name, DisplayName(table_.name));
  }
  const int64_t last_id =
      *sql_.Integer("SELECT max(column_id) FROM columns WHERE table_id = ?", table_.id);
  const TableColumn column = {.id = static_cast<uint32_t>(last_id + 1),
                              .name = add.name,
                              .type = add.type,
                              .not_null = add.not_null,
                              .added_later = true};
  TableDefinition{{column}}.Validate();
  return Update(column);
}

bool TableAlterer::operator()(const alter::DropColumn& drop) const {
  if (drop.if_exists && Find(drop.name) == nullptr) return false;
  const TableColumn& column = Require(drop.name);
  if (columns_.size() == 1) {
    Fail(ErrorKind::kBinding, "cannot drop \"{}\", the only column of table \"{}\"", column.name,
         DisplayName(table_.name));
  }
  const StoredKey* key = table_.clustering.key.get();
  if (key != nullptr && std::ranges::count(key->column_ids, column.id) > 0) {
    Fail(
        ErrorKind::kBinding,
        "cannot drop \"{}\", which the clustering key ({}) of table \"{}\" reads; first change the "
        "key, or DROP CLUSTERING KEY",
        column.name, key->text, DisplayName(table_.name));
  }
  sql_.Run("UPDATE columns SET dropped_version = ? WHERE table_id = ? AND column_id = ?",
           writer_.version, table_.id, column.id);
  return true;
}

bool TableAlterer::operator()(const alter::RenameColumn& rename) const {
  TableColumn column = Require(rename.name);
  const TableColumn* holder = Find(rename.new_name);
  if (holder != nullptr && holder->id != column.id) FailRepeated(rename.new_name);
  column.name = rename.new_name;
  return Update(column);
}

bool TableAlterer::operator()(const alter::SetNotNull& set) const {
  TableColumn column = Require(set.name);
  if (set.not_null && !column.not_null && HasNulls(writer_, table_.id, column)) {
    Fail(ErrorKind::kData, "cannot make column \"{}\" of table \"{}\" NOT NULL: it holds NULLs",
         column.name, DisplayName(table_.name));
  }
  column.not_null = set.not_null;
  return Update(column);
}

bool TableAlterer::operator()(const alter::WidenColumn& widen) const {
  TableColumn column = Require(widen.name);
  if (!CanWiden(column.type, widen.type)) {
    Fail(ErrorKind::kBinding,
         "cannot change column \"{}\" from {} to {}: a column can only be widened, to a type that "
         "holds all its values exactly",
         column.name, ToString(column.type), ToString(widen.type));
  }
  column.type = widen.type;
  return Update(column);
}

bool TableAlterer::operator()(const alter::SetOptions& set) const {
  const TableOptions& old = table_.options;
  const TableOptions& options = set.options;
  if (options == old) return false;
  if (options.kind != old.kind) {
    Fail(ErrorKind::kUsage, "the kind of table \"{}\" cannot change", DisplayName(table_.name));
  }
  options.Validate();
  // What has lapsed under the old settings stays lapsed.
  const int64_t stream_days = std::max(old.retention_days, old.max_extension_days);
  sql_.Run("UPDATE streams SET expired = 1 WHERE table_id = ? AND renewed_micros < ?", table_.id,
           writer_.now_micros - stream_days * kMicrosPerDay);
  sql_.Run(R"(UPDATE tables SET expired_micros = ?2, partition_rows = ?3, compression = ?4,
                retention_days = ?5, max_extension_days = ?6
              WHERE table_id = ?1)",
           table_.id, RetainedFromMicros(sql_, table_.id, writer_.now_micros),
           options.partition_rows, static_cast<int>(options.compression), options.retention_days,
           options.max_extension_days);
  if (options.retention_days != old.retention_days) {
    sql_.Run("INSERT OR IGNORE INTO retention_changes VALUES (?, ?, ?)", table_.id, writer_.version,
             old.retention_days);
  }
  return true;
}

bool TableAlterer::operator()(const alter::SetClustering& set) const {
  if (IsSameClustering(set.clustering, table_.clustering)) return false;
  TableDefinition{columns_, table_.options, set.clustering}.Validate();
  WriteClustering(sql_, table_.id, set.clustering);
  return true;
}

void TableAlterer::Move(int64_t table_id, const NameSlot& slot) const {
  sql_.Run(R"(UPDATE tables SET schema_id = ?, name = ?, folded_name = ?, dropped_version = NULL
              WHERE table_id = ?)",
           slot.schema_id, slot.name, FoldName(slot.name), table_id);
  writer_.RecordName(ObjectKind::kTable, table_id, slot.schema_id, slot.name);
}

bool TableAlterer::operator()(const alter::Rename& rename) const {
  if (rename.new_name.table.empty()) Fail(ErrorKind::kBinding, "a table's name cannot be empty");
  const NameSlot slot = writer_.SlotFor(table_, rename.new_name);
  writer_.RequireFreeName(rename.new_name, slot, table_.id);
  Move(table_.id, slot);
  return true;
}

bool TableAlterer::operator()(const alter::Swap& swap) const {
  const TableSummary other = writer_.RequireLiveTable(swap.other_table_id);
  if (other.id == table_.id) {
    Fail(ErrorKind::kBinding, "cannot swap table \"{}\" with itself", DisplayName(table_.name));
  }
  if ((other.options.kind == TableKind::kTemporary) !=
      (table_.options.kind == TableKind::kTemporary)) {
    Fail(ErrorKind::kBinding, "cannot swap \"{}\" with \"{}\": only one of them is temporary",
         DisplayName(table_.name), DisplayName(other.name));
  }
  // Out of the way for a moment, since no two live tables can share a name.
  writer_.MarkDropped(ObjectKind::kTable, table_.id);
  Move(other.id, writer_.SlotFor(other, table_.name));
  Move(table_.id, writer_.SlotFor(table_, other.name));
  writer_.RecordTotals(other);
  return true;
}

}  // namespace

void StoreColumn(const VersionWriter& writer, int64_t table_id, const TableColumn& column) {
  writer.sql.Run(
      R"(INSERT OR REPLACE INTO columns (table_id, column_id, name, type_id, precision, scale,
                                         not_null, added_later, changed_version)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?))",
      table_id, column.id, column.name, static_cast<int>(column.type.id), column.type.precision,
      column.type.scale, column.not_null, column.added_later, writer.version);
}

void Apply(const AlterChange& alter, VersionWriter& writer) {
  const TableSummary table = writer.RequireLiveTable(alter.table_id);
  if (std::visit(TableAlterer(writer, table), alter.action)) writer.RecordTotals(table);
}

}  // namespace drumlin
