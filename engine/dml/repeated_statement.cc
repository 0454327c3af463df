#include "engine/dml/repeated_statement.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "engine/statements.h"
#include "functions/evaluator.h"
#include "planner/syntax/lexer.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

constexpr std::array<std::string_view, 4> kChangeKeywords = {"INSERT", "UPDATE", "DELETE", "MERGE"};
// A batch ends at either, which bounds its memory and the wait for a cancellation.
constexpr size_t kBatchRows = 4096;
constexpr size_t kBatchStringBytes = size_t{8} << 20;

// Says which set an error is about.
template <typename Work>
void ForSet(size_t index, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    FailAt(error.position(), error.kind(), "parameter set {}: {}", index + 1, error.what());
  }
}

bool HasSubquery(const syntax::Expression& node) {
  return std::holds_alternative<syntax::Subquery>(node.node) ||
         std::ranges::any_of(node.operands, HasSubquery);
}

// Whether it appends rows that cannot depend on those of earlier sets.
bool AppendsPlainValues(const syntax::Statement& statement) {
  const auto* insert = std::get_if<syntax::Insert>(&statement);
  if (insert == nullptr || insert->overwrite) return false;
  const syntax::Values* values = BareValues(*insert->query);
  return values != nullptr && std::ranges::none_of(values->rows, [](const syntax::ValuesRow& row) {
           return std::ranges::any_of(row.items, HasSubquery);
         });
}

// The rows of an INSERT ... VALUES for all sets. Each set is bound alone, so its values convert to
// the columns' types whatever the types of the other sets.
class RowsOfSets final : public TableSource {
 public:
  RowsOfSets(StatementRun& run, const StoredTable& table, std::string_view sql,
             std::span<const Parameters> sets)
      : run_(run), table_(table), sql_(sql), sets_(sets) {}

  const Schema& schema() const override { return table_.schema(); }

  Task Next() override {
    if (next_ == sets_.size()) return {};
    run_.ThrowIfCancelled();
    auto batch = std::make_shared<Batch>(Batch::Empty(schema()));
    string_bytes_ = 0;
    for (; next_ < sets_.size() && batch->rows < kBatchRows && string_bytes_ < kBatchStringBytes;
         ++next_) {
      ForSet(next_, [&] { Append(sets_[next_], *batch); });
    }
    return [batch] { return std::move(*batch); };
  }

 private:
  void Append(const Parameters& set, Batch& batch) {
    const syntax::Statement statement = syntax::ParseStatement(sql_, set);
    const PlanPtr plan =
        PlanInsert(std::get<syntax::Insert>(statement), schema(), run_, run_.context());
    for (const std::vector<ExpressionPtr>& row : std::get<ValuesPlan>(plan->step).rows) {
      for (size_t column = 0; column < row.size(); ++column) {
        const Value value = EvaluateConstant(row[column]);
        if (value.type().IsString() && !value.is_null()) string_bytes_ += value.string().size();
        batch.columns[column].AppendValue(value);
      }
      ++batch.rows;
    }
  }

  StatementRun& run_;
  const StoredTable& table_;
  const std::string_view sql_;
  const std::span<const Parameters> sets_;
  size_t next_ = 0;
  size_t string_bytes_ = 0;  // In the batch that is being filled.
};

uint64_t AppendTogether(StatementRun& run, const syntax::Insert& insert, std::string_view sql,
                        std::span<const Parameters> sets) {
  run.BeginDml();
  const auto table = run.RequireTable(insert.table);
  RowsOfSets source(run, *table, sql, sets);
  const StagedRows rows = run.Write(table->definition(), source);
  run.Apply(AppendChange{.table_id = table->summary().id, .rows = rows});
  return rows.rows;
}

uint64_t RunInTurn(StatementRun& run, HistoryEntry& entry, std::string_view sql,
                   std::span<const Parameters> sets) {
  uint64_t changed = 0;
  for (size_t i = 0; i < sets.size(); ++i) {
    ForSet(i, [&] {
      Outcome outcome;
      run.Execute([&] { outcome = RunStatement(syntax::ParseStatement(sql, sets[i]), run); });
      changed += entry.CountChangedRows(outcome.schema, *outcome.rows).value_or(0);
    });
  }
  return changed;
}

uint64_t RunAsOneChange(StatementRun& run, HistoryEntry& entry, std::string_view sql,
                        std::span<const Parameters> sets) {
  Transaction& transaction = run.session().transaction;
  const bool is_own = !transaction.is_open();
  const Transaction::Savepoint start = transaction.savepoint();
  try {
    if (is_own) transaction.Begin(Storage::View(run.storage()).version());
    const uint64_t changed = RunInTurn(run, entry, sql, sets);
    if (is_own) transaction.Commit();
    return changed;
  } catch (...) {
    is_own ? transaction.Rollback() : transaction.RollbackTo(start);
    throw;
  }
}

}  // namespace

uint64_t RunForEachSet(StatementRun& run, HistoryEntry& entry, std::string_view sql,
                       std::span<const Parameters> sets) {
  const syntax::Token first = syntax::Tokenize(sql).front();
  if (std::ranges::none_of(kChangeKeywords, [&](auto keyword) { return first.Is(keyword); })) {
    FailAt(first.position, ErrorKind::kUsage,
           "only an INSERT, UPDATE, DELETE or MERGE can run for many sets of parameters");
  }
  if (sets.empty()) return 0;
  run.views().SetStatementBytes(sql.size());
  syntax::Statement statement;
  ForSet(0, [&] { statement = syntax::ParseStatement(sql, sets[0]); });
  if (!AppendsPlainValues(statement)) return RunAsOneChange(run, entry, sql, sets);
  uint64_t& inserted = entry.record().rows_inserted;
  run.Execute(
      [&] { inserted = AppendTogether(run, std::get<syntax::Insert>(statement), sql, sets); });
  return inserted;
}

}  // namespace drumlin
