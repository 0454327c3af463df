#include "engine/advice/workload_binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/cancellation.h"
#include "core/error.h"
#include "core/names.h"
#include "engine/advice/plan_scans.h"
#include "engine/lookup.h"
#include "engine/results/encoded_parameters.h"
#include "planner/dml/addressed_table.h"
#include "planner/dml/change_planner.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

struct Circumstances {
  std::string database;
  std::string schema;
  int64_t time_micros = 0;
  // A name that stands for nothing here is the target's if its last part is.
  bool comes_from_elsewhere = false;
};

// Plans one statement, and collects its scans of the target.
class ScanFinder : public TableResolver {
 public:
  ScanFinder(const WorkloadTarget& target, Circumstances where)
      : target_(target), where_(std::move(where)), context_{.start_time_us = where_.time_micros} {}

  // An error has its position in `sql`.
  std::vector<WorkloadScan> Find(std::string_view sql, const Parameters& parameters = {}) {
    views_.SetStatementBytes(sql.size());
    try {
      const PlanPtr plan = std::visit([this](const auto& parsed) { return PlanOf(parsed); },
                                      syntax::ParseStatement(sql, parameters));
      if (plan != nullptr) Collect(*plan);
    } catch (const Error& error) {
      throw views_.Locate(error);
    }
    return std::move(scans_);
  }

  bool met_target() const { return met_target_; }

  // Time Travel counts as a scan of today's table: a key that is kept up lays out the past too.
  PlanPtr Resolve(const TableRequest& request) override {
    const QualifiedName name = Qualify(request.name);
    if (request.changes) {
      FailAt(request.changes->position, ErrorKind::kUnsupported,
             "what CHANGES reads does not depend on a key");
    }
    if (auto table = FindTable(name)) return MakeScan(std::move(table));
    if (const auto view = target_.view.FindView(name)) return views_.PlanStored(*view, request);
    FailUnknown(request.name);
  }

  std::vector<Value> RunSubquery(const PlanPtr& plan) override {
    if (!target_.execution) Fail(ErrorKind::kUnsupported, "it needs the value of a subquery");
    Collect(*plan);
    std::vector<Value> values;
    Query query(plan, *target_.execution);
    while (const std::optional<Batch> batch = query.Next()) {
      for (size_t row = 0; row < batch->rows; ++row) {
        values.push_back(batch->columns[0].GetValue(row));
      }
    }
    return values;
  }

 private:
  // Null for a statement that scans nothing.
  PlanPtr PlanOf(const auto& /*statement*/) { return nullptr; }
  PlanPtr PlanOf(const syntax::QueryPtr& query) {
    if (query == nullptr || std::holds_alternative<syntax::Values>(query->body)) return nullptr;
    return PlanQuery(*query, *this, context_);
  }
  PlanPtr PlanOf(const syntax::Insert& insert) { return PlanOf(insert.query); }
  PlanPtr PlanOf(const syntax::CreateTable& create) { return PlanOf(create.query); }
  PlanPtr PlanOf(const syntax::Update& update) { return PlanRowSearch(update); }
  PlanPtr PlanOf(const syntax::Delete& deletion) { return PlanRowSearch(deletion); }
  PlanPtr PlanOf(const syntax::Merge& merge) { return PlanRowSearch(merge); }

  PlanPtr PlanRowSearch(const auto& change) {
    const auto table = FindTable(Qualify(change.target.table));
    if (table == nullptr) FailUnknown(change.target.table);
    changes_target_ = table == target_.table;
    return PlanChange(change,
                      {.table = table, .tables = *this, .context = context_, .pruning = false})
        .query;
  }

  QualifiedName Qualify(const syntax::TableName& name) const {
    return views_.Qualify(name, {{}, where_.schema, where_.database});
  }

  std::shared_ptr<const TableSnapshot> FindTable(const QualifiedName& name) {
    if (SameName(name, target_.name) ||
        (where_.comes_from_elsewhere && SameName(name.table, target_.name.table) &&
         !target_.view.KindOf(name))) {
      met_target_ = true;
      return target_.table;
    }
    return target_.view.FindTable(name);
  }

  [[noreturn]] void FailUnknown(const syntax::TableName& name) const {
    FailAt(name.position, ErrorKind::kBinding, "it reads \"{}\", which is no table or view here{}",
           name.parts.back(), SuggestName(name.parts.back(), {&target_.name.table, 1}));
  }

  void Collect(const Plan& plan) {
    const auto is_target = [this](const TableSnapshot& table) {
      const bool is_addressed = dynamic_cast<const AddressedTable*>(&table) != nullptr;
      return is_addressed ? changes_target_ : &table == target_.table.get();
    };
    std::ranges::move(ScansIn(plan, is_target, target_.table->schema().size(), target_.execution),
                      std::back_inserter(scans_));
  }

  const WorkloadTarget& target_;
  const Circumstances where_;
  const StatementContext context_;
  ViewPlanner views_{*this, context_};
  bool met_target_ = false;
  bool changes_target_ = false;
  std::vector<WorkloadScan> scans_;
};

void ThrowIfCancelled(const WorkloadTarget& target) {
  if (target.execution) drumlin::ThrowIfCancelled(target.execution->cancelled);
}

// Text that reads the table has one of these in it, once it is folded.
std::vector<std::string> TellingNames(const WorkloadTarget& target) {
  // A quote within a name is doubled in SQL.
  const auto telling = [](const std::string& name) {
    return FoldName(name.substr(0, name.find('"')));
  };
  std::vector<std::string> names = {telling(target.name.table)};
  for (const ViewSummary& view : target.view.ListViews()) names.push_back(telling(view.name.table));
  return names;
}

struct PastStatement {
  std::string sql;
  std::string parameters;  // Encoded.
  Circumstances where;
};

// Oldest first.
std::vector<PastStatement> PossibleReaders(const QueryHistory& history,
                                           const WorkloadTarget& target) {
  const std::vector<std::string> names = TellingNames(target);
  std::vector<PastStatement> statements;
  history.ForEach([&](StatementRecord& record) {
    const bool may_be_cut = record.text.size() + sizeof(char32_t) > kMaxRecordTextBytes;
    if (record.error_kind || may_be_cut) return;
    const std::string text = FoldName(record.text);
    const auto occurs = [&](const std::string& name) { return text.find(name) != text.npos; };
    if (std::ranges::none_of(names, occurs)) return;
    statements.push_back(
        {std::move(record.text),
         std::move(record.parameters),
         {std::move(record.database), std::move(record.schema), record.start_micros}});
  });
  std::ranges::stable_sort(statements, {},
                           [](const PastStatement& past) { return past.where.time_micros; });
  return statements;
}

}  // namespace

bool IsStatementsFault(const Error& error) {
  using enum ErrorKind;
  const ErrorKind kind = error.kind();
  return kind == kSyntax || kind == kBinding || kind == kUnsupported || kind == kData;
}

Advice::SkippedQuery Skipped(const WorkloadStatement& statement, std::string_view reason,
                             size_t position) {
  const size_t line = statement.line + std::ranges::count(statement.sql.substr(0, position), '\n');
  return {statement.sql, fmt::format("line {}: {}", line, reason)};
}

BoundWorkload BindWorkload(std::span<const WorkloadStatement> statements,
                           const WorkloadTarget& target) {
  BoundWorkload workload;
  for (const WorkloadStatement& statement : statements) {
    ThrowIfCancelled(target);
    const std::string& sql = statement.sql;
    const auto skip = [&](std::string_view reason, size_t position = 0) {
      workload.skipped.push_back(Skipped(statement, reason, position));
    };
    if (statement.weight == 0) {
      skip("its weight is 0");
      continue;
    }
    ScanFinder finder(target, {target.name.database, target.name.schema,
                               statement.at_micros.value_or(target.view.now_micros()), true});
    try {
      std::vector<WorkloadScan> scans = finder.Find(sql);
      if (finder.met_target()) {
        workload.queries.push_back(
            {sql, statement.name, statement.weight, statement.at_micros, std::move(scans)});
      } else {
        skip(fmt::format("it does not read \"{}\"", DisplayName(target.name)));
      }
    } catch (const Error& error) {
      if (!IsStatementsFault(error)) throw;
      skip(error.what(), error.position().value_or(0));
    }
  }
  return workload;
}

BoundWorkload RecentQueries(const QueryHistory& history, const WorkloadTarget& target,
                            size_t limit) {
  BoundWorkload workload;
  std::vector<PastStatement> statements = PossibleReaders(history, target);
  for (PastStatement& past : std::views::reverse(statements)) {
    if (workload.queries.size() + workload.skipped.size() >= limit) break;
    ThrowIfCancelled(target);
    ScanFinder finder(target, past.where);
    try {
      std::vector<WorkloadScan> scans = finder.Find(past.sql, DecodeParameters(past.parameters));
      if (!finder.met_target()) continue;
      workload.queries.push_back({.sql = std::move(past.sql),
                                  .at_micros = past.where.time_micros,
                                  .scans = std::move(scans)});
    } catch (const Error& error) {
      if (!IsStatementsFault(error)) throw;
      if (finder.met_target()) workload.skipped.push_back({std::move(past.sql), error.what()});
    }
  }
  std::ranges::reverse(workload.queries);
  std::ranges::reverse(workload.skipped);
  return workload;
}

std::vector<WorkloadScan> RecentScans(const QueryHistory& history, const Storage::View& view,
                                      const std::shared_ptr<const StoredTable>& table,
                                      size_t query_limit) {
  BoundWorkload workload =
      RecentQueries(history, {view, table->summary().name, table}, query_limit);
  std::vector<WorkloadScan> scans;
  for (WorkloadQuery& query : workload.queries) {
    std::ranges::move(query.scans, std::back_inserter(scans));
  }
  return scans;
}

}  // namespace drumlin
