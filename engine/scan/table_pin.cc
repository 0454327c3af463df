#include "engine/scan/table_pin.h"

#include "core/error.h"
#include "core/names.h"
#include "engine/cursor.h"
#include "engine/lookup.h"
#include "engine/scan/scan_text.h"
#include "engine/time_travel.h"
#include "planner/syntax/grammar.h"
#include "planner/syntax/key.h"
#include "storage/snapshot/loaded_table.h"

namespace drumlin {
namespace {

// Opening a table is no statement, so LAST_QUERY_ID must not count it.
class UncountedRun : public StatementRun {
 public:
  using StatementRun::StatementRun;
  ~UncountedRun() override {
    session().statement_ids.pop_back();
    --session().statement_count;
  }
};

syntax::TimePoint ParsePoint(std::string_view text) {
  syntax::TokenCursor tokens(text);
  std::optional<syntax::TimePoint> point = syntax::AcceptTimePoint(tokens);
  if (!point) {
    FailAt(0, ErrorKind::kSyntax,
           "expected a point in the table's history, such as AT(OFFSET => -60) or "
           "BEFORE(STATEMENT => 'id'), but got \"{}\"",
           text);
  }
  tokens.ExpectEnd();
  return std::move(*point);
}

std::shared_ptr<const StoredTable> FindTable(StatementRun& run, const QualifiedName& name,
                                             std::string_view point) {
  if (point.empty()) return run.RequireTable(name);
  const HistoryPoint at = EvaluateTimePoint(ParsePoint(point), run, run.context());
  const std::optional<TableSummary> table = run.view().FindSummary(name);
  if (!table) FailMissing(run, ObjectKind::kTable, name);
  return TableAt(run, table->id, at);
}

std::string SpellTable(const QualifiedName& name, const Session& session) {
  using syntax::SpellName;
  if (SameName(name.database, session.database) && SameName(name.schema, session.schema)) {
    return SpellName(name.table);
  }
  return SpellName(name.database) + "." + SpellName(name.schema) + "." + SpellName(name.table);
}

}  // namespace

TablePin::TablePin(const std::shared_ptr<Session>& session, std::string_view name,
                   std::string_view point)
    : engine_(session->engine),
      uses_pruning_(session->settings.use_pruning),
      origin_{.database = session->database,
              .schema = session->schema,
              .query_tag = session->settings.query_tag} {
  UncountedRun run(session);
  run.views().SetStatementBytes(point.size());
  run.Execute([&] { table_ = FindTable(run, run.QualifyArgument(name), point); });
  warehouse_ = session->warehouse;
  origin_.seen_version = run.seen_version();
  columns_ = DescribeColumns(table_->schema());
  reference_ = SpellTable(table_->summary().name, *session);
  if (!point.empty()) reference_ += " " + ClosingComments(point);
}

std::shared_ptr<const StoredTable> TablePin::Through(
    const std::shared_ptr<DataCache>& cache) const {
  return LoadedTable::Through(std::static_pointer_cast<const LoadedTable>(table_), cache);
}

std::shared_ptr<Warehouse> TablePin::WarehouseAt(int64_t now_micros) const {
  return engine_->warehouses().Follow(warehouse_, now_micros);
}

}  // namespace drumlin
