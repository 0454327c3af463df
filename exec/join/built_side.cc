#include "exec/join/built_side.h"

#include <algorithm>

#include "planner/join_kind.h"

namespace drumlin {
namespace {

// Its strings point into `column`.
Column ShallowCopy(const Column& column) {
  Column copy(column.type(), column.size());
  std::copy_n(column.values<char>(), column.size() * BytesPerValue(column.type().lane()),
              copy.values<char>());
  if (column.may_have_nulls()) std::ranges::copy(column.validity(), copy.MutableValidity().begin());
  return copy;
}

}  // namespace

BuiltSide BuildSide(const JoinPlan& plan, const KeyedLayout& layout, Batch rows,
                    size_t free_entries) {
  std::vector<Column> keys;
  keys.reserve(layout.key_columns.size());
  for (const size_t column : layout.key_columns) {
    keys.push_back(column < layout.input_columns ? ShallowCopy(rows.columns[column])
                                                 : std::move(rows.columns[column]));
  }
  const bool has_null_key = plan.mark_as_in && keys[0].CountNulls() > 0;
  BuiltSide built{
      .index = JoinIndex(std::move(keys), layout.nulls_match, rows.rows, free_entries),
      .matched = std::vector<std::atomic<bool>>(KeepsUnmatchedRight(plan.kind) ? rows.rows : 0),
      .has_rows = rows.rows > 0,
      .has_null_key = has_null_key};
  for (Column& column : std::span(rows.columns).first(layout.input_columns)) {
    if (KeepsUnmatchedLeft(plan.kind) || rows.rows == 0) column.AppendNull();
    built.columns.emplace_back(std::move(column));
  }
  return built;
}

}  // namespace drumlin
