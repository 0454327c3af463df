#include "exec/aggregate/aggregate_layout.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "exec/operator.h"
#include "planner/expression_set.h"

namespace drumlin {
namespace {

bool SameValue(const ExpressionPtr& a, const ExpressionPtr& b) {
  return a == nullptr || b == nullptr ? a == b : Equivalent(*a, *b);
}

std::vector<KeyFieldPtr> ChooseFields(std::vector<KeyFieldPtr> fields,
                                      const std::vector<ExpressionPtr>& keys, Operator* source) {
  for (const ExpressionPtr& key : keys) fields.push_back(ChooseKeyField(key, source));
  return fields;
}

bool SumFitsWord(const ValueRange& range, const RowBound& rows) {
  const auto fits = [&](const Value& bound) {
    return !bound.is_null() && bound.type().IsExactNumber() && FitsInt64(bound.exact()) &&
           FitsInt64(bound.exact() * rows.rows);
  };
  return rows.is_sure && fits(range.min) && fits(range.max);
}

// Places in a list, by a hash of what stands there. A query may have thousands of aggregates.
using Index = std::unordered_map<size_t, std::vector<size_t>>;

// The offset of `accumulator` over `value`, which is added unless the feed has it.
size_t Place(const Accumulator& accumulator, const ExpressionPtr& value, Feed& feed, Index& index,
             StateLayout& states) {
  std::vector<size_t>& alike = index[value == nullptr ? 0 : HashOf(value)];
  for (const size_t i : alike) {
    const Feed::Input& input = feed.inputs[i];
    if (input.part.accumulator == &accumulator && SameValue(input.value, value)) {
      return input.part.offset;
    }
  }
  alike.push_back(feed.inputs.size());
  feed.inputs.push_back({{&accumulator, states.Add(accumulator)}, value});
  return feed.inputs.back().part.offset;
}

// A value that is never NULL is counted by counting rows, unless only that would evaluate it and
// find an error.
AggregateLayout::Result PlaceCall(const AggregateCall& call, const ExpressionPtr& value,
                                  bool may_be_null, bool sum_fits_word, Feed& feed, Index& index,
                                  StateLayout& states) {
  const AggregateNeeds needs = NeedsOf(call, sum_fits_word);
  AggregateLayout::Result result{.accumulator = needs.accumulator};
  if (needs.count) {
    const bool by_rows =
        value == nullptr || (!may_be_null && (needs.accumulator != nullptr || !CanFail(*value)));
    result.count = Place(CountAccumulator(), by_rows ? nullptr : value, feed, index, states);
  }
  if (needs.accumulator != nullptr)
    result.state = Place(*needs.accumulator, value, feed, index, states);
  return result;
}

}  // namespace

AggregateLayout::AggregateLayout(const AggregatePlan& plan, Operator* source)
    : keys(ChooseFields({}, plan.keys, source)) {
  const RowBound rows = source != nullptr ? source->MaxRows() : RowBound{};
  const auto is_distinct = [](const AggregateCall& call) { return call.distinct; };
  Index direct_index;
  std::vector<Index> distinct_indexes;
  Index distincts_by_argument;
  const auto distinct_for = [&](const AggregateCall& call) {
    std::vector<size_t>& alike = distincts_by_argument[HashOf(call.arguments.front())];
    for (const size_t i : alike) {
      if (std::ranges::equal(distincts[i].arguments, call.arguments, SameValue)) return i;
    }
    alike.push_back(distincts.size());
    distincts.push_back(
        {call.arguments, KeyLayout(ChooseFields(keys.fields(), call.arguments, source))});
    distinct_indexes.emplace_back();
    return alike.back();
  };
  // Word 0 counts rows, to show which groups there are.
  if (!std::ranges::all_of(plan.aggregates, is_distinct)) {
    Place(CountAccumulator(), nullptr, direct, direct_index, states);
  } else if (!plan.aggregates.empty()) {
    const size_t first = distinct_for(plan.aggregates[0]);
    Place(CountAccumulator(), nullptr, distincts[first].feed, distinct_indexes[first], states);
  }
  for (const AggregateCall& call : plan.aggregates) {
    if (!call.distinct) {
      const ExpressionPtr value = AccumulatedValue(call.arguments);
      const ValueRange range = value && source != nullptr ? source->RangeOf(value) : ValueRange{};
      results.push_back(PlaceCall(call, value, range.may_be_null, SumFitsWord(range, rows), direct,
                                  direct_index, states));
      continue;
    }
    const size_t number = distinct_for(call);
    DistinctFeed& distinct = distincts[number];
    std::vector<ExpressionPtr> columns;
    bool may_be_null = false;
    for (const ExpressionPtr& argument : call.arguments) {
      const size_t field = plan.keys.size() + columns.size();
      columns.push_back(MakeColumn(field, argument->type));
      may_be_null |= distinct.keys.fields()[field]->may_be_null();
    }
    results.push_back(PlaceCall(call, AccumulatedValue(columns), may_be_null, false, distinct.feed,
                                distinct_indexes[number], states));
  }
}

}  // namespace drumlin
