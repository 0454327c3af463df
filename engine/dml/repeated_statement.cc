#include "engine/dml/repeated_statement.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "engine/statements.h"
#include "functions/evaluator.h"
#include "planner/binding/assignment.h"
#include "planner/syntax/lexer.h"
#include "planner/syntax/parser.h"
#include "planner/syntax/placeholders.h"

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

// A placeholder that is a whole item of VALUES.
struct BareItem {
  syntax::Token placeholder;
  size_t column = 0;
};

// Empty unless VALUES is one row of such items, whose count and names are right.
std::vector<BareItem> BareItemsOf(const syntax::Insert& insert, std::string_view sql,
                                  const Schema& schema) {
  const std::vector<syntax::ValuesRow>& rows = BareValues(*insert.query)->rows;
  std::vector<syntax::Token> tokens = syntax::Tokenize(sql);
  std::erase_if(tokens, [](auto& token) { return token.kind != syntax::TokenKind::kPlaceholder; });
  const size_t width = insert.columns.empty() ? schema.size() : insert.columns.size();
  if (rows.size() != 1 || rows[0].items.size() != width || tokens.size() != width) return {};
  std::vector<BareItem> items;
  for (size_t i = 0; i < width; ++i) {
    const auto is_named = [&](auto& field) { return SameName(field.name, insert.columns[i].text); };
    const size_t column =
        insert.columns.empty() ? i : std::ranges::find_if(schema, is_named) - schema.begin();
    const syntax::Expression& item = rows[0].items[i];
    const bool is_bare =
        std::holds_alternative<syntax::Literal>(item.node) && item.position == tokens[i].position;
    if (!is_bare || column == schema.size()) return {};
    items.push_back({tokens[i], column});
  }
  return items;
}

Value Converted(Value value, const Field& column, size_t position) {
  const Type type = column.type;
  if (value.type() == type) return value;
  if (value.is_null()) return Value::Null(type);
  if (value.type() == Type::Integer() && type == Type::BigInt()) {
    return Value::Exact(type, value.exact());
  }
  return EvaluateConstant(ConvertInto(column, MakeConstant(std::move(value)), position));
}

// The rows of an INSERT ... VALUES for all sets. Each set is bound alone, so its values convert to
// the columns' types whatever the types of the other sets.
class RowsOfSets final : public TableSource {
 public:
  RowsOfSets(StatementRun& run, const StoredTable& table, const syntax::Insert& insert,
             std::string_view sql, std::span<const Parameters> sets)
      : run_(run),
        table_(table),
        sql_(sql),
        sets_(sets),
        bare_items_(BareItemsOf(insert, sql, table.schema())) {}

  const Schema& schema() const override { return table_.schema(); }

  Task Next() override {
    if (next_ == sets_.size()) return {};
    run_.ThrowIfCancelled();
    auto batch = std::make_shared<Batch>(Batch::Empty(schema()));
    string_bytes_ = 0;
    for (; next_ < sets_.size() && batch->rows < kBatchRows && string_bytes_ < kBatchStringBytes;
         ++next_) {
      // The first set is bound in full, which checks the statement for all.
      const bool is_bare = next_ > 0 && !bare_items_.empty();
      ForSet(next_,
             [&] { is_bare ? AppendBare(sets_[next_], *batch) : Append(sets_[next_], *batch); });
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
        AppendValue(EvaluateConstant(row[column]), batch.columns[column]);
      }
      ++batch.rows;
    }
  }

  // The same without parsing or binding again.
  void AppendBare(const Parameters& set, Batch& batch) {
    syntax::Placeholders values(set);
    for (const auto& [placeholder, column] : bare_items_) {
      AppendValue(Converted(values.Take(placeholder), schema()[column], placeholder.position),
                  batch.columns[column]);
    }
    values.RequireAllUsed();
    ++batch.rows;
    for (Column& column : batch.columns) {
      if (column.size() < batch.rows) column.AppendValue(Value::Null(column.type()));
    }
  }

  void AppendValue(const Value& value, Column& column) {
    if (value.type().IsString() && !value.is_null()) string_bytes_ += value.string().size();
    column.AppendValue(value);
  }

  StatementRun& run_;
  const StoredTable& table_;
  const std::string_view sql_;
  const std::span<const Parameters> sets_;
  const std::vector<BareItem> bare_items_;
  size_t next_ = 0;
  size_t string_bytes_ = 0;  // In the batch that is being filled.
};

uint64_t AppendTogether(StatementRun& run, const syntax::Insert& insert, std::string_view sql,
                        std::span<const Parameters> sets) {
  run.BeginDml();
  const auto table = run.RequireTable(insert.table);
  RowsOfSets source(run, *table, insert, sql, sets);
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
    if (is_own) transaction.Begin(Storage::View(run.storage()));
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
