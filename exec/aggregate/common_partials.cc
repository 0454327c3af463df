#include "exec/aggregate/common_partials.h"

#include <algorithm>
#include <map>

namespace drumlin {
namespace {

// For the offset of each of `common`'s states, that of the one in `own` that holds the same.
std::map<size_t, size_t> MatchStates(const AggregatePlan& plan, const AggregateLayout& common,
                                     const AggregateLayout& own) {
  std::map<size_t, size_t> offsets = {{0, 0}};
  for (size_t i = 0; i < plan.aggregates.size(); ++i) {
    const AggregateNeeds needs = NeedsOf(plan.aggregates[i], /*sum_fits_word=*/false);
    if (needs.count) offsets.emplace(common.results[i].count, own.results[i].count);
    if (needs.accumulator != nullptr)
      offsets.emplace(common.results[i].state, own.results[i].state);
  }
  return offsets;
}

}  // namespace

std::vector<Schema> CommonPartialSchemas(const AggregatePlan& plan) {
  const AggregateLayout common(plan, nullptr);
  const StateLayout no_states;
  const ExecutionOptions options;
  std::vector<Schema> schemas = {PartialForm({common.keys, common.states, options}).schema()};
  for (const DistinctFeed& distinct : common.distincts) {
    schemas.push_back(PartialForm({distinct.keys, no_states, options}).schema());
  }
  return schemas;
}

bool KeepsValues(const AggregatePlan& plan) {
  return std::ranges::any_of(plan.aggregates, [](const AggregateCall& call) {
    const Accumulator* accumulator = NeedsOf(call, /*sum_fits_word=*/false).accumulator;
    return accumulator != nullptr && accumulator->keeps_values();
  });
}

CommonPartials::CommonPartials(const AggregatePlan& plan, const AggregateLayout& layout,
                               const ExecutionOptions& options, PartialTaker take)
    : take_(std::move(take)) {
  const auto add_list = [&](const GroupingSetup& setup) {
    List& list = lists_.emplace_back(List{setup, PartialForm(setup), {}});
    for (size_t key = 0; key < setup.keys.fields().size(); ++key) list.sources.emplace_back(key);
  };
  add_list({layout.keys, layout.states, options});
  for (const DistinctFeed& distinct : layout.distincts) {
    add_list({distinct.keys, no_states_, options});
  }

  const AggregateLayout common(plan, nullptr);
  const std::map<size_t, size_t> offsets = MatchStates(plan, common, layout);
  const std::vector<StateLayout::Part>& parts = layout.states.parts;
  List& groups = lists_[0];
  for (const StateLayout::Part& wanted : common.states.parts) {
    const size_t part =
        std::ranges::find(parts, offsets.at(wanted.offset), &StateLayout::Part::offset) -
        parts.begin();
    const size_t first = groups.form.first_column(part);
    for (size_t i = 0; i < wanted.accumulator->partial_types().size(); ++i) {
      const bool is_kept = first + i < groups.form.first_column(part + 1);
      groups.sources.push_back(is_kept ? std::optional(first + i) : std::nullopt);
    }
  }
}

void CommonPartials::Write(size_t list, const GroupRows& groups) const {
  const List& from = lists_[list];
  const size_t key_words = from.setup.keys.words();
  const size_t state_words = from.setup.states.words;
  std::vector<uint64_t> words(CountRows(groups.present) * (key_words + state_words));
  std::vector<uint64_t*> records;
  uint64_t* next = words.data();
  groups.present.ForEach([&](size_t i) {
    records.push_back(next);
    next = std::copy_n(groups.keys.first + i * groups.keys.stride, key_words, next);
    next = std::copy_n(groups.states.first + i * groups.states.stride, state_words, next);
  });
  std::vector<const Column*> columns(from.sources.size());
  from.form.Write(records, [&](const Batch& batch) {
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i] = from.sources[i] ? &batch.columns[*from.sources[i]] : &zeros_;
    }
    take_(list, columns, batch.rows);
  });
}

}  // namespace drumlin
