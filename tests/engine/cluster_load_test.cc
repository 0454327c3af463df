#include "tests/engine/cluster_writes_fixture.h"

namespace drumlin {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ClusterLoadTest : public ClusterWritesFixture {
 protected:
  // Loads the files both ways, as the tables a and b.
  void ExpectAsLocal(const Paths& files, LoadSettings settings = {.partition_rows = 300}) {
    settings.replace = true;
    local_notices.clear();
    shared_notices.clear();
    const LoadReport local = connection.LoadFiles("a", files, settings);
    const LoadReport report = shared.LoadFiles("b", files, settings);
    EXPECT_EQ(report.rows, local.rows);
    EXPECT_EQ(report.stored_bytes, local.stored_bytes);
    EXPECT_EQ(report.files_loaded, local.files_loaded);
    EXPECT_EQ(Sql("DESCRIBE TABLE b"), Sql("DESCRIBE TABLE a"));
    EXPECT_TRUE(SameRows("a", "b"));
    EXPECT_EQ(PartitionSizes("b"), PartitionSizes("a"));
    EXPECT_EQ(shared_notices, local_notices);
  }

  // Gives the error, which leaves no trace.
  std::string ExpectErrorAsLocal(const Paths& files) {
    const LoadSettings settings{.partition_rows = 300};
    const std::string local = ErrorOf([&] { connection.LoadFiles("t", files, settings); });
    EXPECT_EQ(ErrorOf([&] { shared.LoadFiles("t", files, settings); }), local);
    EXPECT_TRUE(!database.Exists() || CountDataFiles() == 0);
    return local;
  }

  std::string Exported(const std::string& name, int rows, int first) {
    connection.LoadFiles("source", {WriteFile("source.csv", Csv(rows, first))}, {.replace = true});
    connection.Export("source", folder / name);
    return folder / name;
  }

  const LoadSettings small{.partition_rows = 300};
};

TEST_F(ClusterLoadTest, OneLargeCsvIsCutBetweenRecordsForBothPasses) {
  ExpectAsLocal({WriteFile("a.csv", Csv(9000))});
  std::map<std::string, int> tasks = Tasks();
  EXPECT_GE(tasks["survey"], 4);
  EXPECT_GE(tasks["load"], 3);
  EXPECT_THAT(connection.Check().problems, IsEmpty());
}

TEST_F(ClusterLoadTest, FormatsMixAndTheirColumnsUnite) {
  ExpectAsLocal({Exported("a.parquet", 1700, 0), Exported("b.csv.gz", 1100, 2000),
                 WriteFile("empty.csv", "id\n"), Exported("c.arrow", 2500, 4000),
                 WriteFile("year=2024/d.tsv", "extra\tID\n1,5\t7.25\n"),
                 Exported("e.arrows", 50, 7000), WriteFile("f.csv", Csv(4000, 8000))});
  EXPECT_GE(shared_notices.size(), 3U);
  EXPECT_GE(Tasks()["load"], 3);
}

TEST_F(ClusterLoadTest, TheLastSectionOfACsvCanDecideATypeAndANotation) {
  std::string csv = "\xEF\xBB\xBFReport\n\nn;day;text\n";
  for (int i = 0; i < 9000; ++i) csv += std::to_string(i) + ";03/04/2026;\xEF\xBB\xBF\n";
  ExpectAsLocal({WriteFile("a.csv", csv + "1,5;03/25/2026;x\nNA;;\n")});
  EXPECT_GE(Tasks()["survey"], 2);
  EXPECT_EQ(Sql("SELECT MIN(day), SUM(n) FROM b"), "2026-03-04,40495501.5");
}

TEST_F(ClusterLoadTest, NoCutDropsACharacterThatLooksLikeAByteOrderMark) {
  std::string csv = "text\n";
  for (int i = 0; i < 30'000; ++i)
    csv += (i % 5 == 0 ? "" : "\xEF\xBB\xBF") + std::to_string(i) + "\n";
  ExpectAsLocal({WriteFile("a.csv", csv)}, {.partition_rows = 3000});
  EXPECT_GE(Tasks()["survey"], 3);
}

TEST_F(ClusterLoadTest, TextThatTurnsOutToBeWindows1252IsReadWhole) {
  ExpectAsLocal({WriteFile("a.csv", Csv(5000) + "1,2,2024-01-01,caf\xE9,x\n")});
  EXPECT_THAT(shared_notices, ElementsAre(HasSubstr("Windows-1252")));
}

TEST_F(ClusterLoadTest, OptionsReachTheWorkers) {
  std::string csv = "a title\n";
  for (int i = 0; i < 12'000; ++i) csv += std::to_string(i) + "|-|01/02/2026\n";
  ExpectAsLocal({WriteFile("a.txt", csv)}, {.partition_rows = 1000,
                                            .compression = "zstd",
                                            .csv = {.delimiter = '|',
                                                    .header = false,
                                                    .skip_rows = 1,
                                                    .null_texts = {"-"},
                                                    .date_order = DateOrder::kMonthFirst}});
  EXPECT_EQ(Sql("SELECT COUNT(column2), MAX(column3) FROM b"), "0,2026-01-02");
  ExpectAsLocal({WriteFile("none.csv", "x,y\n")}, {});
}

TEST_F(ClusterLoadTest, TheFirstFaultInRowOrderIsTheError) {
  const std::string rows = Csv(5000).substr(19);
  const std::string late = WriteFile("late.csv", Csv(5000) + "1,2\n" + rows + "\"open\n");
  const std::string early = WriteFile("early.csv", "id,k\n1\n");
  EXPECT_THAT(ExpectErrorAsLocal({late, early}), HasSubstr("late.csv, line 8"));
  EXPECT_THAT(ExpectErrorAsLocal({early, late}), HasSubstr("early.csv, line 2"));
  EXPECT_THAT(ExpectErrorAsLocal({WriteFile("a.parquet", "PAR1")}), HasSubstr("a.parquet"));
  EXPECT_TRUE(Throws([&] { shared.LoadFiles("t", {WriteFile("a.xyz", Csv(9000))}); },
                     ErrorKind::kUnsupported, "a.xyz: unknown format"));
  EXPECT_FALSE(database.Exists());

  Sql("CREATE TABLE t (id INT NOT NULL, k INT, day DATE, word TEXT, note TEXT)");
  const std::string wide = "1,9876543210,,,\n";
  EXPECT_THAT(ExpectErrorAsLocal({WriteFile("b.csv", Csv(5000) + wide + rows + wide)}),
              HasSubstr("9876543210"));
  EXPECT_THAT(ExpectErrorAsLocal({WriteFile("c.csv", Csv(5000) + ",1,,,\n" + rows + ",1,,,\n")}),
              HasSubstr("NULL in new row 5001"));
}

TEST_F(ClusterLoadTest, AStreamFileThatIsCutShortFailsAsLocally) {
  const std::string file = Exported("a.arrows", 900, 0);
  fs::resize_file(file, fs::file_size(file) - 8);
  const Paths files = {file, WriteFile("b.csv", Csv(3000))};
  const std::string local = ErrorOf([&] { connection.LoadFiles("t", files, small); });
  EXPECT_THAT(local, HasSubstr("truncated"));
  EXPECT_EQ(ErrorOf([&] { shared.LoadFiles("t", files, small); }), local);
}

TEST_F(ClusterLoadTest, LoadHistoryIsTheSameEitherWay) {
  const std::string first = WriteFile("a.csv", Csv(10));
  const std::string second = WriteFile("b.csv", Csv(10, 10));
  const std::string copy = WriteFile("copy.csv", Csv(10));
  connection.LoadFiles("t", {first});
  const LoadReport report = shared.LoadFiles("t", {first, second, copy}, {.skip_loaded = true});
  EXPECT_THAT(report.files_loaded, ElementsAre(second));
  EXPECT_THAT(shared_notices, ElementsAre(HasSubstr("under another name")));
  const Paths again = {second, WriteFile("copy2.csv", Csv(10, 10))};
  EXPECT_EQ(connection.LoadFiles("t", again, {.skip_loaded = true}).files_skipped, again);
}

TEST_F(ClusterLoadTest, ALoadJoinsAnOpenTransaction) {
  const Paths files = {WriteFile("a.csv", Csv(5000))};
  shared.LoadFiles("t", files, small);
  const size_t before = CountDataFiles();
  shared.Execute("BEGIN");
  shared.LoadFiles("t", files);
  EXPECT_EQ(connection.Maintain().orphans_deleted, 0U);
  Result result = shared.Execute("SELECT COUNT(DISTINCT id), COUNT(id + k) > 9000 FROM t");
  EXPECT_EQ(RowsOf(result), "5000,true");
  result = shared.Execute("ROLLBACK");
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM t"), "5000");
  EXPECT_EQ(CountDataFiles(), before);
}

TEST_F(ClusterLoadTest, ProgressRisesToTheEnd) {
  for (const std::optional<std::string>& key : {std::optional<std::string>(), {"k"}}) {
    std::vector<double> fractions;
    uint64_t rows = 0;
    shared.OnProgress([&](const Progress& progress) {
      if (progress.fraction) fractions.push_back(*progress.fraction);
      rows = progress.rows;
    });
    shared.LoadFiles("t", {WriteFile("a.csv", Csv(6000))},
                     {.partition_rows = 300, .cluster_by = key});
    EXPECT_GE(fractions.size(), 4U);
    EXPECT_TRUE(std::ranges::is_sorted(fractions));
    EXPECT_EQ(fractions.back(), 1);
    EXPECT_EQ(rows, 6000U);
  }
}

TEST_F(ClusterLoadTest, AFailedOrCancelledLoadCommitsNothingAndLeavesNoFile) {
  const Paths files = {WriteFile("a.csv", Csv(6000))};
  connection.LoadFiles("t", {WriteFile("old.csv", "x\n1\n")});
  const LoadSettings replace{.replace = true, .partition_rows = 300, .cluster_by = "k"};
  for (const std::string label : {"survey", "load", "sample", "deal", "sort"}) {
    BeforeTask(label, 2, [](ClusterTask&) { throw Error(ErrorKind::kIo, "the worker is lost"); });
    EXPECT_TRUE(Throws([&] { shared.LoadFiles("t", files, replace); }, ErrorKind::kIo, "lost"));
    EXPECT_EQ(CountDataFiles(), 1U) << label;
  }
  BeforeTask("load", 2, [&](ClusterTask&) { shared.Cancel(); });
  EXPECT_TRUE(Throws([&] { shared.LoadFiles("t", files, replace); }, ErrorKind::kCancelled, ""));
  EXPECT_EQ(CountDataFiles(), 1U);
  EXPECT_EQ(Sql("SELECT * FROM t"), "1");
}

TEST_F(ClusterLoadTest, MaintenanceSparesTheFilesOfARunningLoad) {
  size_t files_then = 0;
  BeforeTask("load", 3, [&](ClusterTask&) {
    files_then = CountDataFiles();
    const MaintenanceReport report = database.Connect().Maintain();
    EXPECT_EQ(report.files_deleted, 0U);
    EXPECT_THAT(report.foreign_files, IsEmpty());
    EXPECT_THAT(database.Connect().Check().notes.at(0).message, HasSubstr("a running write"));
  });
  shared.LoadFiles("t", {WriteFile("a.csv", Csv(6000))}, small);
  EXPECT_GT(files_then, 0U);
  EXPECT_THAT(connection.Check().problems, IsEmpty());
}

TEST_F(ClusterLoadTest, TasksThatRunTwiceAddTheirRowsOnce) {
  UseCluster({.twice = true, .shuffled = true});
  ExpectAsLocal({WriteFile("a.csv", Csv(6000))});
  EXPECT_EQ(connection.Maintain().orphans_deleted, 20U);
  EXPECT_EQ(CountDataFiles(), 40U);
  EXPECT_THAT(connection.Check().problems, IsEmpty());
}

TEST_F(ClusterLoadTest, MaintenanceDeletesWhatALateAndKilledTaskLeaves) {
  std::string late;
  BeforeTask("load", 1, [&](ClusterTask& task) {
    late = task.work;
    throw Error(ErrorKind::kIo, "the worker is lost");
  });
  const Paths files = {WriteFile("a.csv", Csv(6000))};
  EXPECT_TRUE(Throws([&] { shared.LoadFiles("t", files, small); }, ErrorKind::kIo, "lost"));
  connection.Maintain();
  Worker({.threads = 1}).Run(late, {});
  const size_t left = CountDataFiles();
  ASSERT_GE(left, 2U);
  fs::resize_file(*fs::directory_iterator(folder / "db/data"), 0);
  const std::string foreign = std::string(32, 'a') + ".partition";
  WriteFile("db/data/" + foreign, "");
  const MaintenanceReport report = connection.Maintain();
  EXPECT_EQ(report.orphans_deleted, left);
  EXPECT_THAT(report.foreign_files, ElementsAre(foreign));
}

TEST_F(ClusterLoadTest, AnInputThatAWorkerCannotSeeIsNamed) {
  const std::string file = WriteFile("a.csv", Csv(10));
  BeforeTask("fingerprint", 1, [&](ClusterTask&) { fs::remove(file); });
  EXPECT_THAT(ErrorOf([&] { shared.LoadFiles("t", {file}); }),
              testing::ContainsRegex("on worker test://.: it cannot see .*a.csv"));
  WriteFile("a.csv", Csv(10));
  BeforeTask("load", 1, [&](ClusterTask&) { WriteFile("a.csv", Csv(11)); });
  EXPECT_TRUE(Throws([&] { shared.LoadFiles("t", {file}); }, ErrorKind::kData,
                     "a.csv: it changed during the load"));
  EXPECT_EQ(CountPartitions(), 0U);
}

TEST_F(ClusterLoadTest, FilesThatTheClientCannotSeeAreNotCommitted) {
  BeforeTask("load", 2, [&](ClusterTask&) {
    for (const auto& file : fs::directory_iterator(folder / "db/data")) fs::remove(file);
  });
  EXPECT_TRUE(Throws([&] { shared.LoadFiles("t", {WriteFile("a.csv", Csv(6000))}, small); },
                     ErrorKind::kIo, "the client does not see"));
  EXPECT_EQ(CountDataFiles(), 0U);
}

TEST_F(ClusterLoadTest, AnArrowStreamIsLoadedByTheClient) {
  ArrowArrayStream stream{};
  connection.Execute("SELECT 1 AS x").ExportStream(&stream);
  EXPECT_EQ(shared.LoadStream("t", &stream).rows, 1U);
  EXPECT_THAT(shared_notices, ElementsAre(HasSubstr("by the client")));
  EXPECT_THAT(Tasks(), IsEmpty());
}

TEST_F(ClusterLoadTest, WorkersSealTheFilesOfAnEncryptedDatabase) {
  const std::string key_file = WriteFile("key", "0123456789abcdefghijklmnopqrstuv");
  fs::permissions(key_file, fs::perms::owner_read);
  Connection sealed = Database(folder / "sealed", {.threads = 2, .key_file = key_file}).Connect();
  UseCluster({.worker = {.threads = 1, .key_file = key_file}, .shuffled = true});
  sealed.UseCluster(cluster);
  const Paths files = {WriteFile("a.csv", Csv(6000))};
  const LoadSettings settings{.partition_rows = 300, .compression = "none", .cluster_by = "k"};
  sealed.LoadFiles("t", files, settings);
  sealed.LoadFiles("t", files);
  sealed.Recluster("t");
  for (const ClusterTask& task : cluster->TakeSubmitted()) {
    EXPECT_EQ(task.work.find("plain"), std::string::npos) << task.label;
  }
  for (const auto& file : fs::directory_iterator(folder / "sealed/data")) {
    std::ifstream in(file.path());
    EXPECT_EQ(std::string(std::istreambuf_iterator(in), {}).find("plain"), std::string::npos);
  }
  connection.LoadFiles("t", files);
  connection.LoadFiles("t", files);
  sealed.UseCluster(nullptr);
  Result result = sealed.Execute("SELECT HASH_AGG(*) FROM t");
  EXPECT_EQ(RowsOf(result), Sql("SELECT HASH_AGG(*) FROM t"));
  EXPECT_THAT(sealed.Check().problems, IsEmpty());
}

}  // namespace
}  // namespace drumlin
