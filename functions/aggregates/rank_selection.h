// Finds the value of a given rank among any number of values, in little memory. Stateless.
#pragma once

#include <algorithm>
#include <optional>

#include "functions/aggregates/accumulator.h"

namespace drumlin {

// So many fit an L2 cache, where copying and partitioning them beats another pass.
inline constexpr size_t kMaxGatheredValues = size_t{32} << 10;

// `run` need not be aligned.
template <typename T, typename Visitor>
void ForEachValue(std::string_view run, Visitor visit) {
  for (size_t at = 0; at < run.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, run.data() + at, sizeof(T));
    visit(value);
  }
}

// The value of that rank from 0, and the next: for the greatest, `beyond` or else itself again.
template <typename T>
std::pair<T, T> SelectAmong(std::span<T> values, size_t rank, std::optional<T> beyond) {
  const auto found = values.begin() + rank;
  std::nth_element(values.begin(), found, values.end());
  if (found + 1 == values.end()) return {*found, beyond.value_or(*found)};
  return {*found, *std::min_element(found + 1, values.end())};
}

// Some values, by their number and their bounds. T is int64_t or Int128.
template <typename T>
struct ValueSpan {
  using Unsigned = std::conditional_t<std::is_same_v<T, Int128>, UInt128, uint64_t>;
  static constexpr T kGreatest = static_cast<T>(~Unsigned{0} >> 1);

  void Add(T value) {
    ++count;
    min = std::min(min, value);
    max = std::max(max, value);
  }
  Unsigned Distance(T value) const {
    return static_cast<Unsigned>(value) - static_cast<Unsigned>(min);
  }

  // Calls `visit` with each value of `runs` that lies within the bounds.
  template <typename Visitor>
  void ForEachInside(const ValueRuns& runs, Visitor visit) const {
    runs([&](std::string_view run) {
      ForEachValue<T>(run, [&, span = *this, width = Distance(max)](T value) {
        if (span.Distance(value) <= width) visit(value);
      });
    });
  }

  size_t count = 0;
  T min = kGreatest;
  T max = ~kGreatest;
};

// As SelectAmong. Each pass splits the span that holds the rank into buckets, and keeps one.
template <typename T>
std::pair<T, T> SelectInPasses(const ValueRuns& runs, size_t rank) {
  constexpr size_t kBuckets = 2048;
  ValueSpan<T> span;
  runs([&](std::string_view run) { ForEachValue<T>(run, [&](T value) { span.Add(value); }); });
  std::optional<T> beyond;
  while (span.count > kMaxGatheredValues && span.min < span.max) {
    int shift = 0;
    while (span.Distance(span.max) >> shift >= kBuckets) ++shift;
    std::vector<ValueSpan<T>> buckets(kBuckets);
    span.ForEachInside(runs, [span, shift, first = buckets.data()](T value) {
      first[static_cast<size_t>(span.Distance(value) >> shift)].Add(value);
    });
    auto kept = buckets.begin();
    for (; rank >= kept->count; ++kept) rank -= kept->count;
    const auto next =
        std::find_if(kept + 1, buckets.end(), [](const auto& bucket) { return bucket.count > 0; });
    if (next != buckets.end()) beyond = next->min;
    span = *kept;
  }
  if (span.min == span.max) {
    return {span.min, rank + 1 < span.count ? span.min : beyond.value_or(span.min)};
  }
  std::vector<T> values;
  values.reserve(span.count);
  span.ForEachInside(runs, [&](T value) { values.push_back(value); });
  return SelectAmong<T>(values, rank, beyond);
}

}  // namespace drumlin
