#include "core/error.h"
#include "engine/changes/change_reads.h"
#include "engine/lookup.h"
#include "engine/statement_run.h"
#include "engine/system/information_schema.h"
#include "engine/time_travel.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

PlanPtr ResolveStored(StatementRun& run, const TableRequest& request) {
  const QualifiedName name = run.Qualify(request.name);
  if (!request.at) {
    if (auto table = run.FindTable(name)) return MakeScan(std::move(table));
  } else if (const std::optional<TableSummary> table = run.view().FindSummary(name)) {
    return request.changes ? ReadChanges(run, table->id, request)
                           : MakeScan(TableAt(run, table->id, *request.at));
  }
  if (const std::optional<ViewSummary> view = run.view().FindView(name)) {
    if (request.changes) {
      FailAt(request.changes->position, ErrorKind::kUnsupported,
             "CHANGES reads a table, and \"{}\" is a view", DisplayName(name));
    }
    return run.views().PlanStored(*view, request);
  }
  if (const std::optional<StreamSummary> stream = run.view().FindStream(name)) {
    return ReadStream(run, *stream, request);
  }
  FailMissing(run, ObjectKind::kTable, name, request.name.position);
}

}  // namespace

PlanPtr StatementRun::Resolve(const TableRequest& request) {
  ThrowIfCancelled();
  const ViewPlanner::Frame* frame = views_.innermost();
  if (frame != nullptr && frame->at && !request.at) {
    return Resolve({.name = request.name, .at = frame->at});
  }
  PlanPtr rows = ResolveSystemView(*this, request);
  if (rows == nullptr) rows = ResolveStored(*this, request);
  inputs_.NoteTable(*this, request);
  return rows;
}

std::vector<Value> StatementRun::RunSubquery(const PlanPtr& plan) {
  if (subqueries_) subqueries_->push_back(plan);
  std::vector<Value> values;
  PlanRun rows(*this, plan);
  while (const std::optional<Batch> batch = rows.NextBatch()) {
    for (size_t row = 0; row < batch->rows; ++row) {
      values.push_back(batch->columns[0].GetValue(row));
    }
  }
  return values;
}

}  // namespace drumlin
