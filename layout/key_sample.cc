#include "layout/key_sample.h"

#include <algorithm>

#include "layout/curves/rank_scale.h"
#include "layout/model/table_sample.h"
#include "storage/partition/widening.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

// Of the axis. Two samples of one table differ by a tenth of this.
constexpr int kAgreeingRanks = UINT16_MAX / 20;

bool CanFail(const KeyTerm& term) {
  return std::ranges::any_of(term.arguments,
                             [](const ExpressionPtr& argument) { return CanFail(*argument); });
}

bool BoundariesAgree(const RankBoundaries& old, const RankBoundaries& fresh, Type type) {
  static_assert(kRankBoundaries <= kBlockRows);
  if (fresh.empty()) return true;
  Column values(type);
  for (const Value& value : fresh) values.AppendValue(value);
  std::vector<uint16_t> before(fresh.size());
  std::vector<uint16_t> after(fresh.size());
  RankScale(old, type).Rank(values.View(), before);
  RankScale(fresh, type).Rank(values.View(), after);
  return !old.empty() && std::ranges::equal(before, after, [](int a, int b) {
    return std::abs(a - b) <= kAgreeingRanks;
  });
}

}  // namespace

ClusteringKey RankedByTable(const ClusteringKey& key, const TableSnapshot& table,
                            const RankingOptions& options) {
  const uint64_t rows = std::min<uint64_t>(kRankSampleRows, RowCount(table));
  const auto is_curve = [](const KeyTerm& term) { return term.curve != Curve::kNone; };
  const bool can_fail =
      std::ranges::any_of(key.terms(), [](const KeyTerm& term) { return CanFail(term); });
  if (rows == 0 || (!can_fail && std::ranges::none_of(key.terms(), is_curve))) {
    return key.Ranked({}, 0);
  }

  const std::vector<size_t> columns = key.columns();
  Batch sample =
      DrawSample(
          table, columns, {.uniform_rows = rows},
          {.memory = options.memory, .cancelled = options.cancelled, .readers = options.readers})
          .rows;
  std::vector<const Column*> by_position(table.schema().size());
  for (size_t i = 0; i < columns.size(); ++i) {
    Column& column = sample.columns[i];
    const Type type = options.widened ? (*options.widened)[columns[i]].type : column.type();
    if (type != column.type()) column = Widen(column, type);
    by_position[columns[i]] = &column;
  }
  if (can_fail) key.Evaluate(by_position, sample.rows);
  return key.Ranked(by_position, sample.rows);
}

bool RanksAgree(const ClusteringKey& old, const ClusteringKey& fresh) {
  for (size_t t = 0; t < old.terms().size(); ++t) {
    const KeyTerm& term = old.terms()[t];
    for (size_t i = 0; i < term.boundaries.size(); ++i) {
      const RankBoundaries& drawn = fresh.terms()[t].boundaries[i];
      if (!BoundariesAgree(term.boundaries[i], drawn, term.arguments[i]->type)) return false;
    }
  }
  return true;
}

}  // namespace drumlin
