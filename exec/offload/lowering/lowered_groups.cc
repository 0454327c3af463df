#include "exec/offload/lowering/lowered_groups.h"

#include <algorithm>

#include "exec/offload/lowering/refused.h"

namespace drumlin::lowering {
namespace {

using gpu::Reduction;

std::optional<Reduction> ReductionOf(const Accumulator* accumulator) {
  if (accumulator == &CountAccumulator()) return Reduction::kCount;
  if (accumulator == &ExactSumAccumulator() || accumulator == &NarrowSumAccumulator() ||
      accumulator == &DoubleSumAccumulator()) {
    return Reduction::kSum;
  }
  for (const Lane lane : {Lane::kInt64, Lane::kInt128, Lane::kDouble, Lane::kString}) {
    if (accumulator == &ExtremeAccumulator(lane, false)) return Reduction::kMin;
    if (accumulator == &ExtremeAccumulator(lane, true)) return Reduction::kMax;
  }
  return std::nullopt;
}

LoweredValue LowerArgument(Reduction reduction, const ExpressionPtr& value, uint64_t max_rows,
                           ExpressionLowering& expressions) {
  if (reduction == Reduction::kCount && value->type.IsString()) {
    const ExpressionPtr is_null = MakeIsNull(value);
    NodeList& nodes = expressions.nodes();
    return {nodes.Choice(gpu::Op::kCase,
                         {expressions.Lower(is_null), nodes.Null(false), nodes.Integer(1)})};
  }
  if (reduction != Reduction::kSum || value->type.IsFloating()) {
    return expressions.LowerInOrder(value);
  }
  // No sum of such values overflows, in whatever order it is added up.
  const Int128 most = (kPowersOfTen[kMaxDecimalDigits] - 1) / std::max<uint64_t>(max_rows, 1);
  return {expressions.LowerWithin(value, {-most, most})};
}

uint32_t PlaceOf(gpu::Aggregate wanted, std::vector<gpu::Aggregate>& aggregates) {
  // Every aggregate counts its values.
  const auto found = std::ranges::find_if(aggregates, [&](const gpu::Aggregate& old) {
    return old.value == wanted.value &&
           (old.reduction == wanted.reduction || wanted.reduction == Reduction::kCount);
  });
  if (found != aggregates.end()) return found - aggregates.begin();
  aggregates.push_back(wanted);
  return aggregates.size() - 1;
}

// `integer_at(row)` gives a stored integer, or with a numbering a number, or nothing for NULL.
template <typename IntegerAt>
void FillFromIntegers(const Numbering* numbering, Column& out, IntegerAt integer_at) {
  VisitLane(out.type().lane(), [&]<typename T>(T) {
    for (size_t row = 0; row < out.size(); ++row) {
      const std::optional<Int128> integer = integer_at(row);
      if (!integer) {
        out.values<T>()[row] = T();
        out.SetNull(row);
      } else if (numbering != nullptr) {
        out.Set(row, numbering->values().values<T>()[static_cast<size_t>(*integer)]);
      } else if constexpr (!std::is_same_v<T, std::string_view>) {
        out.values<T>()[row] = static_cast<T>(*integer);
      }
    }
  });
}

bool IsSum(const AggregateCall& call) {
  return call.function == MakeAggregate("SUM", {MakeColumn(0, Type::BigInt())}, false).function;
}

}  // namespace

void CheckAggregates(const AggregatePlan& plan) {
  for (const AggregateCall& call : plan.aggregates) {
    const Accumulator* accumulator = NeedsOf(call, false).accumulator;
    if (call.distinct || (accumulator != nullptr && !ReductionOf(accumulator))) {
      throw Refused(ToString(call) + " has no device form");
    }
  }
}

LoweredGroups::LoweredGroups(const Plan& plan, const AggregateLayout& layout,
                             const ScanChain& chain, ExpressionLowering& expressions,
                             gpu::Program& program)
    : plan_(std::get<AggregatePlan>(plan.step)), layout_(layout) {
  AddKeys(chain, expressions, program);
  AddParts(chain, expressions, program);
}

void LoweredGroups::AddKeys(const ScanChain& chain, ExpressionLowering& expressions,
                            gpu::Program& program) {
  UInt128 product = 1;
  for (const ExpressionPtr& key : plan_.keys) {
    auto [id, numbering] = expressions.LowerKey(chain.OverTable(key));
    const gpu::Node& node = expressions.nodes()[id];
    const UInt128 values =
        static_cast<UInt128>(node.bounds.max) - static_cast<UInt128>(node.bounds.min) + 1;
    const UInt128 radix = values + (node.may_be_null ? 1 : 0);
    if (radix > UINT64_MAX || product * radix > UINT64_MAX) {
      throw Refused("the keys of the groups need more than 64 bits");
    }
    product *= radix;
    program.keys.push_back({id});
    keys_.push_back({key->type, std::move(numbering), node.bounds.min,
                     static_cast<uint64_t>(values), static_cast<uint64_t>(radix)});
  }
}

void LoweredGroups::AddParts(const ScanChain& chain, ExpressionLowering& expressions,
                             gpu::Program& program) {
  const std::vector<Feed::Input>& inputs = layout_.direct.inputs;
  for (const Feed::Input& input : inputs) {
    parts_.push_back({input.part, *ReductionOf(input.part.accumulator)});
  }
  // Counts come last, to use those of the others.
  std::vector<std::pair<ExpressionPtr, uint32_t>> counted;
  for (const bool counts : {false, true}) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      Part& part = parts_[i];
      const ExpressionPtr& value = inputs[i].value;
      if (value == nullptr || (part.reduction == Reduction::kCount) != counts) continue;
      const auto same = std::ranges::find_if(
          counted, [&](const auto& other) { return Equivalent(*other.first, *value); });
      if (counts && same != counted.end()) {
        part.aggregate = same->second;
        continue;
      }
      auto [node, numbering] =
          LowerArgument(part.reduction, chain.OverTable(value), program.max_rows, expressions);
      part.numbering = std::move(numbering);
      part.aggregate = PlaceOf({part.reduction, node}, aggregates_);
      counted.emplace_back(value, *part.aggregate);
    }
  }
  program.aggregates = aggregates_;
}

std::vector<uint64_t> LoweredGroups::Radices() const {
  std::vector<uint64_t> radices;
  radices.reserve(keys_.size());
  for (const Key& key : keys_) radices.push_back(key.radix);
  return radices;
}

void LoweredGroups::Key::Decode(std::span<const uint64_t> digits, Column& out) const {
  out = Column(type, digits.size());
  FillFromIntegers(numbering.get(), out, [&](size_t row) {
    return digits[row] == values ? std::nullopt : std::optional(origin + digits[row]);
  });
}

void LoweredGroups::Part::Append(const gpu::Groups& groups, size_t first, Batch& out) const {
  const size_t start = out.columns.size();
  for (const Type type : state.accumulator->partial_types())
    out.columns.emplace_back(type, out.rows);
  const std::span columns = std::span(out.columns).subspan(start);
  const gpu::States* states = aggregate ? &groups.aggregates[*aggregate] : nullptr;
  const bool has_counts = states != nullptr && !states->counts.empty();
  const uint64_t* counts = (has_counts ? states->counts : groups.rows).data() + first;
  if (reduction == Reduction::kCount) {
    std::copy_n(counts, out.rows, columns[0].values<uint64_t>());
  } else if (columns[0].type().IsFloating()) {
    for (size_t row = 0; row < out.rows; ++row) {
      columns[0].Set(row, counts[row] > 0 ? states->doubles[first + row] : 0.0);
      if (counts[row] == 0 && reduction != Reduction::kSum) columns[0].SetNull(row);
    }
  } else if (reduction == Reduction::kSum) {
    // Signed digits in base 2^64, of which a narrow sum keeps the first.
    for (size_t row = 0; row < out.rows; ++row) {
      Int128 rest = counts[row] > 0 ? states->integers[first + row] : 0;
      for (Column& digits : columns) {
        const auto digit = static_cast<int64_t>(rest);
        digits.Set(row, digit);
        rest = (rest - digit) >> 64;
      }
    }
  } else {
    FillFromIntegers(numbering.get(), columns[0], [&](size_t row) {
      return counts[row] == 0 ? std::nullopt : std::optional(states->integers[first + row]);
    });
  }
}

Batch LoweredGroups::Partials(const gpu::Groups& groups, size_t first) const {
  Batch batch{.rows = std::min(kBlockRows, groups.rows.size() - first)};
  batch.columns.resize(keys_.size());
  if (!keys_.empty()) {
    std::vector<uint64_t> rest(&groups.keys[first], &groups.keys[first] + batch.rows);
    std::vector<uint64_t> digits(batch.rows);
    for (size_t key = keys_.size() - 1; key > 0; --key) {
      for (size_t row = 0; row < batch.rows; ++row) {
        digits[row] = rest[row] % keys_[key].radix;
        rest[row] /= keys_[key].radix;
      }
      keys_[key].Decode(digits, batch.columns[key]);
    }
    keys_[0].Decode(rest, batch.columns[0]);
  }
  for (const Part& part : parts_) part.Append(groups, first, batch);
  return batch;
}

std::optional<gpu::TopGroups> LoweredGroups::TopGroupsBy(const SortKey& key, uint64_t count) const {
  if (key.column < keys_.size()) return std::nullopt;
  const size_t index = key.column - keys_.size();
  const AggregateLayout::Result& result = layout_.results[index];
  const size_t offset = result.accumulator != nullptr ? result.state : result.count;
  const Part& part =
      *std::ranges::find(parts_, offset, [](const Part& other) { return other.state.offset; });
  const bool is_the_result =
      (part.reduction != Reduction::kSum || IsSum(plan_.aggregates[index])) &&
      (!part.aggregate || aggregates_[*part.aggregate].reduction == part.reduction);
  if (!is_the_result) return std::nullopt;
  return gpu::TopGroups{part.aggregate, {count, key.descending, key.nulls_first}};
}

}  // namespace drumlin::lowering
