#include "kernels/summary.h"

#include <algorithm>
#include <cmath>

#include "core/utf8.h"
#include "kernels/codecs/codec.h"
#include "kernels/distinct_sketch.h"
#include "kernels/hash.h"
#include "kernels/simd/reduction.h"

namespace drumlin {
namespace {

// A byte for each fits the L1 cache.
constexpr size_t kMostMarkedValues = 32 << 10;

template <typename T>
bool IsLess(T a, T b) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    // The first byte nearly always settles it, without a call.
    if (!a.empty() && !b.empty() && a[0] != b[0]) {
      return static_cast<uint8_t>(a[0]) < static_cast<uint8_t>(b[0]);
    }
  }
  if constexpr (std::is_same_v<T, double>) {
    return a < b || (std::isnan(b) && !std::isnan(a));
  } else {
    return a < b;
  }
}

template <typename T>
void FindBoundsAndDistinct(const Column& column, ColumnStatistics& statistics) {
  const T* values = column.values<T>();
  size_t first = 0;
  while (column.IsNull(first)) ++first;
  T min = values[first];
  T max = min;
  DistinctSketch sketch;
  ForEachValue(column, [&](size_t row) {
    const T value = values[row];
    if (IsLess(value, min)) min = value;
    if (IsLess(max, value)) max = value;
    sketch.Add(HashValue(value));
  });
  statistics.min = Value::Of(column.type(), min);
  statistics.max = Value::Of(column.type(), max);
  statistics.distinct_estimate = sketch.Estimate();
}

// The same and the sum, for a column of kInt64 that has a value. Where values repeat within a
// narrow range, each is hashed once.
void SummarizeIntegers(const Column& column, ColumnStatistics& statistics) {
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
  Int128 sum = 0;
  for (size_t first = 0; first < column.size(); first += kBlockRows) {
    const size_t rows = std::min(kBlockRows, column.size() - first);
    Vector block = column.View(first / kBlockRows);
    const Mask valid =
        Mask::FirstRows(rows) & (block.validity != nullptr ? *block.validity : kAllRows);
    if (!valid.Any()) continue;
    block.min = FindExtreme(block, /*greatest=*/false, valid, rows);
    block.max = FindExtreme(block, /*greatest=*/true, valid, rows);
    min = std::min(min, block.min);
    max = std::max(max, block.max);
    if (column.type().IsExactNumber()) sum += SumIntegers(block, valid, rows);
  }
  statistics.min = Value::Of(column.type(), min);
  statistics.max = Value::Of(column.type(), max);
  if (column.type().IsExactNumber()) statistics.sum = sum;

  const int64_t* values = column.values<int64_t>();
  const uint64_t range = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  DistinctSketch sketch;
  if (range < std::min(kMostMarkedValues, column.size() / 4)) {
    std::vector<uint8_t> marks(range + 1);
    ForEachValue(column, [values, min, marked = marks.data()](size_t row) {
      marked[values[row] - min] = 1;
    });
    for (size_t i = 0; i <= range; ++i) {
      if (marks[i] != 0) sketch.Add(HashValue(min + static_cast<int64_t>(i)));
    }
  } else {
    ForEachValue(column, [&](size_t row) { sketch.Add(HashValue(values[row])); });
  }
  statistics.distinct_estimate = sketch.Estimate();
}

std::optional<Int128> FindWideSum(const Column& column) {
  Int128 sum = 0;
  bool overflowed = false;
  ForEachValue(column, [&](size_t row) {
    overflowed |= __builtin_add_overflow(sum, column.values<Int128>()[row], &sum);
  });
  constexpr Int128 kLimit = kPowersOfTen[kMaxDecimalDigits];
  if (overflowed || sum <= -kLimit || sum >= kLimit) return std::nullopt;
  return sum;
}

// At most kMaxBoundBytes of a longer string, ending with a whole character.
std::string CutPrefix(const Value& bound) {
  size_t size = kMaxBoundBytes;
  while (bound.type().id == TypeId::kVarchar && size > 0 &&
         IsUtf8Continuation(bound.string()[size])) {
    --size;
  }
  return bound.string().substr(0, size);
}

// A short string above all that start as `bound` does, and still valid UTF-8 if that is.
Value CutMax(const Value& bound) {
  const bool is_text = bound.type().id == TypeId::kVarchar;
  std::string prefix = CutPrefix(bound);
  while (!prefix.empty()) {
    const auto last = static_cast<uint8_t>(prefix.back());
    if (is_text ? last != 0x7F && last != 0xBF : last != 0xFF) {
      prefix.back() = static_cast<char>(last + 1);
      return Value::String(bound.type(), std::move(prefix));
    }
    while (is_text && prefix.size() > 1 && IsUtf8Continuation(prefix.back())) prefix.pop_back();
    prefix.pop_back();
  }
  return Value::Null(bound.type());
}

void CutLongBounds(ColumnStatistics& statistics) {
  statistics.min_is_cut = statistics.min.string().size() > kMaxBoundBytes;
  statistics.max_is_cut = statistics.max.string().size() > kMaxBoundBytes;
  if (statistics.min_is_cut) {
    statistics.min = Value::String(statistics.min.type(), CutPrefix(statistics.min));
  }
  if (statistics.max_is_cut) statistics.max = CutMax(statistics.max);
}

}  // namespace

ColumnStatistics Summarize(const Column& column, const Column& distinct) {
  const Type type = column.type();
  ColumnStatistics statistics{
      .min = Value::Null(type), .max = Value::Null(type), .null_count = column.CountNulls()};
  if (type.IsExactNumber()) {
    statistics.sum = type.lane() == Lane::kInt128 ? FindWideSum(column) : 0;
  }
  const size_t values = column.size() - statistics.null_count;
  if (values == 0) return statistics;
  VisitLane(type.lane(), [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, int64_t>) {
      SummarizeIntegers(column, statistics);
    } else {
      FindBoundsAndDistinct<T>(distinct, statistics);
    }
    const T* begin = column.values<T>();
    statistics.ascending =
        statistics.null_count == 0 && std::is_sorted(begin, begin + values, IsLess<T>);
  });
  statistics.distinct_estimate = std::min<uint64_t>(statistics.distinct_estimate, values);
  if (type.IsString()) CutLongBounds(statistics);
  return statistics;
}

}  // namespace drumlin
