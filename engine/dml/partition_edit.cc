#include "engine/dml/partition_edit.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "engine/changes/row_runs.h"
#include "functions/builder.h"

namespace drumlin {
namespace {

// Keys usually come first, so this much of a row is enough to find it by.
constexpr size_t kDescribedColumns = 4;

Column Gather(const Column& column, std::span<const uint64_t> rows) {
  Column gathered(column.type());
  gathered.AppendRows(column, rows);
  return gathered;
}

void Scatter(const Column& values, std::span<const uint64_t> rows, Column& column) {
  VisitLane(column.type().lane(), [&]<typename T>(T zero) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint64_t row = rows[i];
      column.Set(row, values.IsNull(i) ? zero : values.values<T>()[i]);
      if (values.IsNull(i)) {
        column.SetNull(row);
      } else if (column.IsNull(row)) {
        column.MutableValidity()[row / kBlockRows].Set(row % kBlockRows);
      }
    }
  });
}

std::vector<uint64_t> RowsBut(std::span<const uint64_t> left_out, uint64_t rows) {
  std::vector<uint64_t> kept;
  kept.reserve(rows - left_out.size());
  for (uint64_t row = 0; row < rows; ++row) {
    const size_t passed = row - kept.size();
    if (passed == left_out.size() || left_out[passed] != row) kept.push_back(row);
  }
  return kept;
}

}  // namespace

size_t PartitionEdit::allocated_bytes() const {
  size_t bytes = (deleted.capacity() + updated.capacity()) * sizeof(uint64_t);
  for (const std::optional<Column>& column : values)
    bytes += column ? column->allocated_bytes() : 0;
  return bytes;
}

void PartitionEdit::SelectUpdates(std::span<const uint64_t> places) {
  std::vector<uint64_t> positions(places.size());
  std::ranges::transform(places, positions.begin(), [&](uint64_t i) { return updated[i]; });
  updated = std::move(positions);
  for (std::optional<Column>& column : values) {
    if (column) column = Gather(*column, places);
  }
}

void DropIdleUpdates(const TableSnapshot& table, PartitionEdit& edit) {
  std::vector<uint8_t> differs(edit.updated.size());
  for (size_t column = 0; column < edit.values.size(); ++column) {
    const std::optional<Column>& values = edit.values[column];
    if (!values || std::ranges::find(differs, 0) == differs.end()) continue;
    const Column stored = table.ReadChunk(edit.partition, column).chunk->DecodeAll();
    MarkDifferences(Gather(stored, edit.updated), *values, differs);
  }
  std::vector<uint64_t> changing;
  for (uint64_t i = 0; i < differs.size(); ++i) {
    if (differs[i] != 0) changing.push_back(i);
  }
  if (changing.size() < differs.size()) edit.SelectUpdates(changing);
}

void CheckNotNull(const StoredTable& table, const PartitionEdit& edit) {
  for (size_t column = 0; column < edit.values.size(); ++column) {
    const TableColumn& defined = table.definition().columns[column];
    const std::optional<Column>& values = edit.values[column];
    if (!defined.not_null || !values || values->CountNulls() == 0) continue;
    size_t i = 0;
    while (!values->IsNull(i)) ++i;
    Fail(ErrorKind::kData, "column \"{}\" is NOT NULL, but it would become NULL in the row with {}",
         defined.name, DescribeRow(table, edit.partition, edit.updated[i]));
  }
}

Batch ApplyEdit(const StoredTable& table, const PartitionEdit& edit) {
  const Prefetched fetched = table.PrefetchRows(edit.partition, Need::kNow);
  const uint64_t rows = table.zones().row_counts[edit.partition];
  const std::vector<uint64_t> kept = RowsBut(edit.deleted, edit.deleted.empty() ? 0 : rows);
  Batch batch{.rows = rows - edit.deleted.size()};
  const auto add = [&](Column column) {
    batch.columns.push_back(edit.deleted.empty() ? std::move(column) : Gather(column, kept));
  };
  for (size_t i = 0; i < table.schema().size(); ++i) {
    Column column = table.ReadChunk(edit.partition, i).chunk->DecodeAll();
    if (const std::optional<Column>& values = edit.values[i])
      Scatter(*values, edit.updated, column);
    add(std::move(column));
  }
  RowLineage lineage = table.ReadLineage(edit.partition);
  for (const uint64_t row : edit.updated) lineage.versions.SetNull(row);
  add(std::move(lineage.row_ids));
  add(std::move(lineage.versions));
  return batch;
}

std::string DescribeRow(const TableSnapshot& table, size_t partition, uint64_t position) {
  const Schema& schema = table.schema();
  std::string text;
  for (size_t i = 0; i < std::min(schema.size(), kDescribedColumns); ++i) {
    const Value value = table.ReadChunk(partition, i).chunk->DecodeAll().GetValue(position);
    text +=
        fmt::format("{}{} = {}", i > 0 ? ", " : "", schema[i].name, ToString(*MakeConstant(value)));
  }
  return schema.size() > kDescribedColumns ? text + ", ..." : text;
}

}  // namespace drumlin
