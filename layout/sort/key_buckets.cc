#include "layout/sort/key_buckets.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "core/ordering.h"
#include "layout/cuts.h"
#include "layout/sort/sort_context.h"
#include "layout/tuple_range.h"

namespace drumlin {
namespace {

// The shortest bound that is above the row before `row`, and not above `row`.
void AddBound(const ClusteringKey& key, std::span<const Column> sorted, size_t row, uint64_t place,
              BucketBounds& bounds) {
  std::optional<size_t> differing;
  for (size_t part = 0; part < sorted.size(); ++part) {
    Value value = sorted[part].GetValue(row);
    const Value before = sorted[part].GetValue(row - 1);
    if (!differing && Compare(before, value) != 0) {
      differing = part;
      if (key.terms()[part].curve != Curve::kNone) {
        const auto index = value.As<uint64_t>();
        const uint64_t highest = std::bit_floor(index ^ before.As<uint64_t>());
        value = Value::BigInt(static_cast<int64_t>(index & ~(highest - 1)));
      }
    }
    bounds.tuples[part].AppendValue(value);
  }
  bounds.lengths.push_back(differing ? *differing + 1 : sorted.size());
  bounds.places.push_back(differing ? 0 : place);
}

// The bounds before `first` are below a row, and those from `last` on above it.
struct Undecided {
  uint32_t first;
  uint32_t last;
};

template <typename Predicate>
uint32_t FirstWithout(Undecided among, Predicate predicate) {
  const auto numbers = std::views::iota(among.first, among.last);
  return among.first + (std::ranges::partition_point(numbers, predicate) - numbers.begin());
}

template <typename T>
void Narrow(const BucketBounds& bounds, size_t part, const Column& values,
            std::span<Undecided> rows) {
  const Column& limits = bounds.tuples[part];
  for (size_t row = 0; row < rows.size(); ++row) {
    Undecided& among = rows[row];
    if (among.first == among.last) continue;
    const bool is_null = values.IsNull(row);
    const auto order = [&](uint32_t bound) {
      if (bounds.lengths[bound] <= part) return -1;
      if (is_null || limits.IsNull(bound)) return Compare(limits.IsNull(bound), is_null);
      return Compare(limits.values<T>()[bound], values.values<T>()[row]);
    };
    among.first = FirstWithout(among, [&](uint32_t bound) { return order(bound) < 0; });
    among.last = among.first == among.last || order(among.first) > 0
                     ? among.first
                     : FirstWithout(among, [&](uint32_t bound) { return order(bound) == 0; });
  }
}

}  // namespace

BucketBounds ChooseBounds(const ClusteringKey& key, std::span<const Column> tuples,
                          std::span<const uint64_t> places, BucketSize size) {
  BucketBounds bounds;
  std::vector<const Column*> parts;
  for (const Column& part : tuples) {
    bounds.tuples.emplace_back(part.type());
    parts.push_back(&part);
  }
  const std::vector<uint64_t> order = OrderTuples(parts);
  const std::vector<Column> sorted = PickRows(tuples, order);
  const auto rows = [](double count) { return std::max<size_t>(static_cast<size_t>(count), 1); };
  for (size_t begin = 0; begin + rows(size.most) + rows(size.least_last) <= order.size();) {
    begin = BestCut(key, sorted, begin + rows(size.least), begin + rows(size.most));
    AddBound(key, sorted, begin, places[order[begin]], bounds);
  }
  return bounds;
}

std::vector<uint32_t> BucketsOf(const BucketBounds& bounds, std::span<const Column> tuples,
                                std::span<const uint64_t> places) {
  std::vector<Undecided> rows(places.size(), {0, static_cast<uint32_t>(bounds.size())});
  for (size_t part = 0; part < tuples.size(); ++part) {
    VisitLane(tuples[part].type().lane(),
              [&]<typename T>(T) { Narrow<T>(bounds, part, tuples[part], rows); });
  }
  std::vector<uint32_t> buckets(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    buckets[row] = FirstWithout(
        rows[row], [&](uint32_t bound) { return bounds.places[bound] <= places[row]; });
  }
  return buckets;
}

}  // namespace drumlin
