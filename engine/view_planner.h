// Plans the views that one statement reads, each in its own namespace. One thread at a time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drumlin/error.h"
#include "planner/planner.h"
#include "storage/catalog_objects.h"

namespace drumlin {

class ViewPlanner {
 public:
  // A view whose query is being planned.
  struct Frame {
    const ViewSummary& view;
    const std::optional<HistoryPoint>& at;  // For its tables that name no point of their own.
  };

  ViewPlanner(TableResolver& tables, const StatementContext& context)
      : tables_(tables), context_(context) {}

  // Positions up to there are those of the statement's own text.
  void SetStatementBytes(size_t bytes) { next_position_ = bytes + 1; }

  // A view that reads itself, however indirectly, is a kBinding.
  PlanPtr PlanStored(const ViewSummary& view, const TableRequest& request);
  // For a view about to be made, whose `query` is a part of the statement.
  PlanPtr PlanNew(const ViewSummary& view, const syntax::Query& query);

  // Null outside any view.
  const Frame* innermost() const { return frames_.empty() ? nullptr : &frames_.back(); }

  // Fills in the database and schema of the view that is being planned, or else of `neighbour`.
  QualifiedName Qualify(const syntax::TableName& name, const QualifiedName& neighbour) const;

  // An error within a view's text moves to where the statement names the view, and says so.
  Error Locate(const Error& error) const;

 private:
  // Each view's text has positions of its own, after those of the statement and of earlier views.
  struct ParsedView {
    int64_t id = 0;
    std::string name;
    size_t first_position = 0;
    size_t mention = 0;
    syntax::QueryPtr query;
  };

  syntax::QueryPtr Parse(const ViewSummary& view, size_t mention);
  void CheckNesting(const ViewSummary& view, size_t mention) const;
  PlanPtr PlanWithin(const Frame& frame, const syntax::Query& query);

  TableResolver& tables_;
  const StatementContext& context_;
  std::vector<Frame> frames_;
  std::vector<ParsedView> parsed_;
  size_t next_position_ = 1;
  size_t mentions_ = 0;  // Of views, within the outermost view that is being planned.
};

}  // namespace drumlin
