#include "exec/sort/window_rows.h"

#include <algorithm>
#include <numeric>

#include "core/ordering.h"

namespace drumlin {
namespace {

// Beyond the rows themselves: a call's arguments, states and result.
constexpr size_t kBytesPerRowAndCall = 48;

// Sets the mark of each row that differs in `column` from the one before it.
void MarkChanges(const Column& column, std::span<const uint64_t> order,
                 std::vector<uint8_t>& marks) {
  VisitLane(column.type().lane(), [&]<typename T>(T) {
    const T* values = column.values<T>();
    for (size_t i = 1; i < order.size(); ++i) {
      const size_t a = order[i - 1];
      const size_t b = order[i];
      const bool same = column.IsNull(a) || column.IsNull(b) ? column.IsNull(a) && column.IsNull(b)
                                                             : Compare(values[a], values[b]) == 0;
      marks[i] |= same ? 0 : 1;
    }
  });
}

std::vector<size_t> ListStarts(const std::vector<uint8_t>& marks) {
  std::vector<size_t> starts;
  for (size_t row = 0; row < marks.size(); ++row) {
    if (row == 0 || marks[row] != 0) starts.push_back(row);
  }
  starts.push_back(marks.size());
  return starts;
}

}  // namespace

std::vector<SortKey> PartitionKeys(const WindowPlan& step) {
  std::vector<SortKey> keys;
  keys.reserve(step.partition_columns.size());
  for (const size_t column : step.partition_columns) keys.push_back({column});
  return keys;
}

std::vector<uint64_t> SameOrder(const Batch& rows) {
  std::vector<uint64_t> order(rows.rows);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

WindowRows FindPlaces(const WindowPlan& step, const Batch& rows, std::span<const uint64_t> order) {
  WindowRows places{.end = order.size()};
  std::vector<uint8_t> marks(order.size());
  for (const size_t column : step.partition_columns)
    MarkChanges(rows.columns[column], order, marks);
  places.partition_starts = ListStarts(marks);
  for (const SortKey& key : step.order) MarkChanges(rows.columns[key.column], order, marks);
  places.peer_starts = ListStarts(marks);
  return places;
}

std::vector<Column> ComputeCalls(const WindowPlan& step, const Batch& rows,
                                 std::span<const uint64_t> order, const ExecutionOptions& options) {
  const WindowRows places = FindPlaces(step, rows, order);
  std::vector<Column> results(step.calls.size());
  ParallelFor(results.size(), [&](size_t i) {
    CheckNotCancelled(options);
    std::vector<Column> inputs;
    for (const ExpressionPtr& expression : WindowInputs(step.calls[i])) {
      inputs.emplace_back(expression->type).AppendRows(EvaluateOver(expression, rows), order);
    }
    results[i] = ComputeWindow(step.calls[i], places, inputs);
  });
  return results;
}

size_t BytesToCompute(const WindowPlan& step, const Batch& rows) {
  size_t bytes = rows.rows * kBytesPerRowAndCall * step.calls.size();
  for (const WindowCall& call : step.calls) {
    if (call.arguments.empty() || !call.arguments[0]->type.IsString()) continue;
    // Strings are copied as an argument and as a result. Computed ones may be like any column.
    const Expression& value = *call.arguments[0];
    bytes +=
        2 * (value.kind == ExpressionKind::kColumn ? rows.columns[value.column].allocated_bytes()
                                                   : rows.allocated_bytes());
  }
  return bytes;
}

}  // namespace drumlin
