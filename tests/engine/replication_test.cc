// What of replication depends on the clock: schedules, lag, and the secondary's own retention.
#include "engine/replication/schedule.h"
#include "tests/engine/retention_fixture.h"

namespace drumlin {
namespace {

constexpr int64_t kMinute = 60'000'000;

class Replication : public RetentionFixture {
 protected:
  std::string OnStandby(const std::string& sql) {
    Result result = standby.Execute(sql);
    return RowsOf(result);
  }

  size_t FilesOnStandby() const {
    return std::distance(std::filesystem::directory_iterator(standby_path + "/data"), {});
  }

  size_t DueRefreshes() {
    const std::vector<RefreshReport> refreshes = connection.Maintain().refreshes;
    for (const RefreshReport& refresh : refreshes) EXPECT_EQ(refresh.error, "");
    return refreshes.size();
  }

  void CreateGroup(const std::string& schedule) {
    Sql("CREATE FAILOVER GROUP g ALLOWED_DATABASES = main TARGET = '" + standby_path +
        "' REPLICATION_SCHEDULE = '" + schedule + "'");
  }

  const std::string standby_path = folder / "standby";
  Connection standby =
      Database(standby_path, {.threads = 1, .clock = database.options().clock}).Connect();
};

TEST_F(Replication, MaintenanceHonoursTheScheduleAndItsSuspension) {
  Sql("CREATE TABLE t AS SELECT 1 AS i");
  CreateGroup("10 MINUTE");
  EXPECT_EQ(DueRefreshes(), 1);
  Sql("UPDATE t SET i = 2");
  Advance(10 * kMinute - 1);
  EXPECT_EQ(DueRefreshes(), 0);
  EXPECT_EQ(OnStandby("SELECT i FROM t"), "1");
  Advance(1);
  EXPECT_EQ(DueRefreshes(), 1);
  EXPECT_EQ(OnStandby("SELECT i FROM t"), "2");

  Sql("ALTER FAILOVER GROUP g SUSPEND");
  Advance(kDay);
  EXPECT_EQ(DueRefreshes(), 0);
  Sql("ALTER FAILOVER GROUP g RESUME");
  EXPECT_EQ(DueRefreshes(), 1);
  Advance(9 * kMinute);
  Sql("ALTER FAILOVER GROUP g REFRESH");
  Advance(9 * kMinute);
  EXPECT_EQ(DueRefreshes(), 0);
  Advance(-kDay);
  EXPECT_EQ(DueRefreshes(), 1);
  EXPECT_TRUE(standby.Maintain().refreshes.empty());
  Sql("ALTER FAILOVER GROUP g UNSET REPLICATION_SCHEDULE");
  Advance(2 * kDay);
  EXPECT_EQ(DueRefreshes(), 0);
}

TEST_F(Replication, LagIsWhatAFailoverWouldLose) {
  const std::string history =
      "SELECT lag_seconds::INT, commits_behind, is_current FROM "
      "information_schema.database_replication_usage_history";
  Sql("CREATE TABLE t AS SELECT 1 AS i");
  connection.Replicate(standby_path);
  Advance(90 * kSecond);
  Sql("INSERT INTO t VALUES (2)");
  Sql("INSERT INTO t VALUES (3)");
  EXPECT_EQ(Sql(history), "90,2,true");
  EXPECT_EQ(OnStandby(history), "90,NULL,true");
  connection.Replicate(standby_path);
  Advance(30 * kSecond);
  EXPECT_EQ(Sql(history), "90,NULL,false;30,0,true");

  EXPECT_NEAR(standby.Promote().lag_seconds, 30, 0.001);
  Advance(kDay);
  EXPECT_EQ(OnStandby(history), "90,NULL,false;30,NULL,false");
}

TEST_F(Replication, ATimeGivesTheLastRefreshPointBeforeIt) {
  Sql("CREATE TABLE t AS SELECT 1 AS i");
  for (int i = 2; i <= 5; ++i) {
    Advance(10 * kSecond);
    Sql("UPDATE t SET i = " + std::to_string(i));
    if (i == 2 || i == 5) connection.Replicate(standby_path);
  }
  EXPECT_EQ(Sql("SELECT i FROM t AT(OFFSET => -5)"), "4");
  EXPECT_EQ(OnStandby("SELECT i FROM t AT(OFFSET => -5)"), "2");
  EXPECT_EQ(OnStandby("SELECT i FROM t AT(OFFSET => -30)"), "2");
  EXPECT_EQ(OnStandby("SELECT i FROM t AT(OFFSET => 0)"), "5");
  EXPECT_TRUE(Throws([&] { OnStandby("SELECT i FROM t AT(OFFSET => -31)"); }, ErrorKind::kBinding,
                     "TIMESTAMP => '2020-09-13 12:26:50"));
}

TEST_F(Replication, TheSecondaryFreesItsOwnHistory) {
  Sql("CREATE TRANSIENT TABLE t AS SELECT 1 AS i");
  connection.Replicate(standby_path);
  Sql("UPDATE t SET i = 2");
  connection.Replicate(standby_path);
  Advance(kDay - kSecond);
  EXPECT_EQ(standby.Maintain().files_deleted, 0);
  Advance(2 * kSecond);
  EXPECT_EQ(standby.Maintain().files_deleted, 1);
  EXPECT_EQ(connection.Replicate(standby_path).files_copied, 0);
  EXPECT_EQ(OnStandby("SELECT i FROM t"), "2");
}

TEST_F(Replication, ATableThatTheSecondaryHasPurgedComesBackWithItsUndrop) {
  Sql("CREATE TRANSIENT TABLE t AS SELECT 1 AS i");
  Sql("CREATE STREAM s ON TABLE t");
  Sql("UPDATE t SET i = 2");
  connection.Replicate(standby_path);
  Sql("DROP TABLE t");
  connection.Replicate(standby_path);
  Sql("UNDROP TABLE t");
  Advance(20 * kDay);
  EXPECT_EQ(standby.Maintain().tables_purged, 1);
  EXPECT_EQ(FilesOnStandby(), 0);

  Advance(-19 * kDay);
  EXPECT_EQ(connection.Replicate(standby_path).files_copied, 2);
  standby.Maintain();
  EXPECT_EQ(OnStandby("SELECT i, metadata$action FROM s"), "1,DELETE;2,INSERT");
  EXPECT_TRUE(standby.Check().problems.empty());
}

TEST_F(Replication, AnInterruptedRefreshIsGivenUpAfterAWeek) {
  MakeNumbers("t", 10, 1);
  connection.OnProgress([&](const Progress& /*progress*/) { connection.Cancel(); });
  EXPECT_TRUE(Throws([&] { connection.Replicate(standby_path); }, ErrorKind::kCancelled, ""));
  const size_t left = FilesOnStandby();
  ASSERT_GT(left, 0);
  std::filesystem::resize_file(*std::filesystem::directory_iterator(standby_path + "/data"), 5);
  Advance(7 * kDay - kSecond);
  EXPECT_EQ(standby.Maintain().files_deleted, 0);
  Advance(2 * kSecond);
  EXPECT_EQ(standby.Maintain().orphans_deleted, left);
}

// Minutes from Sunday, 2020-09-13 12:26:40 to the next refresh, rounded up.
int64_t MinutesUntil(const std::string& cron) {
  constexpr int64_t kNow = 1'600'000'000'000'000;
  return (Schedule("USING CRON " + cron + " UTC").NextMicros(kNow, kNow) - kNow) / kMinute + 1;
}

TEST(CronSchedule, FindsTheNextMatchingMinute) {
  EXPECT_EQ(MinutesUntil("* * * * *"), 1);
  EXPECT_EQ(MinutesUntil("26 * * * *"), 60);
  EXPECT_EQ(MinutesUntil("*/20 * * * *"), 14);
  EXPECT_EQ(MinutesUntil("5/20 * * * *"), 19);
  EXPECT_EQ(MinutesUntil("10,28-40/4 * * * *"), 2);
  EXPECT_EQ(MinutesUntil("26 12 * * MON-fri"), 1440);
  EXPECT_EQ(MinutesUntil("26 12 * * 0"), 7 * 1440);
  EXPECT_EQ(MinutesUntil("26 12 15 * SAT"), 2 * 1440);
  EXPECT_EQ(MinutesUntil("26 12 1 OCT *"), 18 * 1440);
  EXPECT_EQ(MinutesUntil("26 12 29 2 *"), 1264 * 1440);
}

}  // namespace
}  // namespace drumlin
