#include "exec/join/column_ranges.h"

#include <algorithm>
#include <optional>

#include "core/ordering.h"

namespace drumlin {
namespace {

template <typename T>
std::optional<std::pair<T, T>> Extremes(const Column& column) {
  std::optional<std::pair<T, T>> extremes;
  const T* values = column.values<T>();
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) continue;
    if (!extremes) extremes.emplace(values[row], values[row]);
    if (Compare(values[row], extremes->first) < 0) extremes->first = values[row];
    if (Compare(values[row], extremes->second) > 0) extremes->second = values[row];
  }
  return extremes;
}

}  // namespace

ColumnRanges::ColumnRanges(const KeyedLayout& layout)
    : layout_(layout), ranges_(layout.schema.size(), {.may_be_null = false}) {}

void ColumnRanges::Add(const Batch& rows) {
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    const Column& column = rows.columns[i];
    const Type type = column.type();
    const bool is_bounded = !type.IsString() || std::ranges::count(layout_.key_columns, i) > 0;
    const bool has_null = column.CountNulls() > 0;
    VisitLane(type.lane(), [&]<typename T>(T) {
      const auto extremes = is_bounded ? Extremes<T>(column) : std::nullopt;
      const std::scoped_lock lock(mutex_);
      ValueRange& range = ranges_[i];
      range.may_be_null |= has_null;
      if (!extremes) return;
      const auto [least, greatest] = *extremes;
      if (range.min.is_null() || Compare(least, range.min.As<T>()) < 0) {
        range.min = Value::Of(type, least);
      }
      if (range.max.is_null() || Compare(greatest, range.max.As<T>()) > 0) {
        range.max = Value::Of(type, greatest);
      }
    });
  }
}

}  // namespace drumlin
