#include "cuda/check/oracle.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

namespace drumlin::gpu::check {
namespace {

std::string Differs(const std::string& what, const std::string& found, const std::string& wanted) {
  return what + " is " + found + ", not " + wanted;
}

std::string Differs(const std::string& what, uint64_t found, uint64_t wanted) {
  return Differs(what, std::to_string(found), std::to_string(wanted));
}

// The rank of the last of the first `count`, where each entry stands for several. Empty for none.
template <typename Rank>
std::optional<Rank> LastRank(std::vector<std::pair<Rank, uint32_t>> entries, uint64_t count) {
  const auto end = entries.begin() + std::min<uint64_t>(count, entries.size());
  std::partial_sort(entries.begin(), end, entries.end());
  std::optional<Rank> last;
  uint64_t taken = 0;
  for (auto entry = entries.begin(); entry != end && taken < count; ++entry) {
    last = entry->first;
    taken += entry->second;
  }
  return last;
}

}  // namespace

double SumTolerance(uint64_t count, double magnitude) {
  const double roundings = static_cast<double>(count - 1) * 0x1p-53;
  return 2 * roundings / (1 - roundings) * magnitude;
}

void Oracle::Add(const Piece& piece) {
  RankedRows& ranked = ranked_[piece.partition.number];
  ranked.copies = piece.copies;
  if (program_.top_rows) ranked.ranks.resize(piece.partition.rows);
  for (uint32_t row = 0; row < piece.partition.rows && !has_fault_; ++row) {
    RowEvaluator evaluator(program_, piece, row);
    const bool passes = evaluator.PassesFilter();
    if (passes) rows_kept_ += piece.copies;
    if (passes && program_.top_rows) {
      const auto& [value, top] = *program_.top_rows;
      ranked.ranks[row] = RankOf(evaluator.Value(value), program_.nodes[value].is_double, top);
    } else if (passes) {
      Group& group = groups_[evaluator.GroupKey()];
      group.rows += piece.copies;
      group.states.resize(program_.aggregates.size());
      for (size_t i = 0; i < group.states.size(); ++i) {
        const Aggregate& aggregate = program_.aggregates[i];
        Accumulate(aggregate, evaluator.Value(aggregate.value), piece.copies, group.states[i]);
      }
    }
    has_fault_ |= evaluator.has_fault();
  }
}

void Oracle::Accumulate(const Aggregate& aggregate, const Datum& value, uint32_t copies,
                        State& state) {
  if (value.is_null) return;
  if (aggregate.reduction == Reduction::kSum) {
    Int128 total = 0;
    has_fault_ |= __builtin_mul_overflow(value.integer, copies, &total) ||
                  __builtin_add_overflow(state.value.integer, total, &state.value.integer);
    state.value.floating += value.floating * copies;
    if (std::isfinite(value.floating)) state.magnitude += std::abs(value.floating) * copies;
  } else {
    const int order = program_.nodes[aggregate.value].is_double
                          ? Compare(value.floating, state.value.floating)
                          : Compare(value.integer, state.value.integer);
    const int better = aggregate.reduction == Reduction::kMin ? -1 : 1;
    if (state.count == 0 || order == better) state.value = value;
  }
  state.count += copies;
}

Oracle::Rank Oracle::RankOf(const Datum& value, bool is_double, const Top& top) {
  if (value.is_null) return {top.nulls_first ? -1 : 1, 0};
  const Int128 ordered = is_double ? OrderedBits(value.floating) : value.integer;
  return {0, top.descending ? ~ordered : ordered};
}

Oracle::Rank Oracle::RankOf(const Group& group, const TopGroups& only) const {
  if (!only.aggregate) return RankOf(Integer(group.rows), false, only.top);
  const Aggregate& aggregate = program_.aggregates[*only.aggregate];
  const State& state = group.states[*only.aggregate];
  if (aggregate.reduction == Reduction::kCount)
    return RankOf(Integer(state.count), false, only.top);
  return RankOf(state.count == 0 ? kNullDatum : state.value,
                program_.nodes[aggregate.value].is_double, only.top);
}

std::optional<std::string> Oracle::FindError(const Result& result,
                                             const std::optional<TopGroups>& only) const {
  if (has_fault_) return "a row overflows or divides by zero, but no fault was raised";
  if (result.rows_kept != rows_kept_) {
    return Differs("the number of rows kept", result.rows_kept, rows_kept_);
  }
  return program_.top_rows ? FindRowsError(result.top_rows) : FindGroupsError(result.groups, only);
}

std::optional<std::string> Oracle::FindGroupsError(const Groups& groups,
                                                   const std::optional<TopGroups>& only) const {
  if (groups.rows.size() != groups.keys.size() ||
      (!groups.keys.empty() && groups.aggregates.size() != program_.aggregates.size())) {
    return "the groups' arrays have the wrong sizes";
  }
  std::unordered_set<uint64_t> given;
  for (size_t place = 0; place < groups.keys.size(); ++place) {
    const uint64_t key = groups.keys[place];
    const auto name = [key] { return "group " + std::to_string(key); };
    const auto found = groups_.find(key);
    if (found == groups_.end()) return name() + " is given, but has no row";
    if (!given.insert(key).second) return name() + " is given twice";
    const Group& group = found->second;
    if (groups.rows[place] != group.rows) {
      return Differs("the number of rows in " + name(), groups.rows[place], group.rows);
    }
    for (size_t i = 0; i < group.states.size(); ++i) {
      if (const auto error = FindStateError(groups, place, i, group.states[i])) {
        return "in " + name() + ", aggregate " + std::to_string(i) + *error;
      }
    }
  }
  std::optional<Rank> last;
  if (only) {
    std::vector<std::pair<Rank, uint32_t>> ranks;
    ranks.reserve(groups_.size());
    for (const auto& [key, group] : groups_) ranks.emplace_back(RankOf(group, *only), 1);
    last = LastRank(std::move(ranks), only->top.count);
  }
  for (const auto& [key, group] : groups_) {
    const bool wanted = !only || (last && RankOf(group, *only) <= *last);
    if (wanted && !given.contains(key)) return "group " + std::to_string(key) + " is missing";
  }
  return std::nullopt;
}

std::optional<std::string> Oracle::FindStateError(const Groups& groups, size_t place,
                                                  size_t aggregate, const State& state) const {
  const States& states = groups.aggregates[aggregate];
  const auto [reduction, value] = program_.aggregates[aggregate];
  const std::vector<uint64_t>& counts = states.counts.empty() ? groups.rows : states.counts;
  if (counts.size() != groups.keys.size()) return " has the wrong number of counts";
  if (counts[place] != state.count) return Differs("'s count", counts[place], state.count);
  if (reduction == Reduction::kCount || state.count == 0) return std::nullopt;

  const bool is_double = program_.nodes[value].is_double;
  if ((is_double ? states.doubles.size() : states.integers.size()) != groups.keys.size()) {
    return " has the wrong number of values";
  }
  if (!is_double) {
    if (states.integers[place] == state.value.integer) return std::nullopt;
    return Differs("", ToText(states.integers[place]), ToText(state.value.integer));
  }
  const double found = states.doubles[place];
  const double wanted = state.value.floating;
  if (Compare(found, wanted) == 0) return std::nullopt;
  // Whether such a sum overflows depends on its order.
  if (std::isinf(state.magnitude)) return std::nullopt;
  if (std::abs(found - wanted) <= SumTolerance(state.count, state.magnitude)) return std::nullopt;
  return Differs("", ToText(found), ToText(wanted));
}

std::optional<std::string> Oracle::FindRowsError(const std::vector<RowPlace>& places) const {
  const auto name = [](uint64_t partition, uint32_t row) {
    return "row " + std::to_string(row) + " of partition " + std::to_string(partition);
  };
  std::set<std::pair<uint64_t, uint32_t>> given;
  for (const auto [partition, row] : places) {
    const auto piece = ranked_.find(PieceNumber(partition));
    if (piece == ranked_.end() || CopyNumber(partition) >= piece->second.copies ||
        row >= piece->second.ranks.size() || !piece->second.ranks[row]) {
      return name(partition, row) + " is given, but is not one that the filter keeps";
    }
    if (!given.emplace(partition, row).second) return name(partition, row) + " is given twice";
  }
  std::vector<std::pair<Rank, uint32_t>> ranks;
  for (const auto& [number, piece] : ranked_) {
    for (const std::optional<Rank>& rank : piece.ranks) {
      if (rank) ranks.emplace_back(*rank, piece.copies);
    }
  }
  const std::optional<Rank> last = LastRank(std::move(ranks), program_.top_rows->top.count);
  for (const auto& [number, piece] : ranked_) {
    for (uint32_t row = 0; row < piece.ranks.size() && last; ++row) {
      if (!piece.ranks[row] || *piece.ranks[row] > *last) continue;
      for (uint64_t copy = 0; copy < piece.copies; ++copy) {
        const uint64_t partition = number | copy << 32;
        if (!given.contains({partition, row})) return name(partition, row) + " is missing";
      }
    }
  }
  return std::nullopt;
}

}  // namespace drumlin::gpu::check
