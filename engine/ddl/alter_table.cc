#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "engine/ddl/statements.h"
#include "engine/ddl/steps.h"
#include "engine/lookup.h"
#include "engine/recluster/recluster_statement.h"
#include "engine/table_keys.h"
#include "storage/partition/widening.h"

namespace drumlin {
namespace {

// Turns one ALTER TABLE into the changes of one commit. Storage checks them against the rows.
class Alteration {
 public:
  Alteration(StatementRun& run, TableSummary table, size_t position)
      : run_(run),
        table_(std::move(table)),
        definition_{run.view().ColumnsOf(table_.id), table_.options, table_.clustering},
        position_(position) {}

  void Add(const syntax::AddColumns& add) {
    for (const syntax::ColumnDefinition& column : add.columns) {
      Push(alter::AddColumn{column.name.text, column.type.value_or(Type::Null()), column.not_null,
                            add.if_not_exists},
           column.name.position);
    }
  }

  void Add(const syntax::DropColumns& drop) {
    for (const syntax::Name& column : drop.columns) {
      Push(alter::DropColumn{column.text, drop.if_exists}, column.position);
    }
  }

  void Add(const syntax::RenameColumn& rename) {
    Push(alter::RenameColumn{rename.column.text, rename.new_name.text}, rename.column.position);
    const std::optional<size_t> column = KeyColumn(rename.column);
    if (!column) return;
    Schema renamed = definition_.ToSchema();
    renamed[*column].name = rename.new_name.text;
    SetKey(KeyAfterRenaming(definition_, renamed));
  }

  void Add(const syntax::AlterColumns& alter) {
    bool widens_key = false;
    for (const auto& [column, type, not_null] : alter.columns) {
      if (type) Push(alter::WidenColumn{column.text, *type}, column.position);
      if (not_null) Push(alter::SetNotNull{column.text, *not_null}, column.position);
      const std::optional<size_t> place = KeyColumn(column);
      if (!place || !type) continue;
      Type& present = definition_.columns[*place].type;
      if (present == *type || !CanWiden(present, *type)) continue;
      present = *type;
      widens_key = true;
    }
    if (!widens_key) return;
    PointErrorsAt(position_, [this] {
      SetKey(KeyAfterWidening(run_, *run_.RequireTable(table_.name), definition_));
    });
  }

  void Add(const syntax::ClusterBy& cluster) {
    const ClusteringKey key = BindKey(cluster.key, definition_.ToSchema());
    table_.clustering.suspended = false;
    PointErrorsAt(cluster.key.position,
                  [&] { SetKey(KeyForRows(run_, *run_.RequireTable(table_.name), key)); });
  }

  void Add(const syntax::DropClusteringKey& /*drop*/) { Push(alter::SetClustering{}, position_); }

  void Add(const syntax::SuspendRecluster& suspend) {
    if (table_.clustering.key == nullptr) {
      FailAt(position_, ErrorKind::kBinding,
             "table \"{}\" has no clustering key; ALTER TABLE ... CLUSTER BY gives it one",
             DisplayName(table_.name));
    }
    Push(alter::SetClustering{{table_.clustering.key, suspend.suspended}}, position_);
  }

  static void Add(const syntax::Recluster& /*recluster*/) {
    Invariant(false, "RECLUSTER, which takes no lock, is run elsewhere");
  }

  void Add(const syntax::RenameTable& rename) {
    const QualifiedName name = run_.Qualify(rename.new_name);
    RequireWritableNamespace(run_, SchemaOf(name), rename.new_name.position);
    Push(alter::Rename{name}, rename.new_name.position);
  }

  void Add(const syntax::SwapTable& swap) {
    const QualifiedName name = run_.Qualify(swap.other);
    const std::optional<TableSummary> other = LockIfPresent(run_, name);
    if (!other) FailMissing(run_, ObjectKind::kTable, name, swap.other.position);
    Push(alter::Swap{other->id}, swap.other.position);
  }

  void Add(const syntax::SetProperties& set) {
    SetProperties(set.properties, table_.options);
    Push(alter::SetOptions{table_.options}, position_);
  }

  void Add(const syntax::UnsetProperties& unset) {
    for (const syntax::TableProperty property : unset.properties) Reset(property);
    Push(alter::SetOptions{table_.options}, position_);
  }

  void Commit() && {
    PointErrorsAt(position_, [this] { run_.Apply(std::move(changes_)); });
  }

 private:
  // A refusal points at the first action.
  void Push(alter::Action action, size_t position) {
    if (changes_.empty()) position_ = position;
    changes_.emplace_back(AlterChange{table_.id, std::move(action)});
  }

  void SetKey(StoredKeyPtr key) {
    Push(alter::SetClustering{{std::move(key), table_.clustering.suspended}}, position_);
  }

  // The position of the column, if the clustering key reads it.
  std::optional<size_t> KeyColumn(const syntax::Name& name) const {
    const StoredKey* key = table_.clustering.key.get();
    for (size_t i = 0; key != nullptr && i < definition_.columns.size(); ++i) {
      const TableColumn& column = definition_.columns[i];
      if (SameName(column.name, name.text) && std::ranges::count(key->column_ids, column.id) > 0) {
        return i;
      }
    }
    return std::nullopt;
  }

  void Reset(syntax::TableProperty property) {
    const TableOptions defaults;
    TableOptions& options = table_.options;
    switch (property) {
      case syntax::TableProperty::kPartitionRows:
        options.partition_rows = defaults.partition_rows;
        break;
      case syntax::TableProperty::kCompression:
        options.compression = defaults.compression;
        break;
      case syntax::TableProperty::kRetentionDays:
        options.retention_days = defaults.retention_days;
        break;
      case syntax::TableProperty::kMaxExtensionDays:
        options.max_extension_days = defaults.max_extension_days;
        break;
    }
  }

  StatementRun& run_;
  TableSummary table_;
  TableDefinition definition_;
  size_t position_;
  std::vector<TableChange> changes_;
};

// In the order of their ids, so that two swaps of one pair cannot deadlock.
void LockPair(StatementRun& run, const QualifiedName& a, const QualifiedName& b) {
  const std::optional<TableSummary> first = run.view().FindSummary(a);
  const std::optional<TableSummary> second = run.view().FindSummary(b);
  if (!first || !second) return;
  run.Lock(first->id < second->id ? *first : *second);
  run.Lock(first->id < second->id ? *second : *first);
}

}  // namespace

Outcome Handle(const syntax::AlterTable& alter, StatementRun& run) {
  if (const auto* recluster = std::get_if<syntax::Recluster>(&alter.action)) {
    return ReclusterStatement(run, alter.table, alter.if_exists, recluster->budget_bytes);
  }
  run.BeginDdl();
  const QualifiedName name = run.Qualify(alter.table);
  if (const auto* swap = std::get_if<syntax::SwapTable>(&alter.action)) {
    LockPair(run, name, run.Qualify(swap->other));
  }
  std::optional<TableSummary> table = LockIfPresent(run, name);
  if (!table) {
    if (alter.if_exists && !run.view().KindOf(name)) return Outcome::Status();
    FailMissing(run, ObjectKind::kTable, name, alter.table.position);
  }
  Alteration alteration(run, std::move(*table), alter.table.position);
  std::visit([&alteration](const auto& action) { alteration.Add(action); }, alter.action);
  std::move(alteration).Commit();
  return Outcome::Status();
}

}  // namespace drumlin
