#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "core/error.h"
#include "drumlin/database.h"
#include "drumlin/script.h"
#include "planner/syntax/parser.h"
#include "tests/fuzz/targets/targets.h"

namespace drumlin::fuzz {
namespace {

constexpr uint64_t kMemoryLimitBytes = uint64_t{64} << 20;

constexpr std::string_view kTables = R"(
  ALTER SESSION SET USE_CACHED_RESULT = FALSE;
  CREATE TABLE t (a INTEGER, b BIGINT, n DECIMAL(38,6), x DOUBLE, s VARCHAR, d DATE,
                  ts TIMESTAMP, tm TIME, f BOOLEAN, y BINARY);
  INSERT INTO t VALUES
    (-2147483648, -9223372036854775808, -99999999999999999999999999999999.999999, '-inf', '',
     '0001-01-01', '0001-01-01 00:00:00', '00:00:00', FALSE, X''),
    (0, 1, 0.000001, -0.0, 'a%_b', '1970-01-01', '1969-12-31 23:59:59.999999', '12:00:00', TRUE,
     X'00');
  INSERT INTO t VALUES
    (2147483647, 9223372036854775807, 99999999999999999999999999999999.999999, 'nan', '雪 Öl',
     '9999-12-31', '9999-12-31 23:59:59.999999', '23:59:59.999999', TRUE, X'FF80'),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
  CREATE TABLE u AS SELECT 0 AS a, '12.5' AS s UNION ALL SELECT 7, '2024-02-29';
)";

constexpr const char* kQueries[] = {
    "SELECT * FROM t WHERE a BETWEEN -1 AND 5 OR s LIKE 'a!%%' ESCAPE '!' ORDER BY x DESC LIMIT 3",
    "SELECT f, COUNT(DISTINCT s), SUM(a), AVG(n), MAX(ts) FROM t GROUP BY ALL HAVING COUNT(*) > 0",
    "SELECT t.a, u.s FROM t LEFT JOIN u ON t.a = u.a WHERE t.b IN (SELECT a + 1 FROM u)",
    "SELECT SUM(a) OVER (PARTITION BY f ORDER BY d ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING) FROM "
    "t",
    "SELECT LAG(s, 2, 'z') OVER (ORDER BY b), NTILE(3) OVER (ORDER BY x) FROM t QUALIFY a > 0",
    "SELECT DATEADD(month, 1, d), DATE_TRUNC('week', ts), DATEDIFF(day, d, ts) FROM t WHERE a = 0",
    "SELECT SUBSTR(s, -2, a), LPAD(s, 9, 'é'), SPLIT_PART(s, '_', -1), UPPER(s) || s FROM t",
    "SELECT ROUND(n, -2), x / 3, b % 7, TRY_CAST(x AS DECIMAL(9,2)), ABS(a) FROM t WHERE f",
    "WITH c AS (SELECT a FROM t UNION SELECT a FROM u) SELECT MEDIAN(a) FROM c EXCEPT SELECT 1",
    "SELECT CASE WHEN y IS NULL THEN tm::VARCHAR ELSE COALESCE(s, 'x') END FROM t AT (VERSION => "
    "3)",
    "EXPLAIN SELECT 1 FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.a = t.a) AND d > '2020-01-01'",
};

Connection& SharedConnection() {
  static Connection connection = [] {
    Connection made =
        Database::Temporary({.threads = 1, .memory_limit_bytes = kMemoryLimitBytes}).Connect();
    for (const ScriptStatement& statement : SplitScript(kTables)) made.Execute(statement.text);
    return made;
  }();
  return connection;
}

void RunQuery(const std::string& sql) {
  Result result = SharedConnection().Execute(sql);
  // The first batch will do, and a cross join may have many.
  const std::optional<ResultBatch> batch = result.Next();
  std::string text;
  for (size_t row = 0; batch && row < batch->rows(); ++row) {
    for (size_t column = 0; column < result.columns().size(); ++column) {
      batch->AppendText(row, column, text);
    }
  }
}

bool ReadStatement(const ScriptStatement& statement, bool runs_queries) {
  try {
    const syntax::Statement parsed = syntax::ParseStatement(statement.text);
    if (!runs_queries) return true;
    // Any other would change the tables, and make an input's outcome depend on those before it.
    if (std::holds_alternative<syntax::QueryPtr>(parsed) ||
        std::holds_alternative<syntax::Explain>(parsed) ||
        std::holds_alternative<syntax::ExplainChange>(parsed)) {
      RunQuery(statement.text);
    }
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal || error.kind() == ErrorKind::kCorruption) throw;
    Invariant(error.position().value_or(0) <= statement.text.size(), "an error is in its text");
    Invariant(!FormatError(error, statement.text, statement.origin).empty(), "it has a message");
    return false;
  }
}

std::vector<ScriptStatement> SplitInPieces(std::string_view script) {
  constexpr size_t kPieceBytes = 7;
  ScriptSplitter splitter;
  std::vector<ScriptStatement> statements;
  const auto take = [&] {
    while (auto statement = splitter.Next()) statements.push_back(*std::move(statement));
  };
  for (size_t first = 0; first < script.size(); first += kPieceBytes) {
    splitter.Append(script.substr(first, kPieceBytes));
    take();
  }
  splitter.Close();
  take();
  return statements;
}

void AddStatementsOf(const std::filesystem::path& logic_test, std::set<std::string>& seeds) {
  std::ifstream file(logic_test);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("statement ") && !line.starts_with("query ")) continue;
    std::string sql;
    while (std::getline(file, line) && !line.empty() && line != "----") sql += line + '\n';
    seeds.insert(sql);
  }
}

bool ReadScript(std::string_view script, bool runs_queries) {
  const std::vector<ScriptStatement> statements = SplitScript(script);
  Invariant(std::ranges::equal(statements, SplitInPieces(script), {}, &ScriptStatement::text,
                               &ScriptStatement::text),
            "a script splits alike however it arrives");
  bool is_taken = true;
  for (const ScriptStatement& each : statements) is_taken &= ReadStatement(each, runs_queries);
  return is_taken;
}

}  // namespace

bool ReadSql(std::string_view input) { return ReadScript(input, /*runs_queries=*/false); }

bool ReadQuery(std::string_view input) { return ReadScript(input, /*runs_queries=*/true); }

std::vector<std::string> SqlSeeds() {
  std::set<std::string> seeds;
  for (const auto& entry : std::filesystem::directory_iterator("tests/sql/cases")) {
    AddStatementsOf(entry.path(), seeds);
  }
  return {seeds.begin(), seeds.end()};
}

std::vector<std::string> QuerySeeds() {
  std::vector<std::string> seeds(std::begin(kQueries), std::end(kQueries));
  for (const std::string& query : seeds) RunQuery(query);
  // Most others name tables of their own, and would end at binding.
  std::ranges::copy_if(SqlSeeds(), std::back_inserter(seeds), [](const std::string& sql) {
    return sql.starts_with("SELECT") && sql.find("FROM") == std::string::npos;
  });
  return seeds;
}

}  // namespace drumlin::fuzz
