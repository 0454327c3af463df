#include "layout/sort/sorted_write.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <numeric>
#include <random>

#include "core/error.h"
#include "core/ordering.h"
#include "core/text.h"
#include "kernels/hash.h"
#include "layout/cuts.h"
#include "storage/file_id.h"
#include "storage/posix_file.h"
#include "storage/spill/spill_space.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using Random = std::mt19937_64;

constexpr size_t kKibibyte = 1 << 10;
constexpr size_t kMebibyte = 1 << 20;
constexpr size_t kAmple = 1024 * kMebibyte;

struct Rows {
  void Add(std::string name, Column column) {
    count = column.size();
    schema.push_back({std::move(name), column.type()});
    columns.push_back(std::move(column));
  }
  std::vector<const Column*> ByPosition() const {
    std::vector<const Column*> pointers;
    pointers.reserve(columns.size());
    for (const Column& column : columns) pointers.push_back(&column);
    return pointers;
  }

  Schema schema;
  std::vector<Column> columns;
  size_t count = 0;
};

// Batches of random sizes up to `most_rows`, some of them empty.
class RowSource final : public TableSource {
 public:
  RowSource(const Rows& rows, size_t most_rows) : rows_(rows), most_rows_(most_rows) {}

  const Schema& schema() const override { return rows_.schema; }

  Task Next() override {
    if (next_ == rows_.count) return {};
    const size_t count = std::min(random_() % (most_rows_ + 1), rows_.count - next_);
    return [this, count, begin = std::exchange(next_, next_ + count)] {
      Batch batch{.rows = count};
      for (const Column& column : rows_.columns) {
        batch.columns.emplace_back(column.type()).AppendRange(column, begin, count);
      }
      return batch;
    };
  }

 private:
  const Rows& rows_;
  size_t most_rows_;
  size_t next_ = 0;
  Random random_{most_rows_};
};

// Calls `before` with the number of each reservation.
class WatchedBudget final : public MemoryBudget {
 public:
  using MemoryBudget::MemoryBudget;

  void Reserve(size_t bytes, std::string_view purpose) override {
    const size_t call = calls++;
    if (before) before(call);
    MemoryBudget::Reserve(bytes, purpose);
  }

  std::function<void(size_t)> before;
  std::atomic<size_t> calls = 0;
};

Column Integers(size_t rows, const std::function<int64_t(size_t)>& value_of) {
  Column column(Type::BigInt(), rows);
  for (size_t row = 0; row < rows; ++row) column.values<int64_t>()[row] = value_of(row);
  return column;
}

Column Strings(size_t rows, const std::function<std::string(size_t)>& value_of) {
  Column column(Type::Varchar(), rows);
  for (size_t row = 0; row < rows; ++row) column.Set<std::string_view>(row, value_of(row));
  return column;
}

Value RandomValue(Type type, Random& random) {
  if (type.IsFloating()) {
    const double special[] = {-INFINITY, -0.0, 0.0, INFINITY, NAN, -NAN};
    const double plain = static_cast<float>(random() % 2000) / 8 - 100;
    return Value::Floating(type, random() % 3 == 0 ? special[random() % 6] : plain);
  }
  if (type.IsString()) {
    std::string text(random() % 40 == 0 ? random() % 1500 : random() % 10, 'p');
    for (size_t i = random() % 4; i > 0; --i) text += "\0ab\x7F"[random() % 4];
    if (type == Type::Binary() && random() % 2 == 0) text += static_cast<char>(random());
    return Value::String(type, text);
  }
  const IntegerRange range = RangeOf(type);
  const Int128 any = static_cast<Int128>(UInt128{random()} << 64 | random()) >> (random() % 128);
  return Value::Exact(type, std::clamp(any, range.min, range.max));
}

// With few values or many, with or without NULLs, and perhaps with stretches that are in order.
Column RandomColumn(Type type, size_t rows, Random& random) {
  std::vector<Value> values(size_t{1} << (random() % 10));
  for (Value& value : values) value = RandomValue(type, random);
  if (random() % 2 == 0) std::fill_n(values.begin(), values.size() / 4 + 1, Value::Null(type));
  std::ranges::sort(values, [](const Value& a, const Value& b) { return Compare(a, b) < 0; });
  Column pool(type);
  for (const Value& value : values) pool.AppendValue(value);
  std::vector<uint64_t> picks(rows);
  const size_t stretch = random() % 3 == 0 ? 1 + rows / (1 + random() % 4) : 0;
  for (size_t row = 0; row < rows; ++row) {
    picks[row] = stretch > 0 ? row % stretch * values.size() / stretch : random() % values.size();
  }
  Column column(type);
  column.AppendRows(pool, picks);
  return column;
}

int CompareRows(const Column& column, size_t a, size_t b) {
  if (column.IsNull(a) || column.IsNull(b)) return Compare(column.IsNull(a), column.IsNull(b));
  return VisitLane(column.type().lane(), [&]<typename T>(T) {
    return Compare(column.values<T>()[a], column.values<T>()[b]);
  });
}

std::vector<uint64_t> OrderByComparing(const std::vector<Column>& tuples, size_t rows) {
  std::vector<uint64_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](uint64_t a, uint64_t b) {
    for (const Column& part : tuples) {
      if (const int sign = CompareRows(part, a, b); sign != 0) return sign < 0;
    }
    return false;
  });
  return order;
}

// Bit for bit.
testing::AssertionResult Holds(const Column& found, const Column& given,
                               std::span<const uint64_t> rows) {
  return VisitLane(given.type().lane(), [&]<typename T>(T) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const T* a = found.values<T>() + i;
      const T* b = given.values<T>() + rows[i];
      bool same = found.IsNull(i) == given.IsNull(rows[i]);
      if constexpr (std::is_same_v<T, double>) {
        same &= found.IsNull(i) || std::bit_cast<uint64_t>(*a) == std::bit_cast<uint64_t>(*b);
      } else {
        same = same && (found.IsNull(i) || *a == *b);
      }
      if (same) continue;
      return testing::AssertionFailure() << "row " << i << " is " << ToString(found.GetValue(i))
                                         << ", not " << ToString(given.GetValue(rows[i]));
    }
    return testing::AssertionSuccess();
  });
}

class SortedWrite : public testing::Test {
 protected:
  struct Setting {
    size_t memory = kAmple;
    size_t threads = 2;
    size_t batch_rows = 200;
  };

  ~SortedWrite() override { std::filesystem::remove_all(db_); }

  void Define(const Schema& schema, std::string key, std::optional<uint64_t> partition_rows) {
    definition_ = TableDefinition::Of(schema, {.partition_rows = partition_rows});
    key_ = std::move(key);
  }

  StagedRows Write(const Rows& rows, const Setting& setting) {
    WatchedBudget budget(setting.memory);
    budget.before = before_reserving_;
    spill_files_ = 0;
    const std::unique_ptr<SpillSpace> spill = OpenSpillSpace(db_);
    const SortedWriteOptions options{
        .write = {.memory = &budget,
                  .cancelled = &cancelled_,
                  .on_progress =
                      [&](const WriteProgress& progress) {
                        if (progress.partitions == 1) spill_files_ = SpillFiles().size();
                        progress_ = progress;
                      }},
        .spill = spill.get(),
        .threads = setting.threads,
        .with_lineage = rows.schema.size() > definition_.columns.size()};
    RowSource source(rows, setting.batch_rows);
    const ClusteringKey key = ClusteringKey::Bind(key_, definition_.ToSchema());
    const auto expect_nothing_held = [&] {
      reservations_ = budget.calls;
      EXPECT_EQ(budget.reserved_bytes(), 0);
      EXPECT_THAT(SpillFiles(), testing::IsEmpty());
    };
    try {
      StagedRows staged = tbb::task_arena(static_cast<int>(setting.threads)).execute([&] {
        return definition_.clustering.key == nullptr
                   ? WriteUnderNewKey(storage_, definition_, key, source, options)
                   : WriteSorted(storage_, definition_, source, options);
      });
      expect_nothing_held();
      return staged;
    } catch (...) {
      expect_nothing_held();
      throw;
    }
  }

  // The message of the error, which must be of `kind` and leave no file.
  std::string Failure(ErrorKind kind, const Rows& rows, const Setting& setting) {
    try {
      Write(rows, setting);
      return "nothing was thrown";
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), kind) << error.what();
      EXPECT_THAT(ListFolder(db_ + "/data"), testing::IsEmpty());
      EXPECT_THAT(ListFolder(db_), testing::Each(testing::Not(testing::StartsWith("sort"))));
      return error.what();
    }
  }

  // The open files in the DB folder that have no name.
  std::vector<std::string> SpillFiles() const {
    std::vector<std::string> paths;
    for (const std::string& name : ListFolder("/proc/self/fd")) {
      std::error_code closed;
      const std::filesystem::path target =
          std::filesystem::read_symlink("/proc/self/fd/" + name, closed);
      if (target.parent_path() == db_ && target.string().ends_with("(deleted)")) {
        paths.push_back("/proc/self/fd/" + name);
      }
    }
    return paths;
  }

  std::shared_ptr<const StoredTable> TableOf(StagedRows staged) {
    storage_.Commit(CreateChange{{"t"}, definition_, IfTableExists::kReplace}, "create");
    const std::shared_ptr<const StoredTable> empty = storage_.FindTable({"t"});
    const TableChange append = AppendChange{empty->summary().id, std::move(staged)};
    return Storage::WithChanges(empty, {&append, 1});
  }

  // Writes the rows and checks them against a stable sort. Returns the partitions' sizes.
  std::vector<uint64_t> WriteAndCompare(const Rows& rows, const Setting& setting) {
    const StagedRows staged = Write(rows, setting);
    EXPECT_EQ(staged.rows, rows.count);
    const std::shared_ptr<const StoredTable> table = TableOf(staged);
    const std::vector<uint64_t>& sizes = table->zones().row_counts;
    EXPECT_EQ(std::reduce(sizes.begin(), sizes.end()), rows.count);
    if (rows.count == 0) return sizes;
    EXPECT_EQ(progress_.stored_bytes, staged.stored_bytes);

    const ClusteringKey key = ClusteringKey::Of(*definition_.clustering.key, definition_);
    const std::vector<Column> tuples = key.Evaluate(rows.ByPosition(), rows.count);
    const std::vector<uint64_t> order = OrderByComparing(tuples, rows.count);
    const TuplesAt tuples_at = [&](std::span<const uint64_t> places) {
      std::vector<Column> some;
      for (const Column& part : tuples) {
        some.emplace_back(part.type());
        for (const uint64_t place : places) some.back().AppendRange(part, order[place], 1);
      }
      return some;
    };
    for (size_t p = 0, begin = 0; p < sizes.size() && !HasFailure(); begin += sizes[p++]) {
      const std::span expected(&order[begin], sizes[p]);
      for (size_t i = 0; i < definition_.columns.size(); ++i) {
        EXPECT_TRUE(Holds(table->ReadColumn(p, i), rows.columns[i], expected))
            << "partition " << p << ", " << ToString(rows.schema[i].type);
      }
      if (const auto full = definition_.options.partition_rows) {
        EXPECT_EQ(begin + sizes[p], NextCut(key, tuples_at, begin, *full, rows.count));
      }
      ExpectRange(table->RecordedRange(p), tuples, expected);
    }
    return sizes;
  }

  void ExpectRange(const std::optional<KeyRange>& range, const std::vector<Column>& tuples,
                   std::span<const uint64_t> rows) const {
    if (!range) {
      EXPECT_TRUE(keys_are_long_);
      return;
    }
    EXPECT_EQ(range->key_id, definition_.clustering.key->id);
    EXPECT_TRUE(range->sorted);
    for (size_t part = 0; part < tuples.size(); ++part) {
      EXPECT_EQ(Compare(range->lo.at(part), tuples[part].GetValue(rows.front())), 0);
      EXPECT_EQ(Compare(range->hi.at(part), tuples[part].GetValue(rows.back())), 0);
    }
  }

  // Some 2 MB of rows, defined with a key of an integer and a string.
  Rows Ordinary(size_t count = 20'000) {
    Rows rows;
    rows.Add("k", Integers(count, [](size_t row) { return MixBits(row) % 300; }));
    rows.Add("s", Strings(count, [](size_t row) { return std::to_string(MixBits(~row) % 5); }));
    rows.Add("text", Strings(count, [](size_t row) {
               return std::to_string(row) + std::string(row % 90, '.');
             }));
    Define(rows.schema, "k, s", 500);
    return rows;
  }

  const tbb::global_control threads_{tbb::global_control::max_allowed_parallelism, 5};
  const std::string db_ =
      std::filesystem::canonical(testing::TempDir()) / ("drumlin-" + FileId::Random().Hex());
  Storage storage_{db_};
  TableDefinition definition_;
  std::string key_;
  bool keys_are_long_ = false;
  std::atomic<bool> cancelled_ = false;
  std::function<void(size_t)> before_reserving_;
  // Of the last write.
  WriteProgress progress_;
  size_t spill_files_ = 0;  // When its first partition was done.
  size_t reservations_ = 0;
};

TEST_F(SortedWrite, IsAStableSortOfAnyTypesInAnyMemory) {
  const Type types[] = {Type::Boolean(),      Type::TinyInt(), Type::SmallInt(),
                        Type::Integer(),      Type::BigInt(),  Type::Decimal(15, 2),
                        Type::Decimal(38, 4), Type::Float(),   Type::Double(),
                        Type::Date(),         Type::Time(),    Type::Timestamp(kNanoseconds),
                        Type::TimestampTz(),  Type::Varchar(), Type::Binary()};
  const char* keys[] = {"a",
                        "a, b",
                        "b, a, c",
                        "a IS NULL, COALESCE(c, c)",
                        "HILBERT(a, b)",
                        "c, ZORDER(b, a)",
                        "COALESCE(a, a), b"};
  keys_are_long_ = true;
  size_t spilled = 0;
  for (size_t trial = 0; trial < 30 && !HasFailure(); ++trial) {
    Random random(trial);
    const size_t count = trial % 11 == 10 ? random() % 3 : random() % 6000;
    Rows rows;
    rows.Add("a", RandomColumn(types[trial % std::size(types)], count, random));
    for (const char* name : {"b", "c", "d"}) {
      rows.Add(name, RandomColumn(types[random() % std::size(types)], count, random));
    }
    rows.Add("n", Integers(count, [](size_t row) { return row; }));
    Define(rows.schema, keys[trial % std::size(keys)], 150 + random() % 150);
    SCOPED_TRACE(testing::Message() << "trial " << trial << ", key " << key_);
    const size_t memory = trial % 4 == 3 ? kAmple : (512 + random() % 512) * kKibibyte;
    WriteAndCompare(rows, {memory, 1 + random() % 4, 1 + random() % 200});
    spilled += spill_files_ > 0 ? 1 : 0;
    if (memory == kAmple) {
      EXPECT_EQ(spill_files_, 0);
    }
  }
  EXPECT_GE(spilled, 10);
}

TEST_F(SortedWrite, MergesInSeveralPassesWhatIsFarLargerThanMemory) {
  const Rows rows = Ordinary(40'000);
  const std::vector<uint64_t> sizes =
      WriteAndCompare(rows, {.memory = 320 * kKibibyte, .batch_rows = 100});
  EXPECT_GT(spill_files_, 0);
  EXPECT_EQ(TableOf(Write(rows, {.threads = 4, .batch_rows = 9000}))->zones().row_counts, sizes);
}

TEST_F(SortedWrite, KeepsToItsMemoryWithLongStrings) {
  constexpr size_t kCount = 600;
  Rows rows;
  // They differ only at their ends, and the longest come together once they are sorted.
  rows.Add("s", Strings(kCount, [](size_t row) {
             const size_t length = row % 5 == 0 ? 60'000 : 5'000;
             return std::string(length, 'x') + std::to_string(MixBits(row) % 1000);
           }));
  keys_are_long_ = true;
  for (const char* key : {"s", "UPPER(s)", "ZORDER(s, LENGTH(s))"}) {
    SCOPED_TRACE(key);
    Define(rows.schema, key, std::nullopt);
    EXPECT_GT(WriteAndCompare(rows, {.memory = 4 * kMebibyte, .batch_rows = 8}).size(), 8);
  }
}

TEST_F(SortedWrite, KeepsToItsMemoryWithManyColumnsOrOne) {
  for (const auto& [columns, count] : {std::pair<size_t, size_t>{200, 2000}, {1, 100'000}}) {
    Rows rows;
    for (size_t i = 0; i < columns; ++i) {
      rows.Add("c" + std::to_string(i),
               Integers(count, [i](size_t row) { return MixBits(row + i) >> (i + 56) % 64; }));
    }
    Define(rows.schema, "c0", std::nullopt);
    const std::vector<uint64_t> sizes = WriteAndCompare(
        rows, {.memory = 2 * kMebibyte, .threads = 3, .batch_rows = 10'000 / columns});
    EXPECT_GE(
        static_cast<double>(sizes.at(0)),
        kLeastFill * LeastRowsThatMemoryAllows(rows.schema, ClusteringKey::Bind(key_, rows.schema),
                                               8.0 * columns, 2 * kMebibyte));
    EXPECT_GT(spill_files_, 0);
  }
}

TEST_F(SortedWrite, CutsAt64MebibytesWhateverTheMemory) {
  constexpr size_t kCount = 1500;
  constexpr size_t kLength = 64 * kKibibyte - 12;
  Rows rows;
  rows.Add("k", Integers(kCount, [](size_t row) { return kCount - row; }));
  rows.Add("s", Column::Repeat(Value::Varchar(std::string(kLength, 'x')), kCount));
  Define(rows.schema, "k", std::nullopt);
  for (const size_t memory : {kAmple, 300 * kMebibyte}) {
    EXPECT_THAT(TableOf(Write(rows, {.memory = memory}))->zones().row_counts,
                testing::ElementsAre(1024, 476));
  }
}

TEST_F(SortedWrite, SaysWhenAPartitionCannotFit) {
  const Rows rows = Ordinary();
  definition_.options.partition_rows = rows.count;
  EXPECT_THAT(Failure(ErrorKind::kOutOfMemory, rows, {.memory = kMebibyte}),
              HasSubstr("sorting rows"));
}

TEST_F(SortedWrite, CarriesLineage) {
  Rows rows = Ordinary();
  rows.Add("id", Integers(rows.count, [](size_t row) { return 7 * row; }));
  rows.Add("version", Integers(rows.count, [](size_t row) { return 1 + row % 3; }));
  const std::shared_ptr<const StoredTable> table = TableOf(Write(rows, {.memory = kMebibyte}));
  for (size_t p = 0; p < table->zones().size(); ++p) {
    const Column text = table->ReadColumn(p, 2);
    std::vector<uint64_t> origins;
    origins.reserve(text.size());
    for (size_t row = 0; row < text.size(); ++row) {
      origins.push_back(std::stoul(text.GetValue(row).string()));
    }
    const RowLineage lineage = table->ReadLineage(p);
    ASSERT_TRUE(Holds(lineage.row_ids, rows.columns[3], origins));
    ASSERT_TRUE(Holds(lineage.versions, rows.columns[4], origins));
  }

  // That of rows which are not committed yet is left to the commit.
  rows.columns[3] = Integers(rows.count, [](size_t row) { return -1 - static_cast<int64_t>(row); });
  rows.columns[4] = Column::Repeat(Value::BigInt(kUncommittedVersion), rows.count);
  EXPECT_FALSE(TableOf(Write(rows, {}))->Partition(0).stores_lineage);
}

TEST_F(SortedWrite, RanksACurveByAllTheRows) {
  constexpr size_t kCount = 300'000;
  Rows rows;
  rows.Add("rising", Integers(kCount, [](size_t row) { return row; }));
  rows.Add("other", Integers(kCount, [](size_t row) { return row % 100; }));
  std::vector<uint64_t> ids;
  for (const Setting setting : {Setting{kAmple, 1, 50'000}, Setting{kAmple / 4, 4, 7'000},
                                Setting{4 * kMebibyte, 2, 2'000}}) {
    Define(rows.schema, "ZORDER(rising, other)", 10'000);
    Write(rows, setting);
    ids.push_back(definition_.clustering.key->id);
    const RankBoundaries& boundaries = definition_.clustering.key->boundaries.at(0);
    ASSERT_EQ(boundaries.size(), kRankBoundaries);
    for (size_t i = 0; i < boundaries.size(); ++i) {
      ASSERT_NEAR(static_cast<double>(boundaries[i].exact()) / kCount,
                  static_cast<double>(i + 1) / (kRankBoundaries + 1), 0.03);
    }
  }
  EXPECT_EQ(ids[0], ids[1]);
}

TEST_F(SortedWrite, NamesABadRowAsItCame) {
  Rows rows = Ordinary();
  definition_.columns[0].not_null = true;
  rows.columns[0].SetNull(15'000);
  EXPECT_THAT(Failure(ErrorKind::kData, rows, {.memory = kMebibyte}),
              HasSubstr("\"k\" is NOT NULL, but it is NULL in new row 15001"));
  Define(rows.schema, "1 / k", 500);
  EXPECT_THAT(Failure(ErrorKind::kData, rows, {}), HasSubstr("the clustering key"));
  EXPECT_EQ(definition_.clustering.key, nullptr);
}

TEST_F(SortedWrite, LeavesNothingWhenItFailsOrIsCancelledAtAnyPoint) {
  const Rows rows = Ordinary(6000);
  const Setting setting{.memory = 400 * kKibibyte, .batch_rows = 100};
  Random random(1);
  for (const char* key : {"k, s", "HILBERT(k, s)"}) {
    before_reserving_ = nullptr;
    cancelled_ = false;
    Define(rows.schema, key, 500);
    Write(rows, setting);
    // Their number varies a little with the threads' timing.
    const size_t reservations = reservations_ * 9 / 10;
    for (int trial = 0; trial < 24; ++trial) {
      const bool cancel = trial % 2 == 0;
      cancelled_ = false;
      before_reserving_ = [&, last = random() % reservations](size_t call) {
        if (call != last) return;
        if (!cancel) Fail(ErrorKind::kOutOfMemory, "refused");
        cancelled_ = true;
      };
      Define(rows.schema, key, 500);
      EXPECT_THAT(Failure(cancel ? ErrorKind::kCancelled : ErrorKind::kOutOfMemory, rows, setting),
                  HasSubstr(cancel ? "cancelled" : "refused"));
    }
  }
}

TEST_F(SortedWrite, SaysWhenTheDiskIsFull) {
  const Rows rows = Ordinary();
  Write(rows, {});
  rlimit usual = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit low = {.rlim_cur = 256 * kKibibyte, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &low);
  const std::string message = Failure(ErrorKind::kIo, rows, {.memory = kMebibyte});
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("temporary file"));
  EXPECT_THAT(message, HasSubstr(db_));
  EXPECT_THAT(message, HasSubstr("File too large"));
}

TEST_F(SortedWrite, NoticesDamageToItsTemporaryFile) {
  const Rows rows = Ordinary();
  before_reserving_ = [&](size_t call) {
    if (call % 64 != 0) return;
    for (const std::string& path : SpillFiles()) {
      const uint8_t junk[] = {1, 2, 3, 4, 5, 6, 7, 8};
      PosixFile::Open(path, O_WRONLY).WriteAt(1000, junk);
    }
  };
  EXPECT_THAT(Failure(ErrorKind::kIo, rows, {.memory = kMebibyte, .threads = 1}),
              HasSubstr("did not read back"));
}

}  // namespace
}  // namespace drumlin
