#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "storage/catalog/sqlite.h"
#include "storage/posix_file.h"
#include "tests/storage/fixture.h"

namespace drumlin {
namespace {

using Names = std::vector<std::string>;
using CatalogTest = StorageTest;

StagedRows Stage(Storage& storage, int64_t first, size_t count) {
  GeneratedSource source = Numbers(first, count);
  return storage.Write(NumbersTable(), source);
}

TEST_F(CatalogTest, ReadingCreatesNothing) {
  Storage storage(db_);
  EXPECT_FALSE(storage.Exists());
  EXPECT_TRUE(storage.ListTables().empty());
  EXPECT_TRUE(storage.ListCommits().empty());
  EXPECT_EQ(storage.FindTable({"t"}), nullptr);
  EXPECT_FALSE(storage.Commit(DropChange{{"t"}, true}, "").has_value());
  EXPECT_TRUE(Fails(ErrorKind::kBinding, "\"t\"", [&] { storage.Commit(DropChange{{"t"}}, ""); }));
  EXPECT_TRUE(Fails(ErrorKind::kUsage, "no Drumlin database", [&] { storage.Check(); }));
  EXPECT_TRUE(ListFolder(root_).empty());

  Storage other(db_);
  CreateNumbers(other, "t", 3);
  EXPECT_EQ(ReadNumbers(storage, "t"), Sequence(0, 3));
}

TEST_F(CatalogTest, TheFirstWriteMakesTheFolderAndItsParents) {
  const std::string deep = root_ + "/a/b?c#%41/";
  {
    Storage storage(deep);
    CreateNumbers(storage, "t", 1);
  }
  EXPECT_EQ(ListFolder(deep), (Names{"catalog.mark", "catalog.sqlite", "data", "leases"}));
  SqliteConnection sql(deep + "catalog.sqlite", SqliteAccess::kImmutable);
  EXPECT_EQ(sql.Integer("PRAGMA application_id"), 0x44524D4C);
  // SQLite's header has a 2 here in WAL mode.
  EXPECT_EQ(ReadFile(deep + "catalog.sqlite")[18], 2);
}

TEST_F(CatalogTest, AnInterruptedCreationIsStartedAfresh) {
  MakeFolder(db_);
  WriteFile(db_ + "/catalog.sqlite.new", "half a catalog");
  Storage storage(db_);
  EXPECT_FALSE(storage.Exists());
  CreateNumbers(storage, "t", 1);
  EXPECT_TRUE(IsSound(storage));
}

TEST_F(CatalogTest, OtherFoldersAndFilesAreRefused) {
  const std::string notes = root_ + "/notes.txt";
  WriteFile(notes, "mine");
  EXPECT_TRUE(Fails(ErrorKind::kUsage, "\"notes.txt\"", [&] { Storage storage(root_); }));
  EXPECT_TRUE(Fails(ErrorKind::kUsage, "is a file", [&] { Storage storage(notes); }));
  EXPECT_TRUE(Fails(ErrorKind::kUsage, "empty", [&] { Storage storage(""); }));

  Storage late(db_);
  MakeFolder(db_ + "/photos");
  EXPECT_TRUE(Fails(ErrorKind::kUsage, "\"photos\"", [&] { CreateNumbers(late, "t", 1); }));
  EXPECT_EQ(ListFolder(db_), Names{"photos"});
}

TEST_F(CatalogTest, NamesIgnoreCaseAndKeepTheirSpelling) {
  ManualClock clock;
  clock.now_micros = 1234;
  Storage storage(db_, {.clock = &clock});
  CreateNumbers(storage, "Zürich", 5, 2);
  CreateNumbers(storage, "apples", 0);
  ASSERT_NE(storage.FindTable({"ZÜRICH", "public", "Main"}), nullptr);
  EXPECT_EQ(storage.FindTable({"Zürich", "other"}), nullptr);
  EXPECT_TRUE(
      Fails(ErrorKind::kBinding, "already exists", [&] { CreateNumbers(storage, "zürich", 1); }));

  const std::vector<TableSummary> tables = storage.ListTables();
  ASSERT_EQ(tables.size(), 2);
  EXPECT_EQ(tables[0].name.table, "apples");
  EXPECT_EQ(tables[0].options.partition_rows, std::nullopt);
  EXPECT_EQ(tables[1].name.table, "Zürich");
  EXPECT_EQ(tables[1].name.schema, "PUBLIC");
  EXPECT_EQ(tables[1].options.partition_rows, 2);
  EXPECT_EQ(tables[1].rows, 5);
  EXPECT_EQ(tables[1].partitions, 3);
  EXPECT_EQ(tables[1].created_micros, 1234);
  EXPECT_TRUE(IsSound(storage));
}

TEST_F(CatalogTest, BadDefinitionsAreRefused) {
  Storage storage(db_);
  const auto refuses = [&](ErrorKind kind, const char* text, const CreateChange& change) {
    return Fails(kind, text, [&] { storage.Commit(change, ""); });
  };
  const auto of = [](const Schema& schema) { return TableDefinition::Of(schema); };
  EXPECT_TRUE(refuses(ErrorKind::kBinding, "at least one column", {{"t"}, of({})}));
  EXPECT_TRUE(refuses(ErrorKind::kBinding, "two columns are named \"A\"",
                      {{"t"}, of({{"a", Type::Date()}, {"A", Type::Date()}})}));
  EXPECT_TRUE(refuses(ErrorKind::kBinding, "no type", {{"t"}, of({{"a", Type::Null()}})}));
  EXPECT_TRUE(refuses(ErrorKind::kUsage, "PARTITION_ROWS", {{"t"}, NumbersTable(0)}));
  EXPECT_TRUE(refuses(ErrorKind::kBinding, "empty", {{""}, NumbersTable()}));
  EXPECT_FALSE(storage.Exists());
  EXPECT_TRUE(refuses(ErrorKind::kBinding, "MAIN.other", {{"t", "other"}, NumbersTable()}));
}

TEST_F(CatalogTest, ReplacingAndDroppingKeepFilesAndPinnedSnapshots) {
  Storage storage(db_);
  CreateNumbers(storage, "t", 3);
  const auto first = storage.FindTable({"t"});
  EXPECT_FALSE(CreateNumbers(storage, "t", 9, 1, IfTableExists::kKeep).has_value());
  EXPECT_EQ(storage.FindTable({"t"}), first);

  EXPECT_EQ(CreateNumbers(storage, "T", 7, std::nullopt, IfTableExists::kReplace)->version, 2);
  EXPECT_EQ(ReadNumbers(storage, "t"), Sequence(0, 7));
  EXPECT_NE(storage.FindTable({"t"})->summary().id, first->summary().id);

  storage.Commit(DropChange{{"t"}}, "");
  EXPECT_EQ(storage.FindTable({"t"}), nullptr);
  EXPECT_TRUE(storage.ListTables().empty());
  EXPECT_EQ(DataFiles().size(), 2);
  EXPECT_EQ(first.use_count(), 1);
  EXPECT_EQ(ToVector(ReadColumn(*first, 0)), Sequence(0, 3));
  EXPECT_TRUE(IsSound(storage));
}

TEST_F(CatalogTest, ACommitOfSeveralChangesIsAllOrNothing) {
  Storage storage(db_);
  CreateNumbers(storage, "a", 2);
  std::vector<TableChange> changes = {
      AppendChange{storage.FindTable({"a"})->summary().id, Stage(storage, 2, 2)},
      CreateChange{{"b"}, NumbersTable(), IfTableExists::kFail, Stage(storage, 0, 1)},
      DropChange{{"missing"}}};
  EXPECT_TRUE(Fails(ErrorKind::kBinding, "missing", [&] { storage.Commit(changes, ""); }));
  EXPECT_EQ(ReadNumbers(storage, "a"), Sequence(0, 2));
  EXPECT_EQ(storage.FindTable({"b"}), nullptr);

  changes.pop_back();
  EXPECT_EQ(storage.Commit(changes, "")->version, 2);
  EXPECT_TRUE(Fails(ErrorKind::kInternal, "once", [&] { storage.Commit(changes[0], ""); }));
  changes.clear();
  EXPECT_EQ(ReadNumbers(storage, "a"), Sequence(0, 4));
  EXPECT_EQ(ReadNumbers(storage, "b"), Sequence(0, 1));
  EXPECT_TRUE(IsSound(storage));
}

TEST_F(CatalogTest, AnAppendToAReplacedOrDroppedTableConflicts) {
  Storage storage(db_);
  CreateNumbers(storage, "t", 0);
  for (const bool drop : {false, true}) {
    const AppendChange late = {storage.FindTable({"t"})->summary().id, Stage(storage, 0, 5)};
    storage.Commit(drop ? TableChange(DropChange{{"t"}})
                        : CreateChange{{"t"}, NumbersTable(), IfTableExists::kReplace},
                   "");
    EXPECT_TRUE(Fails(ErrorKind::kConflict, "\"t\" was dropped or replaced",
                      [&] { storage.Commit(late, ""); }));
  }
  EXPECT_TRUE(DataFiles().empty());
}

TEST_F(CatalogTest, RowsOfOtherColumnsConflict) {
  Storage storage(db_);
  storage.Commit(CreateChange{{"text"}, TableDefinition::Of({{"n", Type::Varchar()}})}, "");
  storage.Commit(CreateChange{{"named"}, TableDefinition::Of({{"m", Type::BigInt()}})}, "");
  const AppendChange unchecked = {storage.FindTable({"text"})->summary().id, Stage(storage, 0, 1)};
  EXPECT_TRUE(Fails(ErrorKind::kConflict, "columns", [&] { storage.Commit(unchecked, ""); }));
  EXPECT_TRUE(Fails(ErrorKind::kConflict, "other columns",
                    [&] { CreateNumbers(storage, "named", 1, 1, IfTableExists::kAppend); }));
}

TEST_F(CatalogTest, TimeNeverStepsBack) {
  ManualClock clock;
  Storage storage(db_, {.clock = &clock});
  for (const int64_t now : {1000, 1000, 5, 2000}) {
    clock.now_micros = now;
    storage.Commit(CreateChange{{"t"}, NumbersTable(), IfTableExists::kReplace},
                   "at " + std::to_string(now));
  }
  std::vector<int64_t> times;
  for (const CommitRecord& commit : storage.ListCommits()) times.push_back(commit.time_micros);
  EXPECT_EQ(times, (std::vector<int64_t>{1000, 1001, 1002, 2000}));
  EXPECT_EQ(storage.ListCommits()[2].statement_id, "at 5");
}

TEST_F(CatalogTest, RowsInheritTheirIdsAndVersions) {
  Storage storage(db_);
  CreateNumbers(storage, "t", 5, 3);
  CreateNumbers(storage, "other", 4);
  // Ids follow the order of commits, not of writes.
  const AppendChange slow = {storage.FindTable({"t"})->summary().id, Stage(storage, 100, 2)};
  AppendNumbers(storage, "t", 200, 1);
  storage.Commit(slow, "");

  const auto table = Storage(db_).FindTable({"t"});
  RowLineage all = {Column(Type::BigInt()), Column(Type::BigInt())};
  for (size_t partition = 0; partition < table->zones().size(); ++partition) {
    RowLineage lineage = table->ReadLineage(partition);
    all.row_ids.AppendColumn(std::move(lineage.row_ids));
    all.versions.AppendColumn(std::move(lineage.versions));
  }
  EXPECT_EQ(ToVector(ReadColumn(*table, 0)), (std::vector<int64_t>{0, 1, 2, 3, 4, 200, 100, 101}));
  EXPECT_EQ(ToVector(all.row_ids), Sequence(0, 8));
  EXPECT_EQ(ToVector(all.versions), (std::vector<int64_t>{1, 1, 1, 1, 1, 3, 4, 4}));
}

TEST_F(CatalogTest, ASnapshotAdvancesToWhatAFreshOneHolds) {
  const TableDefinition definition = TableDefinition::Of({{"s", Type::Varchar()}}, {1});
  Storage writer(db_);
  const auto add = [&](const std::vector<Value>& values) {
    GeneratedSource source(definition.ToSchema(), {values.size()},
                           [&](int64_t row, size_t) { return values[row]; });
    writer.Commit(
        CreateChange{{"t"}, definition, IfTableExists::kAppend, writer.Write(definition, source)},
        "");
  };
  const auto minima = [](const Storage& storage) {
    // The zones outlive their snapshot.
    const auto zones = storage.FindTable({"t"})->zones().columns[0];
    std::string all;
    for (size_t i = 0; i < zones->min.size(); ++i) {
      all += zones->min.IsNull(i) ? std::to_string(zones->null_counts[i])
                                  : zones->min.GetValue(i).string();
    }
    return all;
  };
  const Storage reader(db_);
  add({Value::Varchar("a"), Value::Null(Type::Varchar())});
  EXPECT_EQ(minima(reader), "a1");
  add({Value::Varchar("b")});
  add({Value::Varchar("c")});
  EXPECT_EQ(minima(reader), "a1bc");

  EditCatalog(R"(INSERT INTO versions SELECT 4, max(time_micros) + 1, '' FROM versions;
                 UPDATE table_files SET removed_version = 4 WHERE file_id = 1;
                 INSERT INTO table_versions SELECT 1, 4, 3, 3, sum(stored_bytes), 4, 0, 0 FROM files
                 WHERE file_id > 1)");
  add({Value::Varchar("d")});
  EXPECT_EQ(minima(reader), "1bcd");
  EXPECT_EQ(minima(Storage(db_)), "1bcd");
  EXPECT_TRUE(IsSound(reader));

  // Only new rows of the catalog are read, so damage to an old one goes unseen.
  EditCatalog("UPDATE files SET frame = x'00' WHERE file_id = 2");
  add({Value::Varchar("e")});
  EXPECT_EQ(minima(reader), "1bcde");
}

TEST_F(CatalogTest, AViewSeesOneMoment) {
  Storage storage(db_);
  CreateNumbers(storage, "a", 1);
  CreateNumbers(storage, "b", 1);
  const Storage::View view(storage);
  AppendNumbers(storage, "a", 1, 1);
  storage.Commit(DropChange{{"b"}}, "");
  const auto newest = storage.FindTable({"a"});
  EXPECT_EQ(newest->summary().rows, 2);
  EXPECT_EQ(view.FindTable({"a"})->zones().size(), 1);
  EXPECT_EQ(view.ListTables().size(), 2);
  EXPECT_EQ(storage.FindTable({"a"}), newest);
}

TEST_F(CatalogTest, AReaderDoesNotWaitForAWriter) {
  Storage storage(db_);
  CreateNumbers(storage, "t", 3);
  SqliteConnection writer(CatalogPath(), SqliteAccess::kReadWrite);
  writer.RunScript("BEGIN IMMEDIATE; DELETE FROM table_files");
  EXPECT_EQ(ReadNumbers(Storage(db_), "t"), Sequence(0, 3));
}

TEST_F(CatalogTest, RacingThreadsAllAppend) {
  Storage shared(db_);
  CreateNumbers(shared, "t", 0, 4);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      Storage own(db_);
      Storage& storage = thread % 2 == 0 ? shared : own;
      for (int i = 0; i < 5; ++i) {
        AppendNumbers(storage, "t", thread * 50 + i * 10, 10);
        EXPECT_EQ(ReadNumbers(storage, "t").size() % 10, 0);
      }
    });
  }
  threads.clear();
  std::vector<int64_t> numbers = ReadNumbers(shared, "t");
  std::ranges::sort(numbers);
  EXPECT_EQ(numbers, Sequence(0, 200));
  EXPECT_TRUE(IsSound(shared));
}

TEST_F(CatalogTest, RacingProcessesMakeOneDbAndAllAppend) {
  std::vector<pid_t> children;
  for (int first = 0; first < 300; first += 50) children.push_back(StartChild("race", db_, first));
  for (const pid_t child : children) EXPECT_EQ(WaitFor(child), 0);
  const Storage storage(db_);
  std::vector<int64_t> numbers = ReadNumbers(storage, "t");
  std::ranges::sort(numbers);
  EXPECT_EQ(numbers, Sequence(0, 300));
  EXPECT_EQ(storage.ListCommits().size(), 30);
  EXPECT_TRUE(IsSound(storage));
}

TEST_F(CatalogTest, AReadOnlyDbCanBeQueriedWithOrWithoutItsLog) {
  const auto use_read_only = [&](int64_t rows) {
    const Names before = ListFolder(db_);
    for (const std::string& name : before) chmod((db_ + '/' + name).c_str(), 0555);
    for (const std::string& path : DataFiles()) chmod(path.c_str(), 0444);
    for (const std::string& path : {db_, root_}) chmod(path.c_str(), 0555);
    EXPECT_EQ(WaitFor(StartChild("read-only", db_, rows)), 0);
    EXPECT_EQ(ListFolder(db_), before);
    for (const std::string& name : before) chmod((db_ + '/' + name).c_str(), 0755);
    for (const std::string& path : {db_, root_}) chmod(path.c_str(), 0755);
  };
  {
    Storage storage(db_);
    CreateNumbers(storage, "t", 10, 5);
  }
  use_read_only(10);
  ASSERT_EQ(WaitFor(StartChild("die-after-commit", db_, 10)), -SIGKILL);
  ASSERT_TRUE(StatusOf(CatalogPath() + "-wal").has_value());
  use_read_only(15);
  RemoveFile(CatalogPath() + "-shm");
  use_read_only(15);
}

TEST_F(CatalogTest, AForkedChildIsRefusedAndDisturbsNothing) {
  auto storage = std::make_unique<Storage>(db_);
  CreateNumbers(*storage, "t", 3);
  AppendChange pending = {storage->FindTable({"t"})->summary().id, Stage(*storage, 3, 2)};
  const pid_t child = fork();
  if (child == 0) {
    bool refused = Fails(ErrorKind::kUsage, "fork", [&] { storage->ListTables(); });
    pending = {};
    storage.reset();
    refused = refused && Fails(ErrorKind::kUsage, "fork", [&] { Storage(db_).ListTables(); });
    _exit(refused ? 0 : 1);
  }
  EXPECT_EQ(WaitFor(child), 0);
  EXPECT_EQ(Leases().size(), 1);
  storage->Commit(pending, "");
  EXPECT_EQ(ReadNumbers(Storage(db_), "t"), Sequence(0, 5));
}

TEST_F(CatalogTest, ATableRemembersItsInputFilesUntilItIsReplaced) {
  const std::string path = root_ + "/a.csv";
  WriteFile(path, "1\n2\n");
  WriteFile(root_ + "/copy.csv", "1\n2\n");
  WriteFile(root_ + "/other.csv", "1\n3\n");
  Storage storage(db_);
  const auto history = [&] {
    return storage.ReadLoadHistory(storage.FindTable({"t"})->summary().id);
  };
  const auto state = [&](const char* name) {
    return history().StateOf(LoadedFile::Describe(root_ + name));
  };
  CreateChange load = {{"t"}, NumbersTable(), IfTableExists::kAppend};
  load.rows = {.loaded_files = {LoadedFile::Describe(path), LoadedFile::Describe(path)},
               .require_unloaded = true};
  storage.Commit(load, "");
  EXPECT_EQ(state("/db/../a.csv"), LoadState::kLoaded);
  EXPECT_EQ(state("/copy.csv"), LoadState::kCopy);
  EXPECT_EQ(state("/other.csv"), LoadState::kNew);
  EXPECT_TRUE(history().IsUntouchedSinceLoad(path));
  EXPECT_TRUE(Fails(ErrorKind::kConflict, path, [&] { storage.Commit(load, ""); }));

  const timespec long_ago[2] = {{1, 0}, {1, 0}};
  utimensat(AT_FDCWD, path.c_str(), long_ago, 0);
  EXPECT_FALSE(history().IsUntouchedSinceLoad(path));
  EXPECT_EQ(state("/a.csv"), LoadState::kLoaded);
  WriteFile(path, "1\n4\n");
  EXPECT_EQ(state("/a.csv"), LoadState::kChanged);

  CreateNumbers(storage, "t", 0, std::nullopt, IfTableExists::kReplace);
  EXPECT_EQ(state("/copy.csv"), LoadState::kNew);
  EXPECT_TRUE(Fails(ErrorKind::kIo, "none.csv: No such file", [&] { state("/none.csv"); }));
}

}  // namespace
}  // namespace drumlin
