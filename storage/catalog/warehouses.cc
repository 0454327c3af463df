#include "storage/catalog/warehouses.h"

#include <algorithm>

#include "core/names.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/sealed_values.h"

namespace drumlin {
namespace {

using Definitions = std::vector<WarehouseDefinition>;

bool HasId(const Definitions& all, int64_t id) {
  return std::ranges::find(all, id, &WarehouseDefinition::id) != all.end();
}

Definitions ReadRows(SqliteConnection& sql) {
  Definitions all;
  SqliteRows rows = sql.Query(
      R"(SELECT warehouse_id, name, created_micros, size, threads, memory_limit_bytes,
           disk_cache_bytes, auto_suspend_seconds, auto_resume, initially_suspended, comment
         FROM warehouses)");
  const auto given = [&rows](int column) {
    return rows.IsNull(column) ? std::nullopt : std::optional(rows.Count(column));
  };
  while (rows.Next()) {
    all.push_back({.id = rows.Integer(0),
                   .name = rows.Text(1),
                   .created_micros = rows.Integer(2),
                   .resources = {given(3), given(4), given(5), given(6)},
                   .auto_suspend_seconds = rows.Count(7),
                   .auto_resume = rows.Integer(8) != 0,
                   .initially_suspended = rows.Integer(9) != 0,
                   .comment = UnsealText(sql, "warehouses.comment", rows.Text(10))});
  }
  if (!HasId(all, WarehouseDefinition::kDefaultId)) all.emplace_back();
  std::ranges::sort(all, {}, [](const WarehouseDefinition& one) { return FoldName(one.name); });
  return all;
}

void WriteRow(SqliteConnection& sql, const WarehouseDefinition& warehouse) {
  const WarehouseResources& resources = warehouse.resources;
  sql.Run(R"(INSERT OR REPLACE INTO warehouses (warehouse_id, name, folded_name, created_micros,
               size, threads, memory_limit_bytes, disk_cache_bytes, auto_suspend_seconds,
               auto_resume, initially_suspended, comment)
             VALUES (NULLIF(?, ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))",
          warehouse.id, WarehouseDefinition::kNewId, warehouse.name, FoldName(warehouse.name),
          warehouse.created_micros, resources.size, resources.threads, resources.memory_limit_bytes,
          resources.disk_cache_bytes, warehouse.auto_suspend_seconds, warehouse.auto_resume,
          warehouse.initially_suspended, SealText(sql, "warehouses.comment", warehouse.comment));
}

}  // namespace

Definitions ReadWarehouses(CatalogFile& catalog) {
  const std::optional<CatalogFile::Transaction> transaction = catalog.BeginRead();
  return transaction ? ReadRows(transaction->sql()) : Definitions(1);
}

void EditWarehouses(CatalogFile& catalog, const std::function<void(Definitions&)>& edit) {
  Definitions before = ReadWarehouses(catalog);
  Definitions after = before;
  edit(after);
  if (after == before) return;

  CatalogFile::Transaction transaction = catalog.BeginWrite();
  after = before = ReadRows(transaction.sql());
  edit(after);
  for (const WarehouseDefinition& old : before) {
    if (HasId(after, old.id)) continue;
    transaction.sql().Run("DELETE FROM warehouses WHERE warehouse_id = ?", old.id);
  }
  for (const WarehouseDefinition& warehouse : after) {
    if (std::ranges::find(before, warehouse) != before.end()) continue;
    WriteRow(transaction.sql(), warehouse);
  }
  transaction.Commit();
}

}  // namespace drumlin
