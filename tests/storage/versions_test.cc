// Rewrites and lineage, transactions, history, clones and altered columns.
#include <random>

#include "storage/partition/widening.h"
#include "storage/posix_file.h"
#include "tests/storage/fixture.h"

namespace drumlin {
namespace {

using Ints = std::vector<int64_t>;
using Snapshot = std::shared_ptr<const StoredTable>;
constexpr std::nullopt_t kNew = std::nullopt;

struct Row {
  int64_t n = 0;
  std::optional<int64_t> id;
  std::optional<int64_t> version;

  friend bool operator==(const Row&, const Row&) = default;
  friend void PrintTo(const Row& row, std::ostream* out) {
    *out << row.n << '/' << row.id.value_or(-1) << '/' << row.version.value_or(-1);
  }
};
using Rows = std::vector<Row>;

Rows RowsOf(const StoredTable& table, size_t partition) {
  const Ints numbers = ToVector(table.ReadChunk(partition, 0).chunk->DecodeAll());
  const RowLineage lineage = table.ReadLineage(partition);
  const Ints ids = ToVector(lineage.row_ids);
  const Ints versions = ToVector(lineage.versions);
  Rows rows;
  for (size_t i = 0; i < numbers.size(); ++i) rows.push_back({numbers[i], ids[i], versions[i]});
  return rows;
}

Rows RowsOf(const Snapshot& table) {
  Rows rows;
  for (size_t i = 0; i < table->zones().size(); ++i) {
    for (const Row& row : RowsOf(*table, i)) rows.push_back(row);
  }
  return rows;
}

class VersionsTest : public HistoryTest {
 protected:
  // Of the columns of "t", which is made like NumbersTable.
  StagedRows Stage(const Rows& rows, std::vector<size_t> batches = {},
                   const WriteOptions& options = {}) {
    if (batches.empty()) batches = {rows.size()};
    const Field field = {"n", Type::BigInt()};
    GeneratedSource source({field, field, field}, batches, [&](int64_t row, size_t column) {
      const std::optional<int64_t> cells[] = {rows[row].n, rows[row].id, rows[row].version};
      return cells[column] ? Value::BigInt(*cells[column]) : Value::Null(field.type);
    });
    return storage_.WriteWithLineage(Table("t")->definition(), source, options);
  }

  RewriteChange Rewrite(const Snapshot& table, size_t partition, const Rows& rows) {
    return {table->summary().id, {table->Partition(partition).id}, Stage(rows)};
  }

  Snapshot At(const std::string& table, const Moment& moment, Reach reach = Reach::kRetention) {
    return View().TableAt(Id(table), moment, reach);
  }

  void Alter(const alter::Action& action) { Commit(AlterChange{Id("t"), action}); }

  // What maintenance does, for table 1.
  void Purge(int64_t version) {
    const std::string horizon = std::to_string(version);
    EditCatalog("UPDATE tables SET purged_version = " + horizon + " WHERE table_id = 1;" +
                "DELETE FROM table_files WHERE table_id = 1 AND removed_version <= " + horizon +
                "; DELETE FROM files WHERE file_id NOT IN (SELECT file_id FROM table_files)");
  }
};

TEST_F(VersionsTest, OneFileMixesKeptUpdatedAndNewRows) {
  CreateNumbers(storage_, "t", 6, 3);
  const Snapshot before = Table("t");
  Commit(Rewrite(before, 0, {{0, 0, 1}, {10, 1, kNew}, {20, kNew, kNew}}));
  const Snapshot after = Table("t");
  EXPECT_EQ(RowsOf(after),
            (Rows{{3, 3, 1}, {4, 4, 1}, {5, 5, 1}, {0, 0, 1}, {10, 1, 2}, {20, 8, 2}}));
  EXPECT_EQ(after->Partition(0).id, before->Partition(1).id);
  EXPECT_FALSE(after->Partition(0).stores_lineage);
  EXPECT_TRUE(after->Partition(1).stores_lineage);
  EXPECT_EQ(after->Partition(1).added_version, 2);

  Commit(AppendChange{Id("t"), Stage({{2, 2, kNew}})});
  Commit(AppendChange{Id("t"), Stage({{7, kNew, kNew}})});
  EXPECT_EQ(RowsOf(*Table("t"), 2), (Rows{{2, 2, 3}}));
  EXPECT_FALSE(Table("t")->Partition(3).stores_lineage);
  EXPECT_EQ(RowsOf(Storage(db_).FindTable({"t"})), RowsOf(Table("t")));
  EXPECT_TRUE(IsSound(storage_));
}

TEST_F(VersionsTest, ARewriteOfAPartitionThatIsGoneConflicts) {
  CreateNumbers(storage_, "t", 2, 1);
  const TableChange late = Rewrite(Table("t"), 0, {{5, 0, kNew}});
  Commit(Rewrite(Table("t"), 0, {}));
  EXPECT_TRUE(Refuses(late, "meanwhile rewritten", ErrorKind::kConflict));
  EXPECT_TRUE(Fails(ErrorKind::kConflict, "meanwhile rewritten",
                    [&] { Storage::WithChanges(Table("t"), {&late, 1}); }));
  EXPECT_EQ(ReadNumbers(storage_, "t"), Ints{1});
}

TEST_F(VersionsTest, AnIdThatWasNeverHandedOutIsRefusedAndARepeatedOneIsFound) {
  CreateNumbers(storage_, "t", 2);
  EXPECT_TRUE(Refuses(AppendChange{Id("t"), Stage({{0, 2, kNew}})}, "past", ErrorKind::kInternal));
  Commit(AppendChange{Id("t"), Stage({{0, 1, kNew}})});
  const CheckFindings findings = storage_.Check();
  ASSERT_EQ(findings.problems.size(), 1);
  EXPECT_TRUE(findings.problems[0].message.ends_with("two rows of table \"t\" have the id 1"));
}

TEST_F(VersionsTest, ARewriteCanKeepTheBoundsOfItsBatches) {
  CreateNumbers(storage_, "t", 0, 3);
  Commit(AppendChange{Id("t"), Stage(Rows(7), {1, 0, 4, 2}, {.cut_after_each_batch = true})});
  EXPECT_EQ(Table("t")->zones().row_counts, (std::vector<uint64_t>{1, 3, 1, 2}));
}

TEST_F(VersionsTest, LineageDoesNotCountTowardsAPartitionsSize) {
  CreateNumbers(storage_, "t", 0);
  MemoryBudget memory(size_t{2} << 20);  // For partitions of 32,768 BIGINTs.
  EXPECT_EQ(Stage(Rows(32'768), {}, {.memory = &memory}).partitions, 1);
  EXPECT_EQ(Stage(Rows(32'769), {}, {.memory = &memory}).partitions, 2);
}

TEST_F(VersionsTest, ATransactionReadsAndRewritesItsOwnRows) {
  CreateNumbers(storage_, "t", 2, 2);
  CreateNumbers(storage_, "u", 1);
  std::vector<TableChange> changes = {AppendChange{Id("t"), Stage({{7}, {8}, {9}})},
                                      RewriteChange{Id("u"), {Table("u")->Partition(0).id}}};
  Snapshot own = Storage::WithChanges(Table("t"), changes);
  EXPECT_EQ(own->summary().rows, 5);
  EXPECT_EQ(ToVector(own->zones().columns[0]->max), (Ints{1, 8, 9}));
  Rows added = RowsOf(*own, 1);
  EXPECT_LT(*added[0].id, 0);
  EXPECT_NE(added[0].id, RowsOf(*own, 2)[0].id);
  EXPECT_EQ(added[0].version, kUncommittedVersion);

  added[1].n = 80;
  changes.emplace_back(Rewrite(own, 1, added));
  changes.emplace_back(Rewrite(own, 0, {{0, 0, 1}, {10, 1, kNew}}));
  own = Storage::WithChanges(Table("t"), changes);
  changes.emplace_back(Rewrite(own, 2, RowsOf(*own, 2)));
  EXPECT_EQ(ReadNumbers(storage_, "t"), (Ints{0, 1}));

  storage_.Commit(changes, Committer{{"a", "b"}});
  changes.clear();
  own.reset();
  EXPECT_EQ(RowsOf(Table("t")), (Rows{{9, 2, 3}, {7, 3, 3}, {80, 4, 3}, {0, 0, 1}, {10, 1, 3}}));
  EXPECT_EQ(Table("u")->summary().rows, 0);
  EXPECT_EQ(DataFiles().size(), 5);
  EXPECT_EQ(View().AtStatement("a")->version, 3);
  EXPECT_EQ(View().AtStatement("b", /*before=*/true)->version, 2);
  EXPECT_EQ(View().StatementsOf(3), (std::vector<std::string>{"a", "b"}));
  EXPECT_FALSE(storage_.Commit(RewriteChange{Id("t")}, "idle"));
  EXPECT_FALSE(View().AtStatement("idle"));
  EXPECT_TRUE(IsSound(storage_));
}

TEST_F(VersionsTest, ALongTransactionHoldsFewLeases) {
  CreateNumbers(storage_, "t", 0);
  std::vector<TableChange> changes;
  changes.reserve(50);
  for (int i = 0; i < 50; ++i) changes.emplace_back(AppendChange{Id("t"), Stage({{i}})});
  EXPECT_LT(Leases().size(), 40);
  storage_.Commit(changes, "");
  EXPECT_EQ(ReadNumbers(storage_, "t"), Sequence(0, 50));
}

TEST_F(VersionsTest, EveryVersionOfARandomHistoryReadsAsItWas) {
  std::mt19937 random(7);
  CreateNumbers(storage_, "t", 9, 3);
  std::vector<Rows> history = {{}, RowsOf(Table("t"))};
  const Storage lagging(db_, {.clock = &clock_});
  for (int step = 0; step < 40; ++step) {
    const Snapshot table = Table("t");
    const size_t partition = random() % table->zones().size();
    Rows rows = RowsOf(*table, partition);
    rows[random() % rows.size()] = {100 + step};
    if (random() % 2 == 0) rows.push_back({200 + step});
    Commit(Rewrite(table, partition, rows));
    history.push_back(RowsOf(Storage(db_).FindTable({"t"})));
    if (step % 7 == 0) lagging.FindTable({"t"});
    const auto version = static_cast<int64_t>(1 + random() % (history.size() - 1));
    ASSERT_EQ(RowsOf(At("t", {version})), history[version]);
    ASSERT_EQ(RowsOf(Storage::View(lagging).TableAt(Id("t"), {version})), history[version]);
    ASSERT_EQ(RowsOf(Table("t")), history.back());
  }
  EXPECT_TRUE(IsSound(storage_));
}

TEST_F(VersionsTest, AtIncludesItsPointAndBeforeDoesNot) {
  CreateNumbers(storage_, "t", 1);
  const int64_t created = clock_.now_micros;
  clock_.now_micros += 100;
  AppendNumbers(storage_, "t", 1, 1);
  const auto rows_at = [&](const Moment& moment) { return At("t", moment)->summary().rows; };
  EXPECT_EQ(rows_at(View().AtTime(created + 100)), 2);
  EXPECT_EQ(rows_at(View().AtTime(created + 100, /*before=*/true)), 1);
  EXPECT_EQ(rows_at(View().AtVersion(2, /*before=*/true)), 1);
  EXPECT_TRUE(Fails(ErrorKind::kBinding,
                    "before the table was created; the earliest valid one is TIMESTAMP => "
                    "'1970-04-11 00:00:00+00:00', or VERSION => 1",
                    [&] { rows_at(View().AtTime(created - 1)); }));
  EXPECT_TRUE(Fails(ErrorKind::kBinding, "future", [&] { View().AtTime(created + 101); }));
  EXPECT_TRUE(Fails(ErrorKind::kBinding, "future", [&] { View().AtVersion(3); }));

  clock_.now_micros = 0;
  EXPECT_EQ(View().now_micros(), created + 100);
  const std::vector<TableVersionSummary> versions = View().ListVersions(Id("t"));
  ASSERT_EQ(versions.size(), 2);
  EXPECT_EQ(versions[1].commit.time_micros, created + 100);
  EXPECT_EQ(versions[1].rows, 2);
}

TEST_F(VersionsTest, RaisingTheRetentionRevivesNothing) {
  CreateNumbers(storage_, "t", 1);
  const Moment first = View().AtTime(clock_.now_micros);
  AppendNumbers(storage_, "t", 1, 1);
  PassDays(2);
  for (const int64_t days : {1, 30}) {
    Alter(alter::SetOptions{{.retention_days = days}});
    EXPECT_TRUE(Fails(ErrorKind::kBinding, "beyond its retention", [&] { At("t", first); }));
    EXPECT_TRUE(Fails(ErrorKind::kBinding, "VERSION => 2", [&] { At("t", {1}); }));
    EXPECT_EQ(At("t", {2})->summary().rows, 2);
  }
  const int64_t horizon = clock_.now_micros - kMicrosPerDay;
  PassDays(10);
  EXPECT_EQ(View().Earliest(Id("t")).time_micros, horizon);
  EXPECT_EQ(At("t", first, Reach::kUnpurged)->summary().rows, 1);
  EXPECT_TRUE(Refuses(AlterChange{Id("t"), alter::SetOptions{{.retention_days = 91}}}, "0 to 90",
                      ErrorKind::kUsage));
}

TEST_F(VersionsTest, PurgedHistoryIsOutOfEveryReach) {
  CreateNumbers(storage_, "t", 2, 1);
  const Storage lagging(db_);
  lagging.FindTable({"t"});
  Commit(Rewrite(Table("t"), 0, {{5, 0, kNew}}));
  Purge(2);
  EXPECT_EQ(ReadNumbers(lagging, "t"), (Ints{1, 5}));
  EXPECT_TRUE(Fails(ErrorKind::kBinding, "maintenance has deleted",
                    [&] { At("t", {1}, Reach::kUnpurged); }));
  EditCatalog("DELETE FROM table_versions WHERE version = 1");
  EXPECT_TRUE(storage_.Check().problems.empty());
}

TEST_F(VersionsTest, TheCheckTellsLostHistoryFromWhatIsPurgedUnderIt) {
  CreateNumbers(storage_, "t", 1);
  Commit(Rewrite(Table("t"), 0, {}));
  const std::string file = FileAt(0);
  const auto store = std::make_shared<WatchedStore>(db_ + "/data", [&](std::string_view) {
    Purge(2);
    RemoveFile(file);
  });
  EXPECT_TRUE(Storage(db_, {.store = store}).Check().problems.empty());
  EditCatalog("UPDATE tables SET purged_version = 0");
  ASSERT_EQ(storage_.Check().problems.size(), 1);
  EXPECT_TRUE(storage_.Check().problems[0].message.ends_with("history that was never purged"));
}

TEST_F(VersionsTest, ASnapshotHoldsALeaseAndThenChecksThePurgeHorizon) {
  struct Leases : ReaderLeases {
    std::shared_ptr<const void> Hold(int64_t /*table_id*/, int64_t version,
                                     int64_t /*file_generation*/) override {
      auto lease = std::make_shared<const int64_t>(version);
      last = lease;
      return lease;
    }
    std::weak_ptr<const int64_t> last;
  };
  const auto leases = std::make_shared<Leases>();
  CreateNumbers(storage_, "t", 1);
  const Storage reader(db_, {.reader_leases = leases});
  const std::vector<TableChange> changes = {AppendChange{Id("t"), Stage({{1}})}};
  Snapshot own = Storage::WithChanges(reader.FindTable({"t"}), changes);
  ASSERT_FALSE(leases->last.expired());
  EXPECT_EQ(*leases->last.lock(), 1);
  own.reset();
  EXPECT_TRUE(leases->last.expired());

  const Storage::View late(reader);
  Commit(Rewrite(Table("t"), 0, {}));
  Purge(2);
  EXPECT_TRUE(Fails(ErrorKind::kConflict, "try again", [&] { late.FindTable({"t"}); }));
}

TEST_F(VersionsTest, ACloneSharesFilesAndIdsAndThenGoesItsOwnWay) {
  CreateNumbers(storage_, "t", 2, 1);
  Commit(Rewrite(Table("t"), 0, {{5}}));
  Commit(CloneChange{.name = {"old"}, .source_table_id = Id("t"), .at = Moment{1}});
  EXPECT_EQ(DataFiles().size(), 3);
  AppendNumbers(storage_, "old", 9, 1);
  EXPECT_EQ(RowsOf(Table("old")), (Rows{{0, 0, 1}, {1, 1, 1}, {9, 3, 4}}));
  EXPECT_TRUE(Fails(ErrorKind::kBinding, "before the table was created", [&] { At("old", {2}); }));
  Commit(RewriteChange{Id("old"), {Table("old")->Partition(1).id}});
  EXPECT_EQ(ReadNumbers(storage_, "t"), (Ints{1, 5}));

  Commit(CloneChange{.name = {"t"},
                     .source_table_id = Id("t"),
                     .at = Moment{1},
                     .if_exists = IfTableExists::kReplace});
  EXPECT_EQ(ReadNumbers(storage_, "t"), (Ints{0, 1}));
  EXPECT_TRUE(IsSound(storage_));
}

TEST_F(VersionsTest, AnAddedColumnIsNullInOlderFilesAndInTheirStatistics) {
  CreateNumbers(storage_, "t", 2);
  const AppendChange concurrent = {Id("t"), Stage({{2}})};
  Alter(alter::AddColumn{"s", Type::Varchar()});
  Commit(concurrent);
  for (const Snapshot& table : {Table("t"), At("t", {1}), Storage(db_).FindTable({"t"})}) {
    EXPECT_EQ(ReadColumn(*table, 1).CountNulls(), table->summary().rows);
    EXPECT_EQ(table->zones().columns[1]->null_counts, table->zones().row_counts);
    EXPECT_TRUE(table->zones().columns[1]->max.IsNull(0));
    EXPECT_EQ(table->Statistics(0, 1).null_count, 2);
  }
  Alter(alter::DropColumn{"N"});
  Commit(CloneChange{{"copy"}, Id("t")});
  Commit(AlterChange{Id("copy"), alter::AddColumn{"n", Type::BigInt()}});
  EXPECT_EQ(ReadColumn(*Table("copy"), 1).CountNulls(), 3);
  Alter(alter::RenameColumn{"s", "text"});
  EXPECT_EQ(Table("t")->schema(), (Schema{{"text", Type::Varchar()}}));
  EXPECT_TRUE(IsSound(storage_));

  const auto refuses = [&](const alter::Action& action, std::string_view text) {
    return Refuses(AlterChange{Id("t"), action}, text);
  };
  EXPECT_TRUE(refuses(alter::DropColumn{"text"}, "only column"));
  EXPECT_TRUE(refuses(alter::DropColumn{"txt"}, "did you mean \"text\""));
  EXPECT_TRUE(refuses(alter::AddColumn{"TEXT", Type::Date()}, "already exists"));
  EXPECT_TRUE(refuses(alter::WidenColumn{"text", Type::Date()}, "only be widened"));
}

TEST_F(VersionsTest, NotNullHoldsAgainstOldRowsConcurrentRowsAndClones) {
  CreateNumbers(storage_, "t", 1);
  const AppendChange concurrent = {Id("t"), Stage({{2}})};
  Alter(alter::AddColumn{"m", Type::BigInt()});
  EXPECT_TRUE(Refuses(AlterChange{Id("t"), alter::SetNotNull{"m"}}, "NULLs", ErrorKind::kData));
  EXPECT_TRUE(Refuses(AlterChange{Id("t"), alter::AddColumn{"k", Type::Date(), true}}, "NOT NULL",
                      ErrorKind::kData));
  Commit(RewriteChange{Id("t"), {Table("t")->Partition(0).id}});
  Alter(alter::SetNotNull{"m"});
  Alter(alter::SetNotNull{"n"});
  EXPECT_TRUE(Refuses(concurrent, "\"m\"", ErrorKind::kConflict));
  Commit(CloneChange{{"old"}, Id("t"), Moment{1}});
  EXPECT_TRUE(Table("old")->definition().columns[0].not_null);
  EXPECT_FALSE(Table("old")->definition().columns[1].not_null);
  EXPECT_TRUE(storage_.Check().problems.empty());
  EditCatalog("UPDATE columns SET not_null = 1");
  EXPECT_EQ(storage_.Check().problems.size(), 1);
}

TEST_F(VersionsTest, AWidenedColumnReadsAsIfItHadBeenWrittenSo) {
  const auto write = [&](Type type, Int128 unit) {
    const TableDefinition definition = TableDefinition::Of({{"n", type}});
    GeneratedSource source(definition.ToSchema(), {2000}, [&](int64_t row, size_t) {
      if (row % 9 == 0) return Value::Null(type);
      if (type.IsFloating()) return Value::Floating(type, static_cast<double>(row - 700));
      return Value::Exact(type, (row - 700) * unit);
    });
    return CreateChange{
        {"t"}, definition, IfTableExists::kReplace, storage_.Write(definition, source)};
  };
  const std::pair<Type, Type> widenings[] = {
      {Type::SmallInt(), Type::BigInt()},     {Type::Integer(), Type::Decimal(12, 2)},
      {Type::BigInt(), Type::Decimal(38, 0)}, {Type::Decimal(20, 0), Type::Decimal(38, 5)},
      {Type::Integer(), Type::Double()},      {Type::Float(), Type::Double()}};
  for (const auto& [from, to] : widenings) {
    SCOPED_TRACE(ToString(from) + " to " + ToString(to));
    Commit(write(to, kPowersOfTen[to.scale]));
    const Snapshot expected = Table("t");
    Commit(write(from, 1));
    const Snapshot narrow = Table("t");
    ASSERT_EQ(ReadColumn(*narrow, 0).type(), from);
    Alter(alter::WidenColumn{"n", to});
    const Snapshot wide = Table("t");
    const Column values = wide->ReadChunk(0, 0).chunk->DecodeAll();
    const Column expected_values = ReadColumn(*expected, 0);
    for (size_t i = 0; i < 2000; ++i) ASSERT_EQ(values.GetValue(i), expected_values.GetValue(i));
    EXPECT_EQ(wide->zones().columns[0]->min.GetValue(0), expected->Statistics(0, 0).min);
    EXPECT_EQ(wide->Statistics(0, 0).max, expected->Statistics(0, 0).max);
    EXPECT_EQ(wide->Statistics(0, 0).sum, expected->Statistics(0, 0).sum);
    EXPECT_EQ(narrow->ReadChunk(0, 0).chunk->type(), from);
  }
  EXPECT_TRUE(IsSound(storage_));
}

TEST(WideningTest, NoTypeWidensToOneThatLacksSomeOfItsValues) {
  EXPECT_FALSE(CanWiden(Type::BigInt(), Type::Integer()));
  EXPECT_FALSE(CanWiden(Type::BigInt(), Type::Double()));
  EXPECT_FALSE(CanWiden(Type::BigInt(), Type::Decimal(18, 0)));
  EXPECT_FALSE(CanWiden(Type::Decimal(10, 2), Type::Decimal(10, 3)));
  EXPECT_FALSE(CanWiden(Type::Decimal(10, 2), Type::Decimal(20, 1)));
  EXPECT_FALSE(CanWiden(Type::Decimal(38, 0), Type::Decimal(38, 38)));
  EXPECT_FALSE(CanWiden(Type::Decimal(5, 1), Type::Double()));
  EXPECT_FALSE(CanWiden(Type::Timestamp(), Type::Timestamp(kNanoseconds)));
  EXPECT_FALSE(CanWiden(Type::Date(), Type::BigInt()));
  EXPECT_TRUE(CanWiden(Type::Time(), Type::Time(kNanoseconds)));
}

}  // namespace
}  // namespace drumlin
