// Clustering keys in the catalog, key ranges in partitions, and commits that change only the
// layout.
#include <algorithm>
#include <cmath>

#include "storage/partition/range_section.h"
#include "storage/snapshot/written_partitions.h"
#include "tests/storage/fixture.h"

namespace drumlin {
namespace {

using State = RecordedRanges::State;
using Tuple = std::vector<Value>;

constexpr uint64_t kKeyId = 0xF000'0000'0000'0001;  // Past what SQLite's integers hold.

TableClustering KeyOn(uint32_t column_id, std::string text, uint64_t id = kKeyId) {
  return {std::make_shared<const StoredKey>(StoredKey{id, std::move(text), {column_id}})};
}

// The key is the table's only column.
WriteOptions RecordingNumbers(uint64_t key_id = kKeyId) {
  const auto range_of = [key_id](std::span<const Column* const> columns, size_t rows) {
    EXPECT_EQ(columns.size(), 1);
    const std::vector<int64_t> numbers = ToVector(*columns[0]);
    EXPECT_EQ(numbers.size(), rows);
    const auto [lo, hi] = std::ranges::minmax(numbers);
    return KeyRange{
        key_id, {Value::BigInt(lo)}, {Value::BigInt(hi)}, std::ranges::is_sorted(numbers)};
  };
  return {.ranges = RangeRecorder{{0}, range_of}};
}

class ClusteringTest : public HistoryTest {
 protected:
  ClusteringTest() { CreateNumbers(storage_, "t", 6, 3); }

  void Alter(const alter::Action& action) { Commit(AlterChange{Id("t"), action}); }
  std::string KeyOf(const std::string& table) const {
    const TableClustering clustering = Table(table)->definition().clustering;
    return (clustering.key != nullptr ? clustering.key->text : "none") +
           (clustering.suspended ? " suspended" : "");
  }

  void AppendRecording(const KeyRange& range) {
    GeneratedSource source = Numbers(0, 1);
    const RangeRecorder recorder{{}, [&](auto, size_t) { return range; }};
    Commit(AppendChange{Id("t"), storage_.Write(NumbersTable(), source, {.ranges = recorder})});
  }

  // Replaces all partitions by the first `rows` rows in reverse. Each row's id is its number.
  RewriteChange Reversal(size_t rows, const Value& version = Value::BigInt(1)) {
    const Schema schema(3, {"n", Type::BigInt()});
    GeneratedSource source(schema, {rows}, [&](int64_t row, size_t column) {
      return column == 2 ? version : Value::BigInt(5 - row);
    });
    RewriteChange change{
        .table_id = Id("t"),
        .rows = storage_.WriteWithLineage(NumbersTable(), source, RecordingNumbers()),
        .keeps_rows = true};
    const auto table = Table("t");
    for (size_t i = 0; i < table->zones().size(); ++i) {
      change.removed.push_back(table->Partition(i).id);
    }
    return change;
  }
};

TEST_F(ClusteringTest, KeepsAKeyWithItsBoundaries) {
  const StoredKey key{kKeyId,
                      "HILBERT(n, n)",
                      {1},
                      {{Value::BigInt(INT64_MIN), Value::BigInt(7), Value::Null(Type::BigInt())},
                       {},
                       {Value::Varchar(""), Value::Varchar("é")},
                       {Value::Double(-0.0), Value::Double(NAN)},
                       {Value::Exact(Type::Decimal(38, 2), Int128{1} << 100)}}};
  TableDefinition definition = NumbersTable();
  definition.clustering.key = std::make_shared<const StoredKey>(key);
  Commit(CreateChange{{"u"}, definition});
  EXPECT_EQ(*Storage(db_).FindTable({"u"})->summary().clustering.key, key);
  EXPECT_EQ(KeyOf("u"), "HILBERT(n, n)");
  EXPECT_TRUE(IsSound(storage_));

  EditCatalog("UPDATE clustering_keys SET details = substr(details, 2)");
  EXPECT_TRUE(Fails(ErrorKind::kCorruption, "the clustering key of table id 2",
                    [&] { Storage(db_).FindTable({"u"}); }));
}

TEST_F(ClusteringTest, SetsSuspendsAndDropsAKey) {
  EXPECT_EQ(KeyOf("t"), "none");
  Alter(alter::SetClustering{KeyOn(1, "n")});
  EXPECT_EQ(KeyOf("t"), "n");
  EXPECT_FALSE(Commit(AlterChange{Id("t"), alter::SetClustering{KeyOn(1, "n")}}));
  Alter(alter::SetClustering{{KeyOn(1, "-n", 2).key, true}});
  EXPECT_EQ(KeyOf("t"), "-n suspended");
  EXPECT_TRUE(Refuses(AlterChange{Id("t"), alter::SetClustering{KeyOn(2, "m")}},
                      "(m) reads a column that the table does not have"));
  Alter(alter::SetClustering{});
  EXPECT_EQ(KeyOf("t"), "none");
  EXPECT_EQ(Table("t")->summary().rows_version, 1);
}

TEST_F(ClusteringTest, AKeyFollowsItsTable) {
  Commit(CloneChange{{"plain"}, Id("t")});
  Alter(alter::SetClustering{KeyOn(1, "n")});
  Commit(CloneChange{{"past"}, Id("t"), Moment{1}});
  Commit(CreateNamespaceChange{.name = {"other"}, .clone_of = NamespaceName{"MAIN"}});
  EXPECT_EQ(KeyOf("plain"), "none");
  EXPECT_EQ(KeyOf("past"), "n suspended");
  EXPECT_TRUE(storage_.FindTable({"t", "PUBLIC", "other"})->summary().clustering.suspended);
  EXPECT_EQ(View().TableAt(Id("t"), {1})->definition().clustering.key->text, "n");

  Commit(DropChange{{"t"}});
  Commit(UndropChange{{"t"}});
  Alter(alter::Swap{Id("plain")});
  EXPECT_EQ(KeyOf("t"), "none");
  Commit(AlterChange{Id("plain"), alter::Rename{{"keyed"}}});
  EXPECT_EQ(KeyOf("keyed"), "n");
  EXPECT_TRUE(IsSound(storage_));
}

TEST_F(ClusteringTest, AKeyHoldsOnToItsColumns) {
  Alter(alter::AddColumn{"m", Type::Date()});
  Alter(alter::SetClustering{KeyOn(2, "m")});
  EXPECT_TRUE(Refuses(AlterChange{Id("t"), alter::DropColumn{"M"}},
                      "cannot drop \"m\", which the clustering key (m) of table \"t\" reads"));
  EditCatalog("UPDATE columns SET dropped_version = 3 WHERE column_id = 2");
  const CheckFindings findings = storage_.Check();
  ASSERT_EQ(findings.problems.size(), 1);
  EXPECT_NE(findings.problems[0].message.find("reads column id 2"), std::string::npos);
}

TEST_F(ClusteringTest, RecordsEachPartitionsRangeUnderTheKeyItWasWrittenWith) {
  const auto append = [&](uint64_t key_id, std::vector<int64_t> numbers) {
    GeneratedSource source(NumbersTable().ToSchema(), {1, numbers.size() - 1},
                           [&](int64_t row, size_t) { return Value::BigInt(numbers[row]); });
    return AppendChange{Id("t"), storage_.Write(NumbersTable(3), source, RecordingNumbers(key_id))};
  };
  const AppendChange under_old_key = append(2, {8, 9});
  Alter(alter::SetClustering{KeyOn(1, "n")});
  Commit(append(kKeyId, {-300, 2, 2, 70'000, 1}));
  Commit(under_old_key);

  const auto table = Storage(db_).FindTable({"t"});
  const RecordedRanges recorded = table->RangesUnder(kKeyId, std::array{Type::BigInt()});
  EXPECT_EQ(recorded.states, (std::vector{State::kUnknown, State::kUnknown, State::kSorted,
                                          State::kExact, State::kUnknown}));
  EXPECT_EQ(recorded.ranges.lo[0].GetValue(2), Value::BigInt(-300));
  EXPECT_EQ(recorded.ranges.hi[0].GetValue(2), Value::BigInt(2));
  EXPECT_EQ(recorded.ranges.lo[0].GetValue(3), Value::BigInt(1));
  EXPECT_EQ(recorded.ranges.hi[0].GetValue(3), Value::BigInt(70'000));
  EXPECT_EQ(recorded.ranges.hi[0].CountNulls(), 3);
  EXPECT_EQ(table->RecordedRange(4)->key_id, 2);
  EXPECT_FALSE(table->RecordedRange(0));
  EXPECT_EQ(table->RangesUnder(kKeyId, std::array{Type::Double()}).states,
            std::vector(5, State::kUnknown));
  EXPECT_TRUE(IsSound(storage_));
}

TEST_F(ClusteringTest, RangesAreExactInEveryLane) {
  const Type wide = Type::Decimal(38, 0);
  const std::string prefix(200, 'x');
  const Tuple lo = {Value::Varchar(prefix + "a"), Value::Double(-0.0), Value::Null(Type::Date()),
                    Value::Exact(wide, -(Int128{1} << 120)), Value::Varchar("")};
  const Tuple hi = {Value::Varchar(prefix + "b"), Value::Double(NAN), Value::Null(Type::Date()),
                    Value::Exact(wide, 128), Value::Null(Type::Varchar())};
  std::vector<Type> types;
  for (const Value& value : lo) types.push_back(value.type());
  // Enough partitions for the prefetching to begin.
  for (int i = 0; i < 20; ++i) AppendRecording({kKeyId, lo, hi});
  const RecordedRanges recorded = Storage(db_).FindTable({"t"})->RangesUnder(kKeyId, types);
  for (size_t i = 0; i < types.size(); ++i) {
    EXPECT_EQ(recorded.ranges.lo[i].GetValue(21), lo[i]);
    EXPECT_EQ(recorded.ranges.hi[i].GetValue(2), hi[i]);
  }
  EXPECT_EQ(Table("t")->RecordedRange(2)->lo, lo);
  EXPECT_EQ(Table("t")->RecordedRange(2)->hi, hi);

  AppendRecording({kKeyId, {Value::Varchar("")}, {Value::Varchar(std::string(5000, 'x'))}});
  EXPECT_FALSE(Table("t")->RecordedRange(22));
  EXPECT_TRUE(IsSound(storage_));
}

TEST(RangeSectionTest, RefusesWhatIsMalformedOrBackwards) {
  Buffer section;
  PutRangeSection({kKeyId, {Value::BigInt(1)}, {Value::BigInt(2)}}, section);
  const std::vector<uint8_t> body(section.data() + 2, section.data() + section.size());
  EXPECT_EQ(ParseRangeSection(body).hi, Tuple{Value::BigInt(2)});
  const auto refuses = [&](size_t offset, uint8_t byte, std::string_view text) {
    std::vector<uint8_t> damaged = body;
    damaged[offset] = byte;
    return Fails(ErrorKind::kCorruption, text, [&] { ParseRangeSection(damaged); });
  };
  EXPECT_TRUE(refuses(body.size() - 1, 0, "ends before it begins"));
  EXPECT_TRUE(refuses(9, 2, "cut short"));
  EXPECT_TRUE(refuses(9, 0, "of no key"));
  EXPECT_TRUE(refuses(10, 99, "malformed"));
  EXPECT_TRUE(refuses(10, static_cast<uint8_t>(TypeId::kDouble), "malformed"));
}

TEST_F(ClusteringTest, ReadsAColumnPastTheCache) {
  GeneratedSource source({{"n", Type::Integer()}}, {2},
                         [](int64_t row, size_t) { return Value::Exact(Type::Integer(), row); });
  const TableDefinition definition = TableDefinition::Of(source.schema());
  Commit(CreateChange{{"u"}, definition, {}, storage_.Write(definition, source)});
  Commit(AlterChange{Id("u"), alter::WidenColumn{"n", Type::Decimal(30, 2)}});
  Commit(AlterChange{Id("u"), alter::AddColumn{"s", Type::Varchar()}});

  int reads = 0;
  const auto count = [&](std::string_view operation) { reads += operation == "read" ? 1 : 0; };
  const Storage watched(db_, {.store = std::make_shared<WatchedStore>(db_ + "/data", count)});
  const auto table = watched.FindTable({"u"});
  const uint64_t bytes = table->ChunkBytes(0, 0);
  EXPECT_EQ(table->ChunkBytes(0, 1), 0);
  EXPECT_EQ(table->ReadColumn(0, 1).CountNulls(), 2);
  EXPECT_EQ(reads, 0);

  const Value widened = Value::Exact(Type::Decimal(30, 2), 100);
  EXPECT_EQ(table->ReadColumn(0, 0).GetValue(1), widened);
  EXPECT_GT(reads, 0);
  const ChunkRead read = table->ReadChunk(0, 0);
  EXPECT_FALSE(read.from_cache);
  EXPECT_EQ(read.stored_bytes, bytes);
  reads = 0;
  EXPECT_EQ(table->ReadColumn(0, 0).GetValue(1), widened);
  EXPECT_EQ(reads, 0);
}

TEST_F(ClusteringTest, TellsLayoutOnlyVersionsApart) {
  Commit(Reversal(6));
  EXPECT_EQ(ReadNumbers(storage_, "t"), (std::vector<int64_t>{5, 4, 3, 2, 1, 0}));
  EXPECT_EQ(Table("t")->Partition(0).newest_row_version, 1);
  Alter(alter::SetClustering{KeyOn(1, "n")});
  EXPECT_EQ(Table("t")->summary().rows_version, 1);
  GeneratedSource source = Numbers(6, 1);
  const std::vector<TableChange> both = {
      Reversal(6), AppendChange{Id("t"), storage_.Write(NumbersTable(), source)}};
  storage_.Commit(both, "");
  EXPECT_EQ(Table("t")->Partition(1).newest_row_version, 4);

  std::string kinds;
  for (const TableVersionSummary& version : View().ListVersions(Id("t"))) {
    kinds +=
        std::string(version.changed_rows ? "rows" : "") + (version.layout_only ? "layout" : "");
    kinds += ",";
  }
  EXPECT_EQ(kinds, "rows,layout,,rows,");
  EXPECT_TRUE(IsSound(storage_));
  EditCatalog("UPDATE table_versions SET rows_version = 1");
  EXPECT_FALSE(IsSound(storage_));
}

TEST_F(ClusteringTest, GivesWhatChangesOfRowsWroteAndLeasesEachFile) {
  struct Leases : ReaderLeases {
    std::shared_ptr<const void> Hold(int64_t /*table_id*/, int64_t version,
                                     int64_t /*file_generation*/) override {
      versions.push_back(version);
      return std::make_shared<int>();
    }
    std::vector<int64_t> versions;
  };
  Commit(Reversal(6));
  AppendNumbers(storage_, "t", 6, 1);
  AppendNumbers(storage_, "t", 7, 1);
  Commit(RewriteChange{Id("t"), {Table("t")->Partition(1).id}});
  AppendNumbers(storage_, "t", 8, 1);
  AppendNumbers(storage_, "t", 9, 1);

  const auto leases = std::make_shared<Leases>();
  const Storage reader(db_, {.reader_leases = leases});
  const auto last = Storage::View(reader).TableAt(Id("t"), {6}, Reach::kUnpurged);
  leases->versions.clear();
  const auto written = PartitionsWritten(reader, 1, *last);
  EXPECT_EQ(ToVector(ReadColumn(*written, 0)), Sequence(6, 3));
  EXPECT_EQ(leases->versions, (std::vector<int64_t>{6, 3}));
}

TEST_F(ClusteringTest, ALayoutChangeMustKeepEveryRow) {
  EXPECT_TRUE(Refuses(Reversal(5), "keeps the number of rows", ErrorKind::kInternal));
  EXPECT_TRUE(Refuses(Reversal(6, Value::Null(Type::BigInt())), "keeps its id and version",
                      ErrorKind::kInternal));
  const RewriteChange late = Reversal(6);
  Commit(Reversal(6));
  EXPECT_TRUE(Refuses(late, "meanwhile rewritten", ErrorKind::kConflict));
}

TEST_F(ClusteringTest, PassingALayoutChangeConsumesNothing) {
  Commit(CreateStreamChange{{"s"}, Id("t")});
  const int64_t stream = View().FindStream({"s"})->id;
  Commit(Reversal(6));
  AppendNumbers(storage_, "t", 6, 1);
  Commit(AdvanceStreamChange{stream, 2, 3});
  Commit(AdvanceStreamChange{stream, 2, 4});
  EXPECT_EQ(View().FindStream({"s"})->offset_version, 4);
  EXPECT_TRUE(Refuses(AdvanceStreamChange{stream, 3, 4}, "consumed", ErrorKind::kConflict));
}

}  // namespace
}  // namespace drumlin
