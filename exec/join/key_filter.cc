#include "exec/join/key_filter.h"

#include "functions/builder.h"
#include "kernels/chunk_encoder.h"

namespace drumlin {
namespace {

// A longer list costs more to make than it saves: the probe itself then drops the rows, before any
// other column is decoded.
constexpr size_t kMaxListedKeys = 4096;

}  // namespace

ExpressionPtr AmongKeys(const ExpressionPtr& probe, const Column& keys) {
  const ColumnStatistics statistics = ComputeStatistics(keys);
  if (statistics.min.is_null()) return MakeConstant(Value::Boolean(false));
  const bool fills_range =
      keys.type().lane() == Lane::kInt64 &&
      statistics.max.exact() - statistics.min.exact() < 2 * Int128{statistics.distinct_estimate};
  if (keys.size() <= kMaxListedKeys && !fills_range) {
    std::vector<ExpressionPtr> items;
    for (size_t row = 0; row < keys.size(); ++row) {
      if (!keys.IsNull(row)) items.push_back(MakeConstant(keys.GetValue(row)));
    }
    return MakeIn(probe, std::move(items));
  }
  return WithinKeys(probe, statistics.min, statistics.max);
}

ExpressionPtr WithinKeys(const ExpressionPtr& probe, const Value& min, const Value& max) {
  if (min.is_null()) return MakeConstant(Value::Boolean(false));
  ExpressionPtr above = MakeCompare(CompareOp::kGreaterEqual, probe, MakeConstant(min));
  if (max.is_null()) return above;
  return MakeAnd({std::move(above), MakeCompare(CompareOp::kLessEqual, probe, MakeConstant(max))});
}

}  // namespace drumlin
