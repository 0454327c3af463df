#include "engine/cluster/fragment_work.h"

#include <algorithm>

#include "engine/cluster/expression_codec.h"
#include "engine/cluster/portable_table.h"
#include "engine/cluster/row_codec.h"
#include "engine/cluster/step_codec.h"
#include "planner/syntax/query.h"

namespace drumlin {
namespace {

// Operators call each other on the stack, and the binder allows a quarter of this.
constexpr size_t kMaxSteps = size_t{4} * syntax::kMaxDepth;

PlanPtr ReadBottom(WireReader& in, const TaskContext& task) {
  if (!ReadFlag(in)) {
    PlanPtr merge = ReadStep(in, PlaceholderOf(ReadValidSchema(in)));
    RequireWellFormed(Is<AggregatePlan>(*merge), "it has nothing to read");
    return merge;
  }
  ScanPlan scan{.table = ReadTable(in, task)};
  Schema schema = scan.table->schema();
  scan.filter = ReadExpression(in, schema);
  RequireWellFormed(scan.filter == nullptr || scan.filter->type == Type::Boolean(),
                    "a filter is not BOOLEAN");
  return MakePlan(std::move(scan), {}, std::move(schema));
}

// Only the last step may hold its input, unless the first merges partial groups.
void CheckShape(const FragmentWork& work, const TaskContext& task) {
  const Plan& top = *work.chain.back();
  size_t joins = 0;
  for (const Plan* step : Chain(work.chain).subspan(1)) {
    joins += Is<JoinPlan>(*step) ? 1 : 0;
    const bool holds = Is<AggregatePlan>(*step) || Is<SortPlan>(*step);
    RequireWellFormed(!holds || step == &top, "its steps are in no order that a worker runs");
  }
  const bool scans = Is<ScanPlan>(*work.chain[0]);
  RequireWellFormed(joins == (scans ? task.inputs.size() : 0), "it has the wrong number of inputs");
  const bool groups = Is<AggregatePlan>(top);
  RequireWellFormed(work.ending == Ending::kPartials ? groups : !groups || !scans,
                    "its last step does not give what is asked for");
}

}  // namespace

Buffer EncodeFragment(const FragmentWork& work, std::span<const size_t> partitions) {
  Buffer out;
  PutVarint(work.tag, out);
  PutFlag(work.pruning, out);
  const Plan& bottom = *work.chain[0];
  PutFlag(Is<ScanPlan>(bottom), out);
  if (const auto* scan = std::get_if<ScanPlan>(&bottom.step)) {
    PutTable(*scan->table, partitions, out);
    PutExpression(scan->filter, out);
  } else {
    PutSchema(bottom.inputs[0]->schema, out);
    PutStep(bottom, out);
  }
  PutVarint(work.chain.size() - 1, out);
  for (const Plan* step : Chain(work.chain).subspan(1)) PutStep(*step, out);
  PutExpressions(work.offered, out);
  PutFixed(work.ending, out);
  PutFixed(work.hash_on, out);
  PutVarint(work.columns.size(), out);
  for (const size_t column : work.columns) PutVarint(column, out);
  PutVarint(work.max_rows, out);
  PutVarint(work.max_bytes, out);
  return out;
}

DecodedFragment DecodeFragment(const TaskContext& task) {
  return ReadingTask([&] {
    WireReader in(task.body);
    FragmentWork work{.tag = in.Varint(), .pruning = ReadFlag(in)};
    PlanPtr top = ReadBottom(in, task);
    work.chain.push_back(top.get());
    for (size_t left = ReadIndex(in, kMaxSteps); left > 0; --left) {
      top = ReadStep(in, top);
      work.chain.push_back(top.get());
    }
    work.offered = ReadExpressions(in, top->schema);
    for (const ExpressionPtr& filter : work.offered) {
      RequireWellFormed(filter->type == Type::Boolean(), "a filter is not BOOLEAN");
    }
    work.ending = ReadEnum(in, Ending::kPartials);
    work.hash_on = ReadEnum(in, HashOn::kAllKeys);
    work.columns.resize(ReadCount(in));
    for (size_t& column : work.columns) column = ReadIndex(in, top->schema.size());
    work.max_rows = in.Varint();
    work.max_bytes = in.Varint();
    RequireWellFormed(in.rest().empty(), "it goes on past its end");
    CheckShape(work, task);
    return DecodedFragment{std::move(work), std::move(top)};
  });
}

}  // namespace drumlin
