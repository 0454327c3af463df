// Partial groups (see partial_groups.h) in a form that depends on the plan alone, so that those of
// any parts of the input merge, whatever each part's statistics let it keep.
//
// They come in lists. The first has the keys and states of the aggregation. Each further one has
// the keys and arguments of a DISTINCT, and no state.
#pragma once

#include <functional>
#include <vector>

#include "exec/aggregate/aggregate_layout.h"
#include "exec/aggregate/partial_groups.h"

namespace drumlin {

// By list.
std::vector<Schema> CommonPartialSchemas(const AggregatePlan& plan);

// Whether some state of the aggregation grows with every row, so that merging does not shrink it.
bool KeepsValues(const AggregatePlan& plan);

// Takes up to a block of rows, from any thread of the arena. A column may be longer than that.
using PartialTaker =
    std::function<void(size_t list, std::span<const Column* const> columns, size_t rows)>;

// Writes the groups of one layout in that form. Immutable: safe to share between threads.
class CommonPartials {
 public:
  // `layout` and `options` must outlive it.
  CommonPartials(const AggregatePlan& plan, const AggregateLayout& layout,
                 const ExecutionOptions& options, PartialTaker take);

  // The groups must not be used again.
  void Write(size_t list, const GroupRows& groups) const;

 private:
  struct List {
    GroupingSetup setup;
    PartialForm form;
    // For each common column, that of `form`; or nothing for the high words of a narrow sum.
    std::vector<std::optional<size_t>> sources;
  };

  const StateLayout no_states_;
  const Column zeros_ = Column::Repeat(Value::BigInt(0), kBlockRows);
  const PartialTaker take_;
  std::vector<List> lists_;
};

}  // namespace drumlin
