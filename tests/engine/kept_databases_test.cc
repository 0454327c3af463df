// Every later build must open the databases in kept_databases/. They are never written again: a new
// format gets a new folder, from the disabled test below. docs/reference/development.md has the
// steps.
#include <set>

#include "drumlin/encryption.h"
#include "storage/storage.h"
#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKeptFolder = "tests/engine/kept_databases";
constexpr int64_t kMinute = 60'000'000;
// 2027-01-01, UTC. The clock is the test's own, so that no history expires.
constexpr int64_t kWrittenAt = 1'798'761'600'000'000;

// A column for each type, and rows for more than one block.
constexpr const char* kEveryType = R"(
  WITH d AS (SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10)) AS v(d)),
    n AS (SELECT a.d * 121 + b.d * 11 + c.d AS n FROM d AS a, d AS b, d AS c)
  SELECT n::INTEGER AS n, 7::TINYINT AS same, n % 3 = 0 AS flag, (n - n % 200)::SMALLINT AS runs,
    IFF(n % 9 = 4, NULL, (n % 50 - 25)::BIGINT * 3000000019) AS wide,
    (n % 40 * 1.25)::DECIMAL(9, 2) AS price,
    (n % 7 * 12345678901234567890.5)::DECIMAL(38, 4) AS huge,
    IFF(n = 77, 'NaN'::DOUBLE, n % 64 / 8) AS ratio, (n % 10 / 4)::FLOAT AS single,
    DATEADD('day', n % 31, DATE '2026-01-01') AS day, TIME '10:11:12' AS noon,
    DATEADD('hour', n % 24, TIMESTAMP '1969-12-31 12:00:00') AS moment,
    IFF(n % 13 = 0, NULL, 'moraine ' || (n % 97)::VARCHAR || ' on Öland') AS note,
    ('b' || (n % 5)::VARCHAR)::BINARY AS bytes
  FROM n ORDER BY n)";

// Statement i runs at minute i.
std::vector<std::string> Statements() {
  std::vector<std::string> all = {
      "CREATE TABLE orders (id INT NOT NULL, city VARCHAR, amount DECIMAL(9, 2)) CLUSTER BY (city)",
      "INSERT INTO orders VALUES (1, 'Oslo', 10.5), (2, 'Lima', 20), (3, NULL, NULL)",
      "CREATE STREAM order_changes ON TABLE orders",
      "CREATE TABLE first_orders CLONE orders",
      "UPDATE orders SET amount = 25 WHERE id = 2",
      "DELETE FROM orders WHERE id = 3",
      "INSERT INTO orders VALUES (4, 'Kyiv', 40)",
      "ALTER TABLE orders ADD COLUMN paid BOOLEAN",
      "CREATE VIEW large AS SELECT id FROM orders WHERE amount > 20",
      "CREATE TABLE dropped AS SELECT 'kept' AS word",
      "DROP TABLE dropped"};
  for (const std::string_view encoding : kEncodingNames) {
    const std::string name(encoding);
    all.push_back("ALTER SESSION SET FORCE_ENCODING = '" + name + "'");
    const char* compression = name == "dictionary" ? "LZ4" : "ZSTD";
    all.push_back("CREATE TABLE as_" + name + " COMPRESSION = " + compression + " AS " +
                  kEveryType);
  }
  return all;
}

DatabaseOptions OptionsAt(const int64_t& now, const std::string& key_file) {
  return {.threads = 1, .clock = [&now] { return now; }, .key_file = key_file};
}

class KeptDatabase : public DatabaseFixture, public testing::WithParamInterface<const char*> {
 protected:
  KeptDatabase() {
    const fs::path kept = fs::path(kKeptFolder) / GetParam();
    fs::copy(kept, folder / "kept", fs::copy_options::recursive);
    const bool is_encrypted = kept.filename() == "encrypted";
    const fs::path key = kept.parent_path() / "example.key";
    connection = Database(folder / "kept", OptionsAt(now_, is_encrypted ? key : "")).Connect();
  }

 private:
  int64_t now_ = kWrittenAt + 60 * kMinute;
};

TEST_P(KeptDatabase, IsWhole) {
  const CheckReport report = connection.Check();
  EXPECT_TRUE(report.problems.empty());
  EXPECT_GT(report.rows, kEncodingNames.size() * 1331);
}

TEST_P(KeptDatabase, HasItsRowsHistoryCloneStreamAndView) {
  EXPECT_EQ(Sql("SELECT * FROM orders ORDER BY id"),
            "1,Oslo,10.50,NULL;2,Lima,25.00,NULL;4,Kyiv,40.00,NULL");
  const std::string first = "1,Oslo,10.50;2,Lima,20.00;3,NULL,NULL";
  EXPECT_EQ(Sql("SELECT * FROM first_orders ORDER BY id"), first);
  EXPECT_EQ(Sql("SELECT id, city, amount FROM orders AT(TIMESTAMP => '2027-01-01 00:03:30') "
                "ORDER BY id"),
            first);
  EXPECT_EQ(Sql("SELECT id, METADATA$ACTION, METADATA$ISUPDATE FROM order_changes ORDER BY 1, 2"),
            "2,DELETE,true;2,INSERT,true;3,DELETE,false;4,INSERT,false");
  EXPECT_EQ(Sql("SELECT * FROM large ORDER BY id"), "2;4");
  Sql("UNDROP TABLE dropped");
  EXPECT_EQ(Sql("SELECT * FROM dropped"), "kept");
}

TEST_P(KeptDatabase, GivesEveryTypeBackFromEveryEncoding) {
  const std::string expected = Sql(kEveryType);
  for (const std::string_view encoding : kEncodingNames) {
    EXPECT_TRUE(Sql("SELECT * FROM as_" + std::string(encoding)) == expected) << encoding;
  }
}

TEST_P(KeptDatabase, TakesFurtherChanges) {
  Sql("CREATE TABLE seen AS SELECT id FROM order_changes");
  Sql("UPDATE orders SET paid = TRUE WHERE id = 1");
  EXPECT_EQ(Sql("SELECT id, paid FROM order_changes ORDER BY METADATA$ACTION"), "1,NULL;1,true");
  EXPECT_TRUE(connection.Check().problems.empty());
}

INSTANTIATE_TEST_SUITE_P(Formats, KeptDatabase,
                         testing::Values("format1/plain", "format1/encrypted"));

// A forced encoding gives way where it cannot hold a column, so its table alone proves nothing.
TEST_F(DatabaseFixture, TheKeptDatabaseHasEveryEncoding) {
  fs::copy(fs::path(kKeptFolder) / "format1/plain", folder / "kept", fs::copy_options::recursive);
  const Storage storage(folder / "kept");
  std::set<Encoding> found;
  for (const TableSummary& summary : storage.ListTables()) {
    const auto table = storage.FindTable(summary.name);
    for (size_t column = 0; column < table->schema().size(); ++column) {
      found.insert(table->ReadChunk(0, column).chunk->encoding());
    }
  }
  EXPECT_EQ(found.size(), kEncodingNames.size());
}

TEST(KeptDatabases, DISABLED_WriteNew) {
  const fs::path target = fs::path(kKeptFolder) / "new";
  ASSERT_TRUE(fs::create_directories(target)) << target << " exists";
  const std::string key = target / "example.key";
  NewKeyFile(key);
  for (const auto& [name, key_file] : {std::pair{"plain", std::string()}, {"encrypted", key}}) {
    int64_t now = kWrittenAt;
    Connection writer = Database(target / name, OptionsAt(now, key_file)).Connect();
    for (const std::string& sql : Statements()) {
      writer.Execute(sql);
      now += kMinute;
    }
  }
}

}  // namespace
}  // namespace drumlin
