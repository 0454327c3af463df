// Exporting, checking, reclustering, maintaining, recovering and repairing. Their results' fields
// are named as in the command line's JSON.
#include <nanobind/stl/optional.h>

#include "python/native/bindings.h"
#include "python/native/fields.h"
#include "python/native/replication.h"

namespace drumlin::python {
namespace {

nb::tuple Export(PyConnection& self, nb::handle table, nb::handle file, bool spreadsheet_safe) {
  const std::string_view name = Utf8(table, "the table's name");
  const std::string path(Utf8(file, "the path"));
  const ExportReport report = self.Call(
      [&](Connection& c) { return c.Export(name, path, {.spreadsheet_safe = spreadsheet_safe}); });
  return nb::make_tuple(report.rows, report.file_bytes);
}

nb::dict FindingFields(const CheckReport::Finding& finding) {
  return Dict({{"table", TextOrNone(finding.table)},
               {"file", Text(finding.file)},
               {"message", Text(finding.message)}});
}

nb::dict DamagedTableFields(const CheckReport::DamagedTable& table) {
  const auto count = [&](uint64_t value) {
    return table.last_whole_version ? nb::cast(value) : nb::none();
  };
  return Dict({{"table", Text(table.table)},
               {"dropped", nb::cast(table.is_dropped)},
               {"version", nb::cast(table.version)},
               {"last_whole_version", nb::cast(table.last_whole_version)},
               {"committed_on", TextOrNone(table.committed_on)},
               {"rows", count(table.rows)},
               {"later_changes", count(table.later_changes)},
               {"recover_table", TextOrNone(table.recover_table)},
               {"recover_at", TextOrNone(table.recover_at)},
               {"recover_command", TextOrNone(table.recover_command)}});
}

nb::dict Check(PyConnection& self) {
  const CheckReport report = self.Call([](Connection& c) { return c.Check(); });
  return Dict({{"ok", nb::cast(report.problems.empty())},
               {"tables", nb::cast(report.tables)},
               {"partitions", nb::cast(report.partitions)},
               {"rows", nb::cast(report.rows)},
               {"bytes", nb::cast(report.stored_bytes)},
               {"problems", List(report.problems, FindingFields)},
               {"notes", List(report.notes, FindingFields)},
               {"damaged_tables", List(report.damaged_tables, DamagedTableFields)}});
}

nb::dict RewriteFields(const ReclusterReport& report) {
  const auto depth = [&](double value) {
    return report.key.empty() ? nb::none() : nb::cast(value);
  };
  return Dict({{"table", Text(report.table)},
               {"key", TextOrNone(report.key)},
               {"rows_rewritten", nb::cast(report.rows_rewritten)},
               {"bytes_rewritten", nb::cast(report.bytes_rewritten)},
               {"partitions_removed", nb::cast(report.partitions_removed)},
               {"partitions_added", nb::cast(report.partitions_added)},
               {"depth_before", depth(report.depth_before)},
               {"depth_after", depth(report.depth_after)},
               {"cpu_seconds", nb::cast(report.cpu_seconds)},
               {"credits_used", nb::cast(report.credits_used)},
               {"stopped_by_budget", nb::cast(report.stopped_by_budget)},
               {"stopped_by_writer", nb::cast(report.stopped_by_writer)}});
}

nb::dict Recluster(PyConnection& self, nb::handle table, const nb::kwargs& given) {
  const std::string_view name = Utf8(table, "the table's name");
  ReclusterSettings settings;
  Take(given, "budget", settings.budget_bytes);
  return RewriteFields(self.Call([&](Connection& c) { return c.Recluster(name, settings); }));
}

nb::dict Maintain(PyConnection& self) {
  const MaintenanceReport report = self.Call([](Connection& c) { return c.Maintain(); });
  return Dict({{"files_deleted", nb::cast(report.files_deleted)},
               {"bytes_deleted", nb::cast(report.bytes_deleted)},
               {"orphans_deleted", nb::cast(report.orphans_deleted)},
               {"files_in_use", nb::cast(report.files_in_use)},
               {"bytes_in_use", nb::cast(report.bytes_in_use)},
               {"tables_purged", nb::cast(report.tables_purged)},
               {"cached_results_deleted", nb::cast(report.cached_results_deleted)},
               {"foreign_files", List(report.foreign_files, Text)},
               {"rewrites", List(report.rewrites, RewriteFields)},
               {"refreshes", List(report.refreshes, ScheduledRefreshFields)},
               {"snapshot_version", nb::cast(report.snapshot_version)}});
}

nb::dict Recover(PyConnection& self, nb::handle table, nb::handle at, nb::handle new_table) {
  const std::string_view name = Utf8(table, "the table's name");
  const std::string_view time = Utf8(at, "at");
  const std::string_view new_name = Utf8(new_table, "new_table");
  const RecoveryReport report =
      self.Call([&](Connection& c) { return c.Recover(name, time, new_name); });
  return Dict({{"statement_id", Text(report.statement_id)},
               {"table", Text(report.table)},
               {"version", nb::cast(report.version)},
               {"committed_on", Text(report.committed_on)},
               {"rows", nb::cast(report.rows)},
               {"partitions", nb::cast(report.partitions)},
               {"bytes", nb::cast(report.stored_bytes)}});
}

nb::dict RowFields(const RepairRow& row) {
  const auto cell = [](const std::optional<std::string>& text) {
    return text ? Text(*text) : nb::none();
  };
  return Dict({{"row_id", nb::cast(row.row_id)},
               {"status", nb::cast(static_cast<int>(row.status))},
               {"was", nb::cast(static_cast<int>(row.cause))},
               {"before", List(row.before, cell)},
               {"after", List(row.after, cell)},
               {"now", List(row.now, cell)}});
}

nb::dict TotalFields(const RepairTotal& total) {
  return Dict({{"column", Text(total.column)},
               {"now", Text(total.now)},
               {"repaired", Text(total.repaired)}});
}

nb::dict Repair(PyConnection& self, nb::handle table, nb::handle statement,
                const nb::kwargs& given) {
  const std::string_view name = Utf8(table, "the table's name");
  const std::string_view id = Utf8(statement, "statement_id");
  RepairSettings settings;
  Take(given, "apply", settings.apply);
  Take(given, "max_listed_rows", settings.max_listed_rows);
  const RepairReport report =
      self.Call([&](Connection& c) { return c.Repair(name, id, settings); });
  return Dict({{"table", Text(report.table)},
               {"columns", ToPython(report.columns)},
               {"ready", nb::cast(report.ready)},
               {"conflict", nb::cast(report.conflict)},
               {"missing_target", nb::cast(report.missing_target)},
               {"already_undone", nb::cast(report.already_undone)},
               {"applied", nb::cast(!report.statement_id.empty())},
               {"statement_id", TextOrNone(report.statement_id)},
               {"partitions_rewritten", nb::cast(report.partitions_rewritten)},
               {"partitions_removed", nb::cast(report.partitions_removed)},
               {"table_rows", Dict({{"now", nb::cast(report.table_rows_now)},
                                    {"repaired", nb::cast(report.table_rows_repaired)}})},
               {"totals", List(report.totals, TotalFields)},
               {"rows", List(report.rows, RowFields)}});
}

}  // namespace

void BindUpkeep() {
  const auto any = nb::arg().none();
  const auto settings = nb::arg("settings");
  nb::borrow<nb::class_<PyConnection>>(nb::type<PyConnection>())
      .def("export", Export, any, any, nb::arg())
      .def("check", Check)
      .def("recluster", Recluster, any, settings)
      .def("maintain", Maintain)
      .def("recover", Recover, any, any, any)
      .def("repair", Repair, any, any, settings);
}

}  // namespace drumlin::python
