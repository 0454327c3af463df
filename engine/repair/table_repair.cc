#include "engine/repair/table_repair.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "engine/cursor.h"
#include "engine/dml/table_rewrite.h"
#include "engine/repair/affected_rows.h"
#include "engine/repair/repair_totals.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

// Sets the mark of each row whose value in `column` at `stage` is not what it was before.
void MarkChanged(const AffectedRows& affected, const RunList& runs, Stage stage, size_t column,
                 std::span<uint8_t> differs) {
  MarkDifferences(affected.Read(runs, Stage::kBefore, column), affected.Read(runs, stage, column),
                  differs);
}

// The columns in which the statement's updates changed a value.
ColumnList UpdatedColumns(const AffectedRows& affected) {
  const std::vector<RunList> batches =
      affected.Batches([](const AffectedRun& run) { return run.cause == RepairCause::kUpdated; });
  ColumnList columns;
  for (size_t column = 0; column < affected.now().schema().size(); ++column) {
    const auto changes = [&](const RunList& runs) {
      std::vector<uint8_t> differs(CountRows(runs));
      MarkChanged(affected, runs, Stage::kAfter, column, differs);
      return std::ranges::find(differs, 1) != differs.end();
    };
    if (std::ranges::any_of(batches, changes)) columns.push_back(column);
  }
  return columns;
}

uint64_t CountConflictsAsBefore(const AffectedRows& affected) {
  const auto is_comparable = [](const AffectedRun& run) {
    return run.status == RepairStatus::kConflict && run.Exists(Stage::kBefore);
  };
  uint64_t same = 0;
  for (const RunList& runs : affected.Batches(is_comparable)) {
    std::vector<uint8_t> differs(CountRows(runs));
    for (size_t column = 0; column < affected.now().schema().size(); ++column) {
      MarkChanged(affected, runs, Stage::kNow, column, differs);
    }
    same += std::ranges::count(differs, 0);
  }
  return same;
}

void CountRowsInto(const AffectedRows& affected, RepairReport& report) {
  report.table_rows_now = report.table_rows_repaired = affected.now().summary().rows;
  report.already_undone = CountConflictsAsBefore(affected);
  for (const AffectedRun& run : affected.runs()) {
    if (run.is_ready()) {
      report.ready += run.count;
      if (run.cause == RepairCause::kInserted) report.table_rows_repaired -= run.count;
      if (run.cause == RepairCause::kDeleted) report.table_rows_repaired += run.count;
    } else if (run.status == RepairStatus::kConflict) {
      report.conflict += run.count;
    } else {
      report.missing_target += run.count;
      if (run.cause == RepairCause::kInserted) report.already_undone += run.count;
    }
  }
}

std::vector<AffectedRun> ChooseListed(const AffectedRows& affected, uint64_t room) {
  std::vector<AffectedRun> listed;
  for (const bool ready : {false, true}) {
    for (const AffectedRun& run : affected.runs()) {
      if (room == 0 || run.is_ready() != ready) continue;
      listed.push_back(run.Slice(0, std::min<uint64_t>(run.count, room)));
      room -= listed.back().count;
    }
  }
  std::ranges::sort(listed, {}, &AffectedRun::first_id);
  return listed;
}

// `rows` has one for each row of `listed`.
void FillValues(const AffectedRows& affected, std::span<const AffectedRun> listed, Stage stage,
                RepairRow::Values RepairRow::* member, std::span<RepairRow> rows) {
  RunList runs;
  std::vector<RepairRow::Values*> targets;
  for (const AffectedRun& run : listed) {
    if (run.Exists(stage)) {
      runs.push_back(&run);
      for (RepairRow& row : rows.first(run.count)) targets.push_back(&(row.*member));
    }
    rows = rows.subspan(run.count);
  }
  for (size_t column = 0; column < affected.now().schema().size(); ++column) {
    const Column values = affected.Read(runs, stage, column);
    for (size_t i = 0; i < targets.size(); ++i) {
      std::optional<std::string>& text = targets[i]->emplace_back();
      if (!values.IsNull(i)) text = ToString(values.GetValue(i));
    }
  }
}

std::vector<RepairRow> ListRows(const AffectedRows& affected, uint64_t most_rows) {
  const std::vector<AffectedRun> listed = ChooseListed(affected, most_rows);
  std::vector<RepairRow> rows;
  for (const AffectedRun& run : listed) {
    for (int64_t id = run.first_id; id < run.end_id(); ++id) {
      rows.push_back({.row_id = id, .status = run.status, .cause = run.cause});
    }
  }
  FillValues(affected, listed, Stage::kBefore, &RepairRow::before, rows);
  FillValues(affected, listed, Stage::kAfter, &RepairRow::after, rows);
  FillValues(affected, listed, Stage::kNow, &RepairRow::now, rows);
  return rows;
}

// `runs` lie in one partition of today's table.
PartitionEdit UndoingEdit(const AffectedRows& affected, const RunList& runs,
                          const ColumnList& updated_columns) {
  PartitionEdit edit{.partition = runs.front()->place(Stage::kNow).partition};
  RunList updates;
  for (const AffectedRun* run : runs) {
    const bool was_updated = run->cause == RepairCause::kUpdated;
    if (was_updated) updates.push_back(run);
    for (uint32_t i = 0; i < run->count; ++i) {
      (was_updated ? edit.updated : edit.deleted).push_back(run->place(Stage::kNow).first_row + i);
    }
  }
  edit.values.resize(affected.now().schema().size());
  for (const size_t column : updated_columns) {
    edit.values[column] = affected.Read(updates, Stage::kBefore, column);
  }
  return edit;
}

// Deleted rows as they were, under their ids, and with the version of the coming commit.
Batch ReturningRows(const AffectedRows& affected, const RunList& runs) {
  Batch batch{.rows = CountRows(runs)};
  for (size_t column = 0; column < affected.now().schema().size(); ++column) {
    batch.columns.push_back(affected.Read(runs, Stage::kBefore, column));
  }
  auto* ids = batch.columns.emplace_back(Type::BigInt(), batch.rows).values<int64_t>();
  for (const AffectedRun* run : runs) {
    std::iota(ids, ids + run->count, run->first_id);
    ids += run->count;
  }
  batch.columns.push_back(Column::Repeat(Value::Null(Type::BigInt()), batch.rows));
  return batch;
}

// A source of one task for each list, in which `work` runs on it.
template <typename Work>
auto TasksOver(const std::vector<RunList>& lists, Work work) {
  using Task = std::function<decltype(work(lists.front()))()>;
  return [&lists, work, next = size_t{0}]() mutable -> Task {
    if (next == lists.size()) return {};
    return [work, &list = lists[next++]] { return work(list); };
  };
}

void Undo(StatementRun& run, const AffectedRows& affected, const ColumnList& updated_columns,
          RepairReport& report) {
  std::vector<RunList> edited = affected.ReadyByPartition();
  std::erase(edited, RunList{});
  const std::vector<RunList> returning = affected.Batches(
      [](const AffectedRun& rows) { return rows.is_ready() && !rows.Exists(Stage::kNow); });

  TableRewrite rewrite(run, affected.now());
  rewrite.Edit(TasksOver(
      edited, [&](const RunList& runs) { return UndoingEdit(affected, runs, updated_columns); }));
  rewrite.Restore(
      TasksOver(returning, [&](const RunList& runs) { return ReturningRows(affected, runs); }));
  report.statement_id = run.id();
  report.partitions_rewritten = rewrite.partitions_rewritten();
  report.partitions_removed = rewrite.partitions_removed();
  rewrite.Apply();
}

}  // namespace

RepairReport RepairTable(StatementRun& run, std::string_view table, std::string_view statement_id,
                         const RepairSettings& settings) {
  const QualifiedName name = run.QualifyArgument(table);
  const auto now = settings.apply ? run.LockTable(name) : run.RequireTable(name);
  const AffectedRows affected(run.view(), now, statement_id, run.memory());
  run.ThrowIfCancelled();

  RepairReport report{.table = now->name(), .columns = DescribeColumns(now->schema())};
  CountRowsInto(affected, report);
  report.rows = ListRows(affected, settings.max_listed_rows);
  const ColumnList updated_columns = UpdatedColumns(affected);
  const bool only_updates = std::ranges::all_of(
      affected.runs(), [](const AffectedRun& rows) { return rows.cause == RepairCause::kUpdated; });
  run.ThrowIfCancelled();
  report.totals =
      ComputeTotals(affected, only_updates ? updated_columns : FirstColumns(now->schema().size()));
  if (settings.apply && report.ready > 0) Undo(run, affected, updated_columns, report);
  return report;
}

}  // namespace drumlin
