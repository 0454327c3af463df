#include "layout/partition_ranges.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <mutex>

#include "core/cancellation.h"
#include "core/error.h"
#include "layout/tuple_range.h"
#include "planner/pruning/zone_analysis.h"
#include "storage/stored_table.h"

namespace drumlin {
namespace {

// Where a partition's range comes from.
enum class Origin : uint8_t { kUnknown, kRecord, kExactStatistics, kLooseStatistics, kUnwanted };

// The column whose extremes give the expression's own, as a chain of functions of one argument
// has. Where such a function is not monotone, the pruner gives no bounds at all.
const Expression* SoleSource(const Expression& expression) {
  if (expression.kind == ExpressionKind::kColumn) return &expression;
  if (expression.kind != ExpressionKind::kCall || expression.type == Type::Boolean() ||
      !expression.function->propagates_nulls ||
      std::ranges::count_if(expression.arguments, std::not_fn(IsConstant)) != 1) {
    return nullptr;
  }
  return SoleSource(**std::ranges::find_if_not(expression.arguments, IsConstant));
}

// What statistics say of the tuples of one group of partitions. Each tuple lies in the box that the
// bounds of its parts span, and so between that box's first and last corner.
struct Box {
  std::vector<Bounds> parts;
  Mask bounded{};
  Mask exact{};  // Some rows have those very corners.
};

class RangeFinder {
 public:
  RangeFinder(const TableSnapshot& table, const ClusteringKey& key, const RangeOptions& options)
      : table_(table), key_(key), options_(options), origins_(table.zones().size()) {}

  PartitionRanges Find() {
    UseRecords();
    if (options_.partitions) PassOverUnwanted();
    const auto is_curve = [](const KeyTerm& term) { return term.curve != Curve::kNone; };
    if (std::ranges::none_of(key_.terms(), is_curve)) UseStatistics();
    PartitionRanges found;
    std::vector<size_t> unknown;
    for (size_t partition = 0; partition < origins_.size(); ++partition) {
      const Origin origin = origins_[partition];
      if (origin == Origin::kUnknown) unknown.push_back(partition);
      if (origin == Origin::kLooseStatistics) ++found.loose;
      if (origin == Origin::kExactStatistics) ++found.from_statistics;
    }
    found.from_statistics += found.loose;
    found.read = unknown.size();
    Read(unknown);
    if (options_.partitions) {
      const std::vector<uint64_t> rows(options_.partitions->begin(), options_.partitions->end());
      ranges_ = {PickRows(ranges_.lo, rows), PickRows(ranges_.hi, rows)};
    }
    found.ranges = std::move(ranges_);
    return found;
  }

 private:
  // Leaves each other range NULL.
  void UseRecords() {
    const std::vector<Type> types = key_.tuple_types();
    const auto* stored = dynamic_cast<const StoredTable*>(&table_);
    if (stored == nullptr) {
      for (const Type type : types) {
        ranges_.lo.push_back(Column::Repeat(Value::Null(type), origins_.size()));
        ranges_.hi.push_back(Column::Repeat(Value::Null(type), origins_.size()));
      }
      return;
    }
    RecordedRanges recorded = stored->RangesUnder(key_.ToStored(stored->definition()).id, types);
    ranges_ = std::move(recorded.ranges);
    std::ranges::transform(recorded.states, origins_.begin(), [](RecordedRanges::State state) {
      return state == RecordedRanges::State::kUnknown ? Origin::kUnknown : Origin::kRecord;
    });
  }

  void PassOverUnwanted() {
    std::vector<Origin> origins(origins_.size(), Origin::kUnwanted);
    for (const size_t partition : *options_.partitions) origins[partition] = origins_[partition];
    origins_ = std::move(origins);
  }

  // Groups own whole words of validity, so that threads can fill them side by side.
  void UseStatistics() {
    if (std::ranges::count(origins_, Origin::kUnknown) == 0) return;
    const auto boxes = std::make_shared<std::vector<Box>>(BlockCount(origins_.size()));
    tbb::parallel_for(size_t{0}, boxes->size(), [&](size_t group) {
      ThrowIfCancelled(options_.cancelled);
      const size_t first = group * kBlockRows;
      const Mask unknown =
          ZonesWhere(Mask::FirstRows(std::min(kBlockRows, origins_.size() - first)),
                     [&](size_t zone) { return origins_[first + zone] == Origin::kUnknown; });
      if (!unknown.Any()) return;
      const Box& box = (*boxes)[group] = BoxOf(group, unknown);
      const Mask used = options_.exact ? box.exact : box.bounded;
      for (size_t i = 0; i < box.parts.size(); ++i) {
        const Bounds& part = box.parts[i];
        SetBounds(part.min, used & part.can_have_value, group, ranges_.lo[i]);
        SetBounds(part.max, used - part.can_be_null, group, ranges_.hi[i]);
      }
      used.ForEach([&](size_t zone) {
        origins_[first + zone] =
            box.exact.Test(zone) ? Origin::kExactStatistics : Origin::kLooseStatistics;
      });
    });
    for (std::vector<Column>* end : {&ranges_.lo, &ranges_.hi}) {
      for (Column& part : *end) {
        if (!part.type().IsString()) continue;
        part.arena().KeepAlive(boxes);
        for (const size_t column : key_.columns()) {
          part.arena().KeepAlive(table_.zones().columns[column]);
        }
      }
    }
  }

  static void SetBounds(const Bound& bound, const Mask& zones, size_t group, Column& part) {
    VisitColumnLane(part.type(), [&]<typename T>(T) {
      T* values = part.values<T>() + group * kBlockRows;
      zones.ForEach([&](size_t zone) { values[zone] = bound.As<T>()[zone]; });
    });
    part.MutableValidity()[group] |= zones;
  }

  // A corner is a row's if all parts but one are constant, and that one's bounds are values.
  Box BoxOf(size_t group, const Mask& zones) const {
    ZoneAnalysis analysis(table_.zones(), FailedRows::kCouldBeAnything);
    analysis.MoveTo(group);
    Box box{.bounded = zones, .exact = zones};
    std::vector<Mask> varying;
    Mask any_varying{};
    for (const KeyTerm& term : key_.terms()) {
      const Bounds& part = box.parts.emplace_back(analysis.BoundsOf(*term.arguments[0], zones));
      const Mask all_null = zones - part.can_have_value;
      box.bounded &=
          (all_null & part.can_be_null) | (part.min.known & (part.max.known | part.can_be_null));
      varying.push_back(zones - all_null - (PointZones(part) - part.can_be_null));
      box.exact -= any_varying & varying.back();
      any_varying |= varying.back();
    }
    box.exact &= box.bounded;
    for (size_t i = 0; i < varying.size(); ++i) {
      box.exact -=
          Unattained(*key_.terms()[i].arguments[0], box.parts[i], group, box.exact & varying[i]);
    }
    return box;
  }

  // Those of `zones` in which no row need have a bound's value.
  Mask Unattained(const Expression& expression, const Bounds& bounds, size_t group,
                  const Mask& zones) const {
    const Expression* source = SoleSource(expression);
    if (source == nullptr) return zones;
    // A call's NULL may be a guess, unless it was made at both ends.
    const Mask guessed = source == &expression ? Mask{} : zones - bounds.max.known;
    if (!source->type.IsString()) return guessed;
    return guessed | ZonesWhere(zones, [&](size_t zone) {
             const ColumnStatistics statistics =
                 table_.Statistics(group * kBlockRows + zone, source->column);
             return statistics.min_is_cut || statistics.max_is_cut;
           });
  }

  void Read(std::span<const size_t> partitions) {
    if (options_.read_elsewhere && !partitions.empty()) {
      const std::vector<KeyRange> ranges = options_.read_elsewhere(partitions);
      for (size_t i = 0; i < partitions.size(); ++i) SetRange(ranges[i], partitions[i]);
      return;
    }
    std::mutex mutex;
    uint64_t done = 0;
    tbb::parallel_for(size_t{0}, partitions.size(), [&](size_t i) {
      ThrowIfCancelled(options_.cancelled);
      const KeyRange range = ReadRange(table_, key_, partitions[i]);
      const std::scoped_lock lock(mutex);
      SetRange(range, partitions[i]);
      if (options_.on_progress) options_.on_progress(++done, partitions.size());
    });
  }

  void SetRange(const KeyRange& range, size_t partition) {
    for (size_t part = 0; part < range.lo.size(); ++part) {
      SetValue(range.lo[part], partition, ranges_.lo[part]);
      SetValue(range.hi[part], partition, ranges_.hi[part]);
    }
  }

  static void SetValue(const Value& value, size_t row, Column& part) {
    if (value.is_null()) return;
    VisitColumnLane(part.type(), [&]<typename T>(T) { part.Set(row, value.As<T>()); });
    part.MutableValidity()[row / kBlockRows].Set(row % kBlockRows);
  }

  const TableSnapshot& table_;
  const ClusteringKey& key_;
  const RangeOptions& options_;
  std::vector<Origin> origins_;
  KeyRanges ranges_;
};

bool Precedes(std::span<const Column> parts, size_t a, size_t b) {
  for (const Column& part : parts) {
    const int order = Compare(part.GetValue(a), part.GetValue(b));
    if (order != 0) return order < 0;
  }
  return false;
}

}  // namespace

KeyRange ReadRange(const TableSnapshot& table, const ClusteringKey& key, size_t partition) {
  const std::vector<size_t> positions = key.columns();
  const Prefetched fetched = table.Prefetch(partition, positions, Need::kNow);
  std::vector<Column> columns(positions.size());
  std::vector<const Column*> by_position(table.schema().size());
  for (size_t i = 0; i < positions.size(); ++i) {
    columns[i] = table.ReadColumn(partition, positions[i]);
    by_position[positions[i]] = &columns[i];
  }
  return key.RangeOver(by_position, table.zones().row_counts[partition]);
}

PartitionRanges RangesOf(const TableSnapshot& table, const ClusteringKey& key,
                         const RangeOptions& options) {
  return RangeFinder(table, key, options).Find();
}

bool AscendsByStatistics(const TableSnapshot& table, const ClusteringKey& key, size_t partition) {
  const auto ascends = [&](const KeyTerm& term) {
    const Expression& argument = *term.arguments[0];
    return term.curve == Curve::kNone && argument.kind == ExpressionKind::kColumn &&
           table.Statistics(partition, argument.column).ascending;
  };
  return std::ranges::all_of(key.terms(), ascends);
}

KeyRanges MergeRanges(const KeyRanges& ranges, std::span<const size_t> groups) {
  std::vector<uint64_t> lowest;
  std::vector<uint64_t> highest;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (i == 0 || groups[i] != groups[i - 1]) {
      lowest.push_back(i);
      highest.push_back(i);
      continue;
    }
    if (Precedes(ranges.lo, i, lowest.back())) lowest.back() = i;
    if (Precedes(ranges.hi, highest.back(), i)) highest.back() = i;
  }
  return {PickRows(ranges.lo, lowest), PickRows(ranges.hi, highest)};
}

}  // namespace drumlin
