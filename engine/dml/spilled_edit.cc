#include "engine/dml/spilled_edit.h"

#include <algorithm>

namespace drumlin {
namespace {

Batch BatchOfPositions(const std::vector<uint64_t>& positions) {
  Batch batch{.rows = positions.size()};
  Column& column = batch.columns.emplace_back(Type::BigInt(), positions.size());
  std::ranges::copy(positions, column.values<uint64_t>());
  return batch;
}

void AppendPositions(const Batch& batch, std::vector<uint64_t>& positions) {
  std::copy_n(batch.columns[0].values<uint64_t>(), batch.rows, std::back_inserter(positions));
}

}  // namespace

SpilledEdit SpillEdit(PartitionEdit& edit, SpillFile& file) {
  SpilledEdit spilled;
  if (!edit.deleted.empty()) {
    spilled.deletes = SpillBatch(BatchOfPositions(std::exchange(edit.deleted, {})), file);
  }
  if (edit.updated.empty()) return spilled;
  Batch updates = BatchOfPositions(std::exchange(edit.updated, {}));
  for (std::optional<Column>& values : edit.values) {
    if (values) updates.columns.push_back(std::exchange(*values, Column(values->type())));
  }
  spilled.updates = SpillBatch(updates, file);
  return spilled;
}

void RestoreEdit(const SpilledEdit& spilled, const SpillFile& file, PartitionEdit& edit) {
  Schema schema = {{"position", Type::BigInt()}};
  if (spilled.deletes.rows > 0) {
    AppendPositions(ReadSpilledBatch(spilled.deletes, schema, file), edit.deleted);
  }
  if (spilled.updates.rows == 0) return;
  for (const std::optional<Column>& values : edit.values) {
    if (values) schema.push_back({"value", values->type()});
  }
  const Batch updates = ReadSpilledBatch(spilled.updates, schema, file);
  AppendPositions(updates, edit.updated);
  size_t column = 1;
  for (std::optional<Column>& values : edit.values) {
    if (values) values->AppendRange(updates.columns[column++], 0, updates.rows);
  }
}

}  // namespace drumlin
