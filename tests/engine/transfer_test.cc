#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

using Paths = std::vector<std::string>;

class TransferTest : public DatabaseFixture {
 protected:
  TransferTest() {
    connection.OnNotice([this](std::string_view text) { notices.append(text).append("\n"); });
  }

  bool Noticed(const std::string& part) const { return notices.find(part) != std::string::npos; }

  ArrowArrayStream StreamOf(const std::string& sql) {
    ArrowArrayStream stream{};
    database.Connect().Execute(sql).ExportStream(&stream);
    return stream;
  }

  std::string notices;
};

TEST_F(TransferTest, ALoadCreatesThenAppendsByName) {
  const LoadReport first = connection.LoadFiles("My Table", {WriteFile("a.csv", "x,y\n1,a\n")});
  EXPECT_TRUE(first.created);
  const LoadReport second = connection.LoadFiles(
      "main.public.\"my table\"", {WriteFile("b.csv", "Y,X\nb,2\n"), WriteFile("c.csv", "x\n3\n")});
  EXPECT_FALSE(second.created);
  EXPECT_EQ(second.table, "My Table");
  EXPECT_EQ(second.rows, 2U);
  EXPECT_EQ(Sql("SELECT * FROM \"My Table\""), "1,a;2,b;3,NULL");
}

TEST_F(TransferTest, AFileIsNoTableName) {
  const std::string file = WriteFile("a.csv", "x\n1\n");
  for (const std::string name : {"data/a.csv", "a.csv", ""}) {
    EXPECT_TRUE(Throws([&] { connection.LoadFiles(name, {file}); }, ErrorKind::kUsage, "name"));
  }
  EXPECT_FALSE(database.Exists());
}

TEST_F(TransferTest, AllFilesCommitOrNone) {
  const std::string good = WriteFile("good.csv", "x\n1\n");
  connection.LoadFiles("t", {good});
  const Paths files = {good, WriteFile("bad.csv", "x\n2\nthree\n")};
  EXPECT_TRUE(Throws([&] { connection.LoadFiles("t", files); }, ErrorKind::kData, "bad.csv"));
  const Paths ragged = {good, WriteFile("ragged.csv", "x\n2\n3,4,5\n6\n")};
  EXPECT_TRUE(Throws([&] { connection.LoadFiles("t", ragged, {.replace = true}); },
                     ErrorKind::kData, "ragged.csv"));
  EXPECT_EQ(Sql("SELECT x FROM t"), "1");
  EXPECT_EQ(CountDataFiles(), 1U);
}

TEST_F(TransferTest, ANewTableKeepsItsOptionsAndAnAppendDoesNot) {
  const Paths files = {WriteFile("a.csv", "x\n1\n2\n3\n4\n")};
  EXPECT_EQ(
      connection.LoadFiles("t", files, {.partition_rows = 2, .compression = "lz4"}).partitions, 2U);
  EXPECT_EQ(connection.LoadFiles("t", files, {.partition_rows = 1}).partitions, 4U);
  EXPECT_EQ(connection.LoadFiles("t", files).partitions, 2U);
  EXPECT_TRUE(Sql("SHOW TABLES").ends_with(",8,2,LZ4,1,14,,OFF"));
  EXPECT_TRUE(Throws([&] { connection.LoadFiles("t", files, {.compression = "zip"}); },
                     ErrorKind::kUsage, "zip"));
}

TEST_F(TransferTest, ReplaceStartsAfresh) {
  const Paths old_files = {WriteFile("a.csv", "x\n1\n")};
  connection.LoadFiles("t", old_files);
  EXPECT_TRUE(Throws([&] { connection.LoadFiles("t", old_files, {.append = false}); },
                     ErrorKind::kBinding, "already exists"));
  connection.LoadFiles("t", {WriteFile("b.csv", "x,y\n2,b\n")}, {.replace = true});
  connection.LoadFiles("t", old_files, {.skip_loaded = true});
  EXPECT_EQ(Sql("SELECT * FROM t"), "2,b;1,NULL");
}

TEST_F(TransferTest, SkipLoadedGoesByContent) {
  const std::string a = WriteFile("in/a.csv", "x\n1\n");
  const std::string b = WriteFile("in/b.csv", "x\n2\n");
  const Paths input = {folder / "in"};
  connection.LoadFiles("t", input);

  WriteFile("in/b.csv", "x\n22\n");
  const std::string copy = WriteFile("in/c.csv", "x\n1\n");
  const std::string d = WriteFile("in/d.csv", "x\n4\n");
  const LoadReport report = connection.LoadFiles("t", input, {.skip_loaded = true});
  EXPECT_EQ(report.files_skipped, (Paths{a, copy}));
  EXPECT_EQ(report.files_loaded, (Paths{b, d}));
  EXPECT_TRUE(Noticed("b.csv: changed")) << notices;
  EXPECT_TRUE(Noticed("c.csv: the same bytes")) << notices;

  EXPECT_EQ(connection.LoadFiles("t", input, {.skip_loaded = true}).files_skipped.size(), 4U);
  EXPECT_EQ(Sql("SELECT x FROM t"), "1;2;22;4");
  EXPECT_FALSE(Noticed("again"));
  EXPECT_EQ(connection.LoadFiles("t", {a}).rows, 1U);
  EXPECT_TRUE(Noticed("a.csv: loaded before, and now again")) << notices;
}

TEST_F(TransferTest, ProgressReachesTheWhole) {
  Progress last;
  connection.OnProgress([&last](const Progress& progress) { last = progress; });
  MakeNumbers("t", 1000, 100);
  EXPECT_EQ(last.rows, 1000U);
  EXPECT_EQ(last.fraction, 1.0);
}

TEST_F(TransferTest, ACancelledLoadLeavesNothing) {
  MakeNumbers("t", 10, 100);
  connection.OnProgress([this](const Progress& progress) {
    if (progress.rows > 0) connection.Cancel();
  });
  EXPECT_TRUE(Throws([&] { MakeNumbers("t", 1000, 100); }, ErrorKind::kCancelled, "cancelled"));
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM t"), "10");
  EXPECT_EQ(CountDataFiles(), 1U);
}

TEST_F(TransferTest, AResultStreamsAsArrow) {
  MakeNumbers("t", 5000, 1000);
  ArrowArrayStream stream = StreamOf("SELECT i::BIGINT AS n FROM t");
  ArrowSchema schema{};
  ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
  EXPECT_STREQ(schema.children[0]->name, "n");
  EXPECT_STREQ(schema.children[0]->format, "l");
  schema.release(&schema);

  int64_t expected = 0;
  ArrowArray array{};
  while (stream.get_next(&stream, &array) == 0 && array.release != nullptr) {
    const ArrowArray& child = *array.children[0];
    for (int64_t row = 0; row < array.length; ++row) {
      ASSERT_EQ(static_cast<const int64_t*>(child.buffers[1])[child.offset + row], expected++);
    }
    array.release(&array);
  }
  stream.release(&stream);
  EXPECT_EQ(expected, 5000);
}

TEST_F(TransferTest, AStreamLoadsWholeOrNotAtAll) {
  MakeNumbers("t", 1000, 100);
  ArrowArrayStream good = StreamOf("SELECT i * 0.5::DOUBLE AS half FROM t");
  EXPECT_EQ(connection.LoadStream("u", &good, {.partition_rows = 300}).partitions, 4U);
  EXPECT_EQ(good.release, nullptr);

  ArrowArrayStream failing = StreamOf("SELECT 1 / (i - 990) AS half FROM t");
  EXPECT_THROW(connection.LoadStream("u", &failing), Error);
  EXPECT_EQ(failing.release, nullptr);
  EXPECT_EQ(Sql("SELECT COUNT(*), MAX(half) FROM u"), "1000,499.5");
}

TEST_F(TransferTest, AStreamIsReleasedOnceWhenTheLoadIsRefused) {
  int releases = 0;
  ArrowArrayStream stream{.get_schema = [](ArrowArrayStream*, ArrowSchema*) { return EIO; },
                          .get_next = [](ArrowArrayStream*, ArrowArray*) { return EIO; },
                          .release =
                              [](ArrowArrayStream* self) {
                                ++*static_cast<int*>(self->private_data);
                                self->release = nullptr;
                              },
                          .private_data = &releases};
  EXPECT_TRUE(Throws([&] { connection.LoadStream("", &stream); }, ErrorKind::kUsage, "name"));
  EXPECT_TRUE(Throws([&] { connection.LoadStream("t", &stream); }, ErrorKind::kUsage, "released"));
  EXPECT_EQ(releases, 1);
}

TEST_F(TransferTest, ACancelledExportLeavesTheOldFile) {
  MakeNumbers("t", 1000, 100);
  const std::string file = folder / "out/t.parquet";
  std::filesystem::create_directory(folder / "out");
  const ExportReport report = connection.Export("T", file);
  EXPECT_EQ(report.rows, 1000U);

  Sql("INSERT INTO t SELECT i + 1000 FROM t");
  connection.OnProgress([this](const Progress&) { connection.Cancel(); });
  EXPECT_TRUE(Throws([&] { connection.Export("t", file); }, ErrorKind::kCancelled, "cancelled"));
  EXPECT_EQ(std::filesystem::file_size(file), report.file_bytes);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "out"), {}), 1);
}

TEST_F(TransferTest, CheckNamesAMissingFile) {
  MakeNumbers("t", 1000, 100);
  const CheckReport sound = connection.Check();
  EXPECT_EQ(sound.partitions, 10U);
  EXPECT_EQ(sound.rows, 1000U);
  EXPECT_TRUE(sound.problems.empty());

  const std::filesystem::path file = *std::filesystem::directory_iterator(folder / "db/data");
  std::filesystem::remove(file);
  const CheckReport damaged = connection.Check();
  ASSERT_EQ(damaged.problems.size(), 1U);
  EXPECT_EQ(damaged.problems[0].table, "t");
  EXPECT_EQ(damaged.problems[0].file, file);
}

}  // namespace
}  // namespace drumlin
