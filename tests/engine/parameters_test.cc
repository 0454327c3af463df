#include <cmath>
#include <limits>

#include "engine/results/encoded_parameters.h"
#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

using enum ErrorKind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kNanosPerDay = 86'400'000'000'000;

class ParametersTest : public DatabaseFixture {
 protected:
  std::string With(const std::string& sql, const Parameters& parameters) {
    Result result = connection.Execute(sql, parameters);
    return RowsOf(result);
  }

  // The types of the columns, then the rows.
  std::string Typed(const std::string& sql, const Parameters& parameters = {}) {
    Result result = connection.Execute(sql, parameters);
    std::string text;
    for (const ResultColumn& column : result.columns()) text += column.type + " ";
    return text + RowsOf(result);
  }

  StatementProfile ProfileWith(const std::string& sql, const Parameters& parameters) {
    Result result = connection.Execute(sql, parameters);
    RowsOf(result);
    return result.profile();
  }

  testing::AssertionResult Refuses(const std::string& sql, const Parameters& parameters,
                                   ErrorKind kind, const std::string& part) {
    return Throws([&] { With(sql, parameters); }, kind, part);
  }

  testing::AssertionResult ManyFails(const std::string& sql, const std::vector<Parameters>& sets,
                                     ErrorKind kind, const std::string& part) {
    return Throws([&] { connection.ExecuteMany(sql, sets); }, kind, part);
  }
};

std::vector<std::pair<Parameter, std::string>> ValuesAndTheirLiterals() {
  using P = Parameter;
  const std::string nines(38, '9');
  return {{nullptr, "NULL"},
          {true, "TRUE"},
          {-7, "-7"},
          {INT64_MIN, "-9223372036854775808"},
          {UINT64_MAX, "18446744073709551615"},
          {1.5, "1.5e0"},
          {0.0, "0e0"},
          {-0.0, "-0e0"},
          {std::nan(""), "'NaN'::DOUBLE"},
          {-kInfinity, "'-inf'::DOUBLE"},
          {0.1F, "0.1::FLOAT"},
          {"", "''"},
          {"'; DROP TABLE t; -- \\ ? :a é", R"('''; DROP TABLE t; -- \\ ? :a é')"},
          {std::string("a\0b", 3), R"('a\0b')"},
          {P::Binary{std::string("\xFF\0", 2)}, "X'FF00'"},
          {P::Decimal{"-12.50"}, "-12.50"},
          {P::Decimal{"+.05"}, "0.05"},
          {P::Decimal{"1.5E-7"}, "0.00000015"},
          {P::Decimal{"12e+3"}, "12000::DECIMAL(5,0)"},
          {P::Decimal{"-" + nines}, "-" + nines},
          {P::Decimal{"0." + nines}, "0." + nines},
          {P::Date{-1}, "DATE '1969-12-31'"},
          {P::Time{1000}, "TIME '00:00:00.000001'"},
          {P::Time{kNanosPerDay - 1}, "TIME '23:59:59.999999999'"},
          {P::Timestamp{-1}, "TIMESTAMP '1969-12-31 23:59:59.999999'"},
          {P::Timestamp{1, true}, "TIMESTAMP '1970-01-01 00:00:00.000000001'"},
          {P::Timestamp{1, true, true}, "TIMESTAMP_TZ '1970-01-01 01:00:00.000000001+01:00'"}};
}

TEST_F(ParametersTest, EachValueIsItsLiteral) {
  for (const auto& [value, literal] : ValuesAndTheirLiterals()) {
    EXPECT_EQ(Typed("SELECT ?", {value}), Typed("SELECT " + literal)) << literal;
  }
}

TEST_F(ParametersTest, TheResultCacheTellsAllValuesApart) {
  MakeNumbers("t", 1, 1);
  for (const bool is_repeat : {false, true}) {
    for (const auto& [value, literal] : ValuesAndTheirLiterals()) {
      EXPECT_EQ(ProfileWith("SELECT ? FROM t", {value}).result_reused, is_repeat) << literal;
      EXPECT_EQ(Typed("SELECT ? FROM t", {value}), Typed("SELECT " + literal)) << literal;
    }
  }
  const std::string sql = "SELECT :a || '-' || :b FROM t";
  EXPECT_EQ(With(sql, Parameters().Set("a", "xy").Set("b", "")), "xy-");
  EXPECT_EQ(With(sql, Parameters().Set("a", "x").Set("b", "y")), "x-y");
}

TEST_F(ParametersTest, EncodedValuesComeBack) {
  Parameters all;
  for (const auto& [value, literal] : ValuesAndTheirLiterals()) all.Add(value).Set(literal, value);
  const std::string bytes = EncodeParameters(all);
  const Parameters decoded = DecodeParameters(bytes);
  EXPECT_EQ(decoded.by_position().size(), all.by_position().size());
  EXPECT_EQ(EncodeParameters(decoded), bytes);
  EXPECT_TRUE(DecodeParameters("\x01\x7F").empty());
}

TEST_F(ParametersTest, ThreeStyles) {
  EXPECT_EQ(With("SELECT ? - ?, '?', -?::INT /* ? */", {5, 3, -4}), "2,?,4");
  EXPECT_EQ(With("SELECT :2-:1, :2::VARCHAR", {5, 3}), "-2,3");
  EXPECT_EQ(With("SELECT :a+:A, :from", Parameters().Set("A", 2).Set("from", "x").Set("spare", 0)),
            "4,x");
}

TEST_F(ParametersTest, StandsWhereverALiteralMay) {
  With("CREATE TABLE t PARTITION_ROWS = ? COMPRESSION = ? AS SELECT * FROM VALUES (?, ?), (?, ?)",
       {1, "zstd", 1, "ab", 2, "b%"});
  EXPECT_EQ(CountDataFiles(), 2);
  const std::string insert =
      connection.Execute("INSERT INTO t VALUES (?, ?)", {3, "c"}).statement_id();
  EXPECT_EQ(With("SELECT COUNT(*) FROM t BEFORE(STATEMENT => ?)", {insert}), "2");
  EXPECT_EQ(With("SELECT column1 FROM t ORDER BY ? DESC LIMIT ? OFFSET ?", {1, 1, 1}), "2");
  EXPECT_EQ(With("SELECT TOP ? column1 FROM t WHERE column1 IN (?, ?)", {1, 3, 2}), "2");
  EXPECT_EQ(With("SELECT column1 FROM t WHERE column2 LIKE ? ESCAPE ?", {"_!%", "!"}), "2");
  EXPECT_EQ(
      With("SELECT SUM(column1) OVER (ORDER BY column1 ROWS ? PRECEDING) s FROM t ORDER BY s", {1}),
      "1;3;5");
  EXPECT_EQ(With("SELECT DATE ? + INTERVAL ? DAY - INTERVAL ?", {"2024-02-28", 2, "1 year"}),
            Sql("SELECT DATE '2024-02-28' + INTERVAL 2 DAY - INTERVAL '1 year'"));
  EXPECT_EQ(With("SELECT EXTRACT(? FROM DATE '2024-03-01' + INTERVAL -? DAY)", {"day", 1}), "29");
  EXPECT_EQ(With("SHOW TABLES LIKE ?", {"x%"}), "");
  With("ALTER SESSION SET QUERY_TAG = ?", {"it's"});
  With("MERGE INTO t USING (SELECT ? k) ON column1 = k WHEN MATCHED THEN UPDATE SET column2 = ?",
       {1, "z"});
  With("UPDATE t SET column1 = ? WHERE column2 = ?", {9, "z"});
  With("DELETE FROM t WHERE column1 BETWEEN ? AND ?", {2, 3});
  EXPECT_EQ(Sql("SELECT * FROM t"), "9,z");
  EXPECT_EQ(Sql("SELECT MAX(query_tag) FROM information_schema.query_history"), "it's");
}

TEST_F(ParametersTest, MistakesAreNamed) {
  using P = Parameter;
  EXPECT_TRUE(Refuses("SELECT ?, ?", {1}, kUsage, "placeholder 2 has no value: 1 was given"));
  EXPECT_TRUE(Refuses("SELECT ?", {1, 2}, kUsage, "takes 1 parameter by position, but 2 were"));
  EXPECT_TRUE(Refuses("SELECT 1", {1}, kUsage, "takes 0 parameters"));
  EXPECT_TRUE(Refuses("SELECT :2", {1, 2}, kUsage, "parameter 1 has no placeholder :1"));
  EXPECT_TRUE(Refuses("SELECT :0", {1}, kUsage, "numbered from 1"));
  EXPECT_TRUE(Refuses("SELECT :99999999999999999999999", {1}, kUsage, "has no value"));
  EXPECT_TRUE(Refuses("SELECT ?, :1", {1}, kUsage, "one kind of placeholder"));
  EXPECT_TRUE(Refuses("SELECT ?1", {1}, kSyntax, "is written ?, :1 or :name"));
  EXPECT_TRUE(Refuses("SELECT :dest", {1}, kUsage, "none was given by name"));
  EXPECT_TRUE(Refuses("SELECT ?", Parameters().Set("a", 1), kUsage, "written :name"));
  EXPECT_TRUE(Refuses("SELECT :dest", Parameters().Set("dset", 1), kUsage, "mean \"dset\""));
  EXPECT_TRUE(Refuses("SELECT :a", Parameters().Set("a", 1).Set("A", 2), kUsage, "two values"));
  EXPECT_TRUE(Refuses("SELECT * FROM ?", {"t"}, kSyntax, "expected a table name"));
  EXPECT_TRUE(Refuses("SELECT TOP ? 1", {-1}, kBinding, "but the parameter is -1"));
  EXPECT_TRUE(Refuses("SELECT TOP ? 1", {nullptr}, kBinding, "but the parameter is NULL"));
  EXPECT_TRUE(Refuses("SELECT DATE ?", {1.5}, kBinding, "of type DOUBLE"));
  EXPECT_TRUE(Refuses("ALTER SESSION SET QUERY_TAG = ?", {nullptr}, kBinding, "is NULL"));
  EXPECT_TRUE(
      Refuses("SELECT 1, ?", {"\xC3"}, kData, "parameter 1: the string is not valid UTF-8"));
  for (const int64_t nanoseconds : {int64_t{-1}, kNanosPerDay}) {
    EXPECT_TRUE(Refuses("SELECT ?", {P::Time{nanoseconds}}, kData, "not a time of day"));
  }
  for (const char* digits :
       {"", ".", "1e", "1e38", "1e-39", "1e99999", "NaN", "1,5", "+-1", " 1"}) {
    EXPECT_TRUE(Refuses("SELECT ?", {P::Decimal{digits}}, kData, "not a DECIMAL")) << digits;
  }
  EXPECT_TRUE(Refuses("SELECT ?::TIMESTAMP", {P::Date{INT32_MAX}}, kData, "range"));
}

TEST_F(ParametersTest, AStoredDefinitionTakesNone) {
  MakeNumbers("t", 1, 1);
  EXPECT_TRUE(Refuses("CREATE VIEW v AS SELECT ? a", {1}, kUnsupported, "a view cannot hold"));
  EXPECT_TRUE(Refuses("ALTER TABLE t CLUSTER BY (i % ?)", {2}, kUnsupported, "key cannot hold"));
  With("CREATE TABLE u CLUSTER BY (i) AS SELECT i + ? AS i FROM t", {5});
  EXPECT_EQ(Sql("SELECT i FROM u"), "5");
}

TEST_F(ParametersTest, PrunesAsALiteralDoes) {
  MakeNumbers("t", 1000, 100);
  const StatementProfile written = ProfileOf("SELECT * FROM t WHERE i BETWEEN 150 AND 249.5");
  const StatementProfile bound =
      ProfileWith("SELECT * FROM t WHERE i BETWEEN ? AND ?", {150, Parameter::Decimal{"249.5"}});
  EXPECT_EQ(bound.partitions_scanned, 2);
  EXPECT_EQ(bound.scans[0].predicates[0].text, written.scans[0].predicates[0].text);
}

TEST_F(ParametersTest, ALongList) {
  constexpr int kItems = 100'000;
  MakeNumbers("t", 1000, 100);
  std::string marks = "?";
  Parameters items = {-1};
  for (int i = 1; i < kItems; ++i) {
    marks += ",?";
    items.Add(898 + 2 * i);
  }
  const std::string sql = "SELECT COUNT(*) FROM t WHERE i IN (" + marks + ")";
  EXPECT_EQ(ProfileWith(sql, items).partitions_scanned, 1);
  EXPECT_EQ(With(sql, items), "50");
}

TEST_F(ParametersTest, TheHistoryAndTheAdvisorSeeTheValues) {
  MakeNumbers("t", 1000, 100);
  With("SELECT * FROM t WHERE i = ? OR ? IS NULL", {7, "x"});
  With("SELECT * FROM t WHERE i < :top", Parameters().Set("top", 300));
  EXPECT_EQ(Sql("SELECT bind_values FROM information_schema.query_history"),
            R"(NULL;{"1":{"type":"INTEGER","value":"7"},"2":{"type":"VARCHAR","value":"x"}};)"
            R"({"top":{"type":"INTEGER","value":"300"}})");
  connection.Plan("SELECT * FROM t");
  EXPECT_NEAR(connection.Advise("t").baseline.scanned_fraction, (0.1 + 0.3) / 2, 1e-9);
}

TEST_F(ParametersTest, RowsChanged) {
  const auto changed = [&](const char* sql) { return connection.Execute(sql).rows_changed(); };
  EXPECT_EQ(changed("CREATE TABLE t (i INT)"), std::nullopt);
  EXPECT_EQ(changed("INSERT INTO t VALUES (1), (2), (3)"), 3);
  EXPECT_EQ(changed("UPDATE t SET i = 0 WHERE i > 5"), 0);
  EXPECT_EQ(changed("MERGE INTO t USING (VALUES (3), (4)) ON i = column1 WHEN MATCHED THEN DELETE "
                    "WHEN NOT MATCHED THEN INSERT VALUES (column1)"),
            2);
  EXPECT_EQ(changed("SELECT 1 AS \"number of rows inserted\""), std::nullopt);
}

TEST_F(ParametersTest, ManySetsShareTheirPartitions) {
  constexpr int kSets = 20'000;
  Sql("CREATE TABLE t (i INT, s VARCHAR)");
  std::vector<Parameters> sets;
  sets.reserve(kSets);
  for (int i = 0; i < kSets; ++i) sets.push_back({i, std::to_string(i)});
  EXPECT_EQ(connection.ExecuteMany("INSERT INTO t VALUES (?, ?)", sets), kSets);
  EXPECT_EQ(CountDataFiles(), 1);
  EXPECT_EQ(Sql("SELECT COUNT(DISTINCT i), COUNT_IF(s::INT = i) FROM t"), "20000,20000");
  EXPECT_EQ(Sql("SELECT MAX(rows_inserted) FROM information_schema.query_history"), "20000");
  EXPECT_EQ(connection.ExecuteMany("DELETE FROM t WHERE i = ?", {}), 0);
}

TEST_F(ParametersTest, ManySetsActAsIfRunOneByOne) {
  const std::vector<Parameters> sets = {
      {nullptr}, {INT64_MAX / 2}, {2.5}, {"12"}, {Parameter::Decimal{"-0.50"}}, {3}};
  for (const char* sql :
       {"INSERT INTO t VALUES (:1, :1, :1)", "INSERT INTO t (s, d) VALUES (:1, DEFAULT), ('x', :1)",
        "INSERT INTO t (s, I) VALUES (:1, :1)", "INSERT INTO t (s, i) VALUES (:1 + 1, 7)",
        "INSERT INTO t (i) VALUES (:1::BIGINT)",
        "INSERT INTO t (i, s) VALUES ((SELECT COUNT(*) FROM t), ?)",
        "INSERT INTO t (s, i) SELECT ?, COUNT(*) FROM t", "UPDATE t SET s = s || ?",
        "INSERT OVERWRITE INTO t (s) VALUES (?)"}) {
    const auto rows_after = [&](const std::function<uint64_t()>& run) {
      Sql("CREATE OR REPLACE TABLE t (i BIGINT, d DOUBLE, s VARCHAR) AS SELECT 0, 0, 'a'");
      const std::string changed = std::to_string(run());
      return changed + ":" + Sql("SELECT * FROM t");
    };
    const std::string together = rows_after([&] { return connection.ExecuteMany(sql, sets); });
    const std::string singly = rows_after([&] {
      uint64_t changed = 0;
      for (const Parameters& set : sets) changed += *connection.Execute(sql, set).rows_changed();
      return changed;
    });
    EXPECT_EQ(together, singly) << sql;
  }
}

TEST_F(ParametersTest, ManySetsFailTogether) {
  Sql("CREATE TABLE t (i INT NOT NULL) AS SELECT 1");
  const auto try_all = [&] {
    EXPECT_TRUE(ManyFails("INSERT INTO t VALUES (?)", {{5}, {"x"}}, kData, "parameter set 2: "));
    EXPECT_TRUE(ManyFails("INSERT INTO t VALUES (?)", {{5}, {nullptr}}, kData, "NOT NULL"));
    EXPECT_TRUE(ManyFails("INSERT INTO t VALUES (?)", {{5}, {6, 7}}, kUsage, "parameter set 2: "));
    EXPECT_TRUE(ManyFails("UPDATE t SET i = i + 8 / ?", {{2}, {1}, {0}}, kData, "set 3: "));
    EXPECT_TRUE(ManyFails("SELECT ?", {{1}}, kUsage, "only an INSERT"));
  };
  try_all();
  EXPECT_FALSE(connection.in_transaction());
  EXPECT_EQ(Sql("SELECT * FROM t"), "1");
  EXPECT_EQ(CountDataFiles(), 1);

  Connection other = database.Connect();
  other.Execute("ALTER SESSION SET LOCK_TIMEOUT = 0");
  Sql("BEGIN");
  Sql("INSERT INTO t VALUES (2)");
  try_all();
  EXPECT_EQ(other.Execute("UPDATE t SET i = 10").rows_changed(), 1);
  EXPECT_EQ(connection.ExecuteMany("UPDATE t SET i = i * ? WHERE i < 10", {{2}, {3}}), 2);
  Result unseen = other.Execute("SELECT * FROM t");
  EXPECT_EQ(RowsOf(unseen), "10");
  Sql("COMMIT");
  EXPECT_EQ(Sql("SELECT * FROM t ORDER BY i"), "10;12");
}

TEST_F(ParametersTest, APlanHasTheCountsOfTheRun) {
  MakeNumbers("n", 1000, 100);
  Sql("CREATE TABLE t PARTITION_ROWS = 100 AS SELECT i, i % 7 AS m, i * 3 AS wide FROM n");
  Sql("CREATE VIEW v AS SELECT * FROM t WHERE i >= (SELECT SUM(i % 2) FROM n WHERE i < 600)");
  for (const char* sql :
       {"SELECT wide FROM t WHERE i < ? AND m = 3", "SELECT m FROM v WHERE i < ?",
        "SELECT m FROM t WHERE i = ? UNION ALL SELECT i FROM n", "SELECT * FROM t WHERE i = -?"}) {
    const QueryPlan plan = connection.Plan(sql, {450});
    const StatementProfile run = ProfileWith(sql, {450});
    ASSERT_EQ(plan.scans.size(), run.scans.size()) << sql;
    for (size_t i = 0; i < run.scans.size(); ++i) {
      const auto counts = [](const auto& scan) {
        std::vector<std::pair<std::string, uint64_t>> predicates;
        predicates.reserve(scan.predicates.size());
        for (const auto& one : scan.predicates)
          predicates.emplace_back(one.text, one.partitions_pruned);
        return std::tuple(scan.table, scan.partitions_total, scan.partitions_scanned,
                          scan.bytes_scanned, predicates);
      };
      EXPECT_EQ(counts(plan.scans[i]), counts(run.scans[i])) << sql;
    }
  }
}

TEST_F(ParametersTest, APlanReadsNoFile) {
  MakeNumbers("t", 1000, 100);
  std::filesystem::remove_all(folder / "db/data");
  Connection cold = Database(path).Connect();
  const QueryPlan plan = cold.Plan("SELECT i AS k FROM t WHERE i >= ?", {750});
  EXPECT_EQ(plan.columns[0].name, "k");
  EXPECT_EQ(plan.scans[0].rows_total, 1000);
  EXPECT_EQ(plan.scans[0].rows_scanned, 300);
  EXPECT_GT(plan.scans[0].bytes_scanned, 0);
  EXPECT_NE(plan.text.find("3 of 10 after pruning"), std::string::npos);
  EXPECT_TRUE(Throws([&] { cold.Plan("DELETE FROM t"); }, kUsage, "only a query"));
}

}  // namespace
}  // namespace drumlin
