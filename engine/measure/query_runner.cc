#include "engine/measure/query_runner.h"

#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "engine/advice/workload_binder.h"
#include "engine/lookup.h"
#include "planner/plan_builder.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

bool HasColumns(const Schema& schema, const Schema& wanted) {
  return std::ranges::all_of(wanted, [&](const Field& field) {
    return std::ranges::any_of(schema,
                               [&](const Field& own) { return SameName(own.name, field.name); });
  });
}

}  // namespace

// Plans one statement. Without a subject, the layout stands for every name that has a claim.
class QueryRunner::Resolver : public TableResolver {
 public:
  Resolver(QueryRunner& runner, const WorkloadStatement& statement, const QualifiedName* subject,
           TablePtr layout)
      : runner_(runner),
        statement_(statement),
        subject_(subject),
        layout_(std::move(layout)),
        context_(runner.run_.context()) {
    if (statement.at_micros) context_.start_time_us = *statement.at_micros;
    views_.SetStatementBytes(statement.sql.size());
  }

  PlannedQuery Plan() {
    try {
      const syntax::Statement parsed = syntax::ParseStatement(statement_.sql);
      const auto* query = std::get_if<syntax::QueryPtr>(&parsed);
      if (query == nullptr) Fail(ErrorKind::kUnsupported, "only queries are measured");
      planned_.plan = PlanQuery(**query, *this, context_);
    } catch (const Error& error) {
      throw views_.Locate(error);
    }
    return std::move(planned_);
  }

  // In the order of their mentions.
  const std::vector<const Named*>& tables_met() const { return tables_met_; }

  PlanPtr Resolve(const TableRequest& request) override {
    const size_t position = request.name.position;
    if (request.at) {
      FailAt(position, ErrorKind::kUnsupported, "it reads the past, and a layout has none");
    }
    const Named& named = runner_.Pin(Qualify(request.name));
    if (named.view) return views_.PlanStored(*named.view, request);
    tables_met_.push_back(&named);
    if (subject_ != nullptr ? SameName(named.name, *subject_) : named.claim != Claim::kNone) {
      return MakeScan(layout_);
    }
    if (named.table != nullptr) return MakeScan(named.table);
    FailAt(position, ErrorKind::kBinding, "it reads \"{}\", which is no table or stored view here",
           DisplayName(named.name));
  }

  std::vector<Value> RunSubquery(const PlanPtr& plan) override {
    std::vector<Value> values;
    runner_.Run(plan, layout_.get(), planned_.reads, [&](const Batch& batch) {
      for (size_t row = 0; row < batch.rows; ++row)
        values.push_back(batch.columns[0].GetValue(row));
      return true;
    });
    planned_.subqueries.push_back({plan, values});
    return values;
  }

 private:
  QualifiedName Qualify(const syntax::TableName& name) const {
    return views_.Qualify(name, runner_.measured_[0]->summary().name);
  }

  QueryRunner& runner_;
  const WorkloadStatement& statement_;
  const QualifiedName* const subject_;
  const TablePtr layout_;
  StatementContext context_;
  ViewPlanner views_{*this, context_};
  PlannedQuery planned_;
  std::vector<const Named*> tables_met_;
};

QueryRunner::QueryRunner(StatementRun& run, std::vector<TablePtr> measured)
    : run_(run), measured_(std::move(measured)), execution_(run.execution()) {}

PreparedQuery QueryRunner::Prepare(const WorkloadStatement& statement) {
  Resolver resolver(*this, statement, nullptr, measured_[0]);
  resolver.Plan();
  const std::vector<const Named*>& met = resolver.tables_met();
  if (met.empty()) Fail(ErrorKind::kUnsupported, "it reads no table");
  const Named* subject = std::ranges::min(met, {}, &Named::claim);
  if (subject->claim == Claim::kNone) {
    Fail(ErrorKind::kUnsupported, "it reads \"{}\", which lacks some columns of \"{}\"",
         DisplayName(subject->name), DisplayName(measured_[0]->summary().name));
  }
  PreparedQuery query{statement, subject->name};
  for (const Named* named : met) {
    if (named != subject && named->table != nullptr) query.other_tables.push_back(named->table);
  }
  return query;
}

PlannedQuery QueryRunner::Plan(const PreparedQuery& query, const TablePtr& layout) {
  return Resolver(*this, query.statement, &query.subject, layout).Plan();
}

void QueryRunner::Run(const PlanPtr& plan, const TableSnapshot* layout, LayoutReads& reads,
                      const std::function<bool(const Batch&)>& take) const {
  run_.ThrowIfCancelled();
  Query query(plan, execution_);
  while (const std::optional<Batch> batch = query.Next()) {
    if (!take(*batch)) break;
  }
  for (const ScanProfile& scan : query.Profile().scans) {
    if (std::get<ScanPlan>(scan.plan->step).table.get() != layout) continue;
    reads.partitions_total += scan.partitions_total;
    reads.partitions_scanned += scan.partitions_scanned;
    reads.bytes_scanned += scan.bytes_scanned;
    reads.bytes_from_cache += scan.bytes_from_cache;
  }
}

const QueryRunner::Named& QueryRunner::Pin(const QualifiedName& name) {
  for (const Named& named : pinned_) {
    if (SameName(named.name, name)) return named;
  }
  Named named{name, run_.FindTable(name)};
  if (named.table == nullptr) named.view = run_.view().FindView(name);
  named.claim = ClaimOf(named);
  return pinned_.emplace_back(std::move(named));
}

QueryRunner::Claim QueryRunner::ClaimOf(const Named& named) const {
  const auto any_measured = [this](const auto& matches) {
    return std::ranges::any_of(measured_,
                               [&](const TablePtr& table) { return matches(table->summary()); });
  };
  if (named.table != nullptr) {
    if (any_measured([&](const TableSummary& it) { return it.id == named.table->summary().id; })) {
      return Claim::kMeasured;
    }
    return HasColumns(named.table->schema(), measured_[0]->schema()) ? Claim::kSameColumns
                                                                     : Claim::kNone;
  }
  const NamespaceName schema = SchemaOf(named.name);
  if (IsInformationSchema(schema) || IsAccountUsage(schema) || run_.view().KindOf(named.name)) {
    return Claim::kNone;
  }
  const bool is_namesake = any_measured(
      [&](const TableSummary& it) { return SameName(it.name.table, named.name.table); });
  return is_namesake ? Claim::kNamesake : Claim::kUnknown;
}

}  // namespace drumlin
