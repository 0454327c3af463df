// The changes that add partitions to a table, and remove them.
#include <algorithm>

#include "core/error.h"
#include "storage/catalog/file_keys.h"
#include "storage/catalog/sealed_values.h"
#include "storage/commit/version_writer.h"
#include "storage/partition/lineage.h"
#include "storage/partition/widening.h"
#include "storage/write/staged_files.h"

namespace drumlin {
namespace {

bool HasNulls(const PartitionFrame& frame, const TableColumn& column) {
  return frame.StatisticsOf(column, column.id - 1).null_count > 0;
}

// The table may have been altered since the files were written.
void RequireFit(const StagedFiles& files, const TableSummary& table, const TableColumn& column) {
  const auto written = std::ranges::find(files.columns(), column.id, &TableColumn::id);
  const bool was_written = written != files.columns().end();
  if (was_written ? !CanWiden(written->type, column.type) : !column.added_later) {
    Fail(ErrorKind::kConflict, "the columns of table \"{}\" differ from those of the new rows",
         DisplayName(table.name));
  }
}

void RequireNotNull(const PartitionFrame& frame, const TableSummary& table,
                    std::span<const TableColumn> columns) {
  for (const TableColumn& column : columns) {
    if (!column.not_null || !HasNulls(frame, column)) continue;
    Fail(ErrorKind::kConflict,
         "column \"{}\" of table \"{}\" has meanwhile become NOT NULL, and is NULL in a new row",
         column.name, DisplayName(table.name));
  }
}

bool StoresOnlyBelow(const PartitionFrame& frame, const TableColumn& lineage, int64_t end) {
  const Value max = frame.StatisticsOf(lineage, frame.entry_count()).max;
  return max.is_null() || max.exact() < end;
}

void AddLoadedFiles(const VersionWriter& writer, const TableSummary& table,
                    const StagedRows& rows) {
  SqliteConnection& sql = writer.sql;
  // SQLite cannot search paths that are sealed.
  LoadHistory earlier;
  if (rows.require_unloaded) earlier.Add(ReadLoadedFiles(sql, table.id));
  for (const LoadedFile& file : rows.loaded_files) {
    if (earlier.StateOf(file) == LoadState::kLoaded) {
      Fail(ErrorKind::kConflict, "another load has meanwhile added {} to table \"{}\"", file.path,
           DisplayName(table.name));
    }
    // One load may name a file twice.
    sql.Run(R"(INSERT OR IGNORE INTO loaded_files
               (table_id, path, fingerprint, version, size_bytes, modified_nanos)
               VALUES (?, ?, ?, ?, ?, ?))",
            table.id, SealText(sql, "loaded_files.path", file.path),
            SealText(sql, "loaded_files.fingerprint", file.fingerprint), writer.version,
            file.size_bytes, file.modified_nanos);
  }
}

void AddPartitions(VersionWriter& writer, StagedFiles& files, TableSummary& table) {
  SqliteConnection& sql = writer.sql;
  Invariant(!files.kept() && std::ranges::count(writer.taken, &files) == 0,
            "rows are committed once");
  const std::vector<TableColumn> columns = ReadColumns(sql, table.id);
  for (const TableColumn& column : columns) RequireFit(files, table, column);
  const int64_t first_new_id =
      *sql.Integer("SELECT next_row_id FROM tables WHERE table_id = ?", table.id);
  uint64_t row_id = first_new_id;
  for (const auto& [index, partition] : files.partitions()) {
    if (writer.superseded.erase(partition->file_id) > 0) continue;
    const PartitionFrame& frame = partition->frame;
    RequireNotNull(frame, table, columns);
    Invariant(StoresOnlyBelow(frame, RowIdColumn(), first_new_id) &&
                  StoresOnlyBelow(frame, RowVersionColumn(), writer.version),
              "stored ids and versions are from the table's past");
    const WrappedFileKey key = WrapFileKey(sql, table.id, frame);
    sql.Run(R"(INSERT INTO files (name, owner_table_id, version, first_row_id, row_count,
                                  stored_bytes, frame, table_key_id, wrapped_key)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?))",
            frame.id().bytes, table.id, writer.version, row_id, frame.rows(), frame.file_bytes(),
            frame.bytes(), key.table_key_id, key.wrapped.bytes());
    sql.Run("INSERT INTO table_files (table_id, added_version, file_id) VALUES (?, ?, ?)", table.id,
            writer.version, sql.LastInsertedId());
    row_id += frame.rows();
    table.rows += frame.rows();
    table.stored_bytes += frame.file_bytes();
    ++table.partitions;
  }
  sql.Run("UPDATE tables SET next_row_id = ? WHERE table_id = ?", row_id, table.id);
  writer.taken.push_back(&files);
}

void RemovePartition(const VersionWriter& writer, int64_t file_id, TableSummary& table) {
  SqliteRows file = writer.sql.Query(R"(SELECT row_count, stored_bytes, added_version
                          FROM table_files INDEXED BY file_stays JOIN files USING (file_id)
                          WHERE file_id = ? AND table_id = ? AND removed_version IS NULL)",
                                     file_id, table.id);
  if (!file.Next()) FailRewrittenMeanwhile(table.name);
  table.rows -= file.Count(0);
  table.stored_bytes -= file.Count(1);
  --table.partitions;
  writer.sql.Run(R"(UPDATE table_files SET removed_version = ?
                    WHERE table_id = ? AND added_version = ? AND file_id = ?)",
                 writer.version, table.id, file.Integer(2), file_id);
}

bool KeepsLineage(const PartitionFrame& frame) {
  return frame.StatisticsOf(RowIdColumn(), frame.entry_count()).null_count == 0 &&
         frame.StatisticsOf(RowVersionColumn(), frame.entry_count()).null_count == 0;
}

// Streams pass over such a commit unread, so a mistake here would go unseen.
void MoveRows(VersionWriter& writer, const RewriteChange& rewrite, TableSummary& table) {
  const uint64_t rows = table.rows;
  for (const int64_t id : rewrite.removed) RemovePartition(writer, id, table);
  if (StagedFiles* files = rewrite.rows.files.get()) {
    for (const auto& [index, partition] : files->partitions()) {
      Invariant(KeepsLineage(partition->frame), "a row that is moved keeps its id and version");
    }
    AddPartitions(writer, *files, table);
  }
  Invariant(table.rows == rows, "a change of layout keeps the number of rows");
  if (rewrite.removed.empty()) return;
  writer.RecordTotals(table);
  writer.sql.Run("UPDATE table_versions SET moved_rows = 1 WHERE table_id = ? AND version = ?",
                 table.id, writer.version);
}

}  // namespace

void AddRows(VersionWriter& writer, int64_t table_id, const StagedRows& rows) {
  TableSummary table = writer.RequireLiveTable(table_id);
  AddLoadedFiles(writer, table, rows);
  if (rows.files == nullptr) return;
  AddPartitions(writer, *rows.files, table);
  table.rows_version = writer.version;
  writer.RecordTotals(table);
}

bool HasNulls(const VersionWriter& writer, int64_t table_id, const TableColumn& column) {
  return std::ranges::any_of(ReadStays(writer.sql, {table_id, writer.version}), [&](FileStay stay) {
    const auto partition = ReadPartition(writer.sql, writer.store, stay);
    return partition != nullptr && HasNulls(partition->frame, column);
  });
}

void Apply(const AppendChange& append, VersionWriter& writer) {
  AddRows(writer, append.table_id, append.rows);
}

void Apply(const RewriteChange& rewrite, VersionWriter& writer) {
  TableSummary table = writer.RequireLiveTable(rewrite.table_id);
  if (rewrite.keeps_rows) return MoveRows(writer, rewrite, table);
  table.rows_version = writer.version;
  for (const int64_t id : rewrite.removed) {
    if (id >= 0) {
      RemovePartition(writer, id, table);
    } else if (writer.superseded.contains(id)) {
      FailRewrittenMeanwhile(table.name);  // No earlier change added it.
    }
  }
  if (!rewrite.removed.empty()) writer.RecordTotals(table);
  if (rewrite.forget_loaded_files) {
    writer.sql.Run("DELETE FROM loaded_files WHERE table_id = ?", table.id);
  }
  AddRows(writer, table.id, rewrite.rows);
}

}  // namespace drumlin
