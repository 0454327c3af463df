// UPDATE, DELETE and MERGE whose join, and whose changes, do not fit in memory.
#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

class DmlSpillTest : public DatabaseFixture {
 protected:
  DmlSpillTest() {
    MakeNumbers("numbers", 150'000, 10'000);
    Sql("CREATE TABLE t PARTITION_ROWS = 5000 AS SELECT i, 'old' || i AS s FROM numbers");
    // Half of its keys are in t, in another order.
    Sql("CREATE TABLE source PARTITION_ROWS = 5000 AS SELECT i * 7919 % 120000 * 2 + 30000 AS i, "
        "IFF(i % 9 = 0, NULL, 'a new and rather longer value ' || i) AS s FROM numbers WHERE i < "
        "120000");
  }

  // Runs `change`, in which the table is `t`, with ample memory on one copy and little on another.
  void ExpectSame(const std::string& verb, const std::string& rest) {
    Sql("CREATE TABLE held CLONE t");
    Sql("CREATE TABLE spilled CLONE t");
    const std::string counts = Sql(verb + " held t " + rest);
    Result result = tight.Execute(verb + " spilled t " + rest);
    EXPECT_EQ(RowsOf(result), counts);
    EXPECT_GT(result.profile().bytes_spilled_to_local_storage, 0);
    const std::string expected = Sql("SELECT * FROM held ORDER BY i");
    EXPECT_TRUE(Sql("SELECT * FROM spilled ORDER BY i") == expected);
    EXPECT_FALSE(Sql("SELECT * FROM t ORDER BY i") == expected);
  }

  Database small{path, {.threads = 2, .memory_limit_bytes = 12 << 20}};
  Connection tight = small.Connect();
};

TEST_F(DmlSpillTest, UpdateFrom) {
  ExpectSame("UPDATE", "SET s = source.s FROM source WHERE t.i = source.i");
}

TEST_F(DmlSpillTest, DeleteUsing) {
  ExpectSame("DELETE FROM", "USING source WHERE t.i = source.i");
}

TEST_F(DmlSpillTest, Merge) {
  ExpectSame("MERGE INTO",
             "USING source ON t.i = source.i WHEN MATCHED AND t.i % 3 = 0 THEN DELETE "
             "WHEN MATCHED THEN UPDATE SET s = source.s "
             "WHEN NOT MATCHED THEN INSERT VALUES (source.i, source.s)");
}

TEST_F(DmlSpillTest, TwoSourceRowsForOneRowAreStillAnError) {
  Sql("INSERT INTO source VALUES (30000, 'again')");
  EXPECT_TRUE(
      Throws([&] { tight.Execute("UPDATE t SET s = source.s FROM source WHERE t.i = source.i"); },
             ErrorKind::kData, "duplicate source rows"));
}

TEST_F(DmlSpillTest, ExplainAnalyzeShowsWhatEachStepSpilled) {
  const std::string query = "EXPLAIN ANALYZE SELECT MAX(source.s) FROM t JOIN source USING (i)";
  Result result = tight.Execute(query);
  const std::string plan = RowsOf(result);
  const std::string bytes = std::to_string(result.profile().bytes_spilled_to_local_storage);
  EXPECT_NE(plan.find("method: hash table, spilled in "), std::string::npos) << plan;
  EXPECT_NE(plan.find("(" + bytes + " bytes)"), std::string::npos) << plan;
  EXPECT_NE(plan.find("Spilled: " + bytes + " bytes to local"), std::string::npos) << plan;
  EXPECT_EQ(Sql(query).find("pilled"), std::string::npos);
}

}  // namespace
}  // namespace drumlin
