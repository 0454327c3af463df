// Aggregations under tiny budgets, against the same in memory.
#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/error.h"
#include "storage/spill/spill_space.h"
#include "tests/exec/fixture.h"

namespace drumlin {
namespace {

constexpr size_t kTinyBytes = size_t{512} << 10;
constexpr int64_t kRows = 60'000;

// Every 17th row is NULL.
ColumnRecipe Nullable(std::string name, const std::function<Value(int64_t)>& value) {
  return {std::move(name),
          [value](int64_t row) { return row % 17 == 9 ? Value::Null() : value(row); }};
}

Value Real(int64_t number) {
  constexpr double kOdd[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0};
  return Value::Double(number < 6 ? kOdd[number] : static_cast<double>(number - 9000) / 4);
}

// Calls `before_write` ahead of each write.
class WatchedSpace final : public SpillSpace {
 public:
  std::unique_ptr<SpillFile> NewFile() override { return std::make_unique<File>(*this); }
  SpilledBytes written() const override { return disk_->written(); }

  std::function<void()> before_write = [] {};

 private:
  struct File final : SpillFile {
    explicit File(WatchedSpace& owner) : space(owner), file(owner.disk_->NewFile()) {}
    Extent Write(std::span<const uint8_t> bytes) override {
      space.before_write();
      return file->Write(bytes);
    }
    void Read(const Extent& extent, std::span<uint8_t> out) const override {
      file->Read(extent, out);
    }

    WatchedSpace& space;
    std::unique_ptr<SpillFile> file;
  };

  std::unique_ptr<SpillSpace> disk_ = OpenSpillSpace(std::filesystem::temp_directory_path());
};

class GroupingSpill : public ExecTest {
 protected:
  GroupingSpill() { options_.spill = &space_; }

  void MakeMixedTable() {
    const auto among = [](int64_t salt, int64_t count) {
      return [=](int64_t row) { return Value::BigInt(Scatter(row + salt * kRows, count)); };
    };
    MakeTable(
        kRows, 25'000,
        {{"id", [](int64_t row) { return Value::BigInt(row); }},
         Nullable("few", among(1, 3)),
         Nullable("some", among(2, 300)),
         Nullable("many", among(3, 25'000)),
         Nullable("wide",
                  [](int64_t row) {
                    return Value::BigInt(Scatter(Scatter(row, 25'000), INT64_MAX) *
                                         (row % 2 * 2 - 1));
                  }),
         Nullable("real",
                  [](int64_t row) { return Real(Scatter(~row, row % 5 == 0 ? 6 : 30'000)); }),
         {"city",
          [](int64_t row) {
            return row % 19 == 7
                       ? Value::Null()
                       : Value::Varchar("city " + std::to_string(Scatter(row, 20) + row / 25'000));
          }},
         Nullable("text", [](int64_t row) {
           const int64_t number = Scatter(row * 3, 25'000);
           return Value::Varchar(
               number % 100 == 0 ? "" : std::string(number % 40, 'x') + std::to_string(number));
         })});
  }

  // Expects a spill, and the rows that there are with ample memory. Gives the methods.
  std::string Check(const std::string& sql, size_t limit_bytes = kTinyBytes) {
    const uint64_t before = space_.written().local;
    const Outcome ample = Run(sql);
    EXPECT_EQ(space_.written().local, before) << sql;
    MemoryBudget tiny(limit_bytes);
    options_.memory = &tiny;
    const Outcome tight = Run(sql);
    options_.memory = &memory_;
    EXPECT_GT(space_.written().local, before) << sql;
    EXPECT_TRUE(tight.Sorted() == ample.Sorted()) << sql;
    return tight.methods;
  }

  std::optional<ErrorKind> FailureOf(const std::string& sql) {
    MemoryBudget tiny(kTinyBytes);
    options_.memory = &tiny;
    std::optional<ErrorKind> kind;
    try {
      Run(sql);
    } catch (const Error& error) {
      kind = error.kind();
    }
    options_.memory = &memory_;
    EXPECT_EQ(tiny.reserved_bytes(), 0);
    return kind;
  }

  WatchedSpace space_;
};

TEST_F(GroupingSpill, EveryKindOfKey) {
  MakeMixedTable();
  for (const std::string key : {"many", "wide", "real", "text", "wide::DECIMAL(38,0) * 1000003",
                                "city, some, few", "UPPER(city), some / 2, some % 7 = 0, text"}) {
    options_.threads = options_.threads % 3 + 1;
    Check("SELECT " + key + ", COUNT(*), SUM(id) FROM t GROUP BY " + key);
  }
  options_.pruning = false;
  Check("SELECT city, many, COUNT(*) FROM t WHERE id % 3 > 0 GROUP BY city, many");
}

TEST_F(GroupingSpill, EveryKindOfState) {
  MakeMixedTable();
  const std::string huge = "wide::DECIMAL(38,0) * 1000003";
  // The sums of doubles are exact, so their order does not show.
  const std::string aggregates =
      "COUNT(real), SUM(wide), SUM(" + huge +
      "), SUM(real), AVG(some), MIN(real), MAX(real), MIN(wide), MAX(" + huge +
      "), MIN(text), MAX(text), BOOLOR_AGG(few = 1), COUNT_IF(few = 2), HASH_AGG(text, id), "
      "ROUND(VAR_POP(some) * POWER(COUNT(some), 2)), APPROX_COUNT_DISTINCT(text), MEDIAN(real), "
      "PERCENTILE_DISC(0.3) WITHIN GROUP (ORDER BY " +
      huge + ")";
  Check("SELECT id % 9001 AS k, " + aggregates + " FROM t GROUP BY k");
  Check("SELECT id % 701 AS k, " + aggregates + " FROM t GROUP BY k");
  Check("SELECT few, " + aggregates + " FROM t WHERE id % 9 > 0 GROUP BY few");
  Check("SELECT " + aggregates + " FROM t WHERE id % 9 > 0");
}

TEST_F(GroupingSpill, DistinctRowsAndDistinctAggregates) {
  MakeMixedTable();
  Check("SELECT DISTINCT text, few FROM t");
  Check("SELECT wide FROM t UNION SELECT many FROM t");
  Check("SELECT COUNT(DISTINCT text), SUM(DISTINCT wide), MEDIAN(DISTINCT wide) FROM t");
  Check(
      "SELECT city, COUNT(DISTINCT wide), COUNT(DISTINCT text, few), MIN(id) FROM t GROUP BY city");
  Check("SELECT text, COUNT(DISTINCT real), COUNT(DISTINCT city) FROM t GROUP BY text");
}

TEST_F(GroupingSpill, APieceThatIsTooLargeIsSplitAgain) {
  MakeMixedTable();
  const std::string methods = Check("SELECT text, wide, MAX(city) FROM t GROUP BY text, wide");
  EXPECT_NE(methods.find("rounds"), std::string::npos) << methods;
}

TEST_F(GroupingSpill, RunsOfASortedKeyGiveWayPartOfTheWay) {
  MakeTable(kRows, 25'000,
            {{"k", [](int64_t row) { return Value::BigInt(row / 7 * 1000); }},
             {"v", [](int64_t row) { return Value::BigInt(Scatter(row, 1000)); }}});
  const std::string methods = Check("SELECT k, MEDIAN(v), COUNT(*) FROM t GROUP BY k");
  EXPECT_TRUE(methods.starts_with("runs of a sorted key, then spilled")) << methods;
}

TEST_F(GroupingSpill, ANumberingThatDoesNotFitGivesWayToHashing) {
  MakeTable(kRows, kRows,
            {{"k", [](int64_t row) {
                return Value::Varchar(std::string(400, 'k') + std::to_string(Scatter(row, 2000)));
              }}});
  const std::string sql = "SELECT k, COUNT(*) FROM t GROUP BY k";
  EXPECT_EQ(Run(sql).methods, "array of 2000 keys");
  EXPECT_NE(Check(sql).find("hash table"), std::string::npos);
}

TEST_F(GroupingSpill, PercentilesOfOneHugeGroupAreThoseOfItsSortedValues) {
  constexpr int64_t kCount = 150'001;
  const std::function<int64_t(int64_t)> shapes[] = {
      [](int64_t row) { return Scatter(row, INT64_MAX) * (row % 2 * 2 - 1); },
      [](int64_t row) { return row % 1000 == 0 ? INT64_MIN + row : Scatter(row, 100'000); },
      [](int64_t row) { return row <= kCount / 2 ? int64_t{-5} : int64_t{11}; }};
  for (const auto& shape : shapes) {
    MakeTable(kCount, 50'000, {{"v", [&](int64_t row) { return Value::BigInt(shape(row)); }}});
    std::vector<int64_t> sorted(kCount);
    for (int64_t row = 0; row < kCount; ++row) sorted[row] = shape(row);
    std::ranges::sort(sorted);
    const auto at = [&](size_t rank) { return "(" + std::to_string(sorted[rank]) + ")"; };
    const std::string sql =
        "SELECT PERCENTILE_DISC(0.1) WITHIN GROUP (ORDER BY v) = " + at(15'000) +
        ", PERCENTILE_DISC(1) WITHIN GROUP (ORDER BY v::DECIMAL(38,0)) = " + at(kCount - 1) +
        ", MEDIAN(v) = " + at(75'000) +
        "::DOUBLE, ABS(PERCENTILE_CONT(0.5 + 0.5e0 / 150000) WITHIN GROUP (ORDER BY v) / (" +
        at(75'000) + " / 2 + " + at(75'001) + " / 2) - 1) < 1e-9 FROM t";
    EXPECT_EQ(Run(sql).rows, Run("SELECT TRUE, TRUE, TRUE, TRUE").rows);
    EXPECT_TRUE(Check(sql).starts_with("spilled in 1 piece ("));
  }
}

TEST_F(GroupingSpill, GoesOnWhenEveryReservationIsRefused) {
  MakeMixedTable();
  const std::string sql = "SELECT text, COUNT(*) FROM t GROUP BY text";
  const Outcome ample = Run(sql);
  struct Crowded final : MemoryBudget {
    using MemoryBudget::MemoryBudget;
    void Reserve(size_t /*bytes*/, std::string_view /*purpose*/) override {
      Fail(ErrorKind::kOutOfMemory, "taken");
    }
  } crowded(kTinyBytes);
  options_.memory = &crowded;
  EXPECT_TRUE(Run(sql).Sorted() == ample.Sorted());
  EXPECT_GT(space_.written().local, 0);
}

TEST_F(GroupingSpill, AFullDiskOrACancellationEndsItAndReturnsTheMemory) {
  MakeMixedTable();
  const std::string sql = "SELECT text, wide, MEDIAN(id) FROM t GROUP BY text, wide";
  std::atomic<int> writes = 0;
  space_.before_write = [&] { ++writes; };
  EXPECT_EQ(FailureOf(sql), std::nullopt);
  for (const int room : {0, writes / 8, writes / 2}) {
    writes = 0;
    space_.before_write = [&] {
      if (++writes > room) Fail(ErrorKind::kIo, "the disk is full");
    };
    EXPECT_EQ(FailureOf(sql), ErrorKind::kIo);
  }
  std::atomic<bool> cancelled = false;
  options_.cancelled = &cancelled;
  space_.before_write = [&] { cancelled = true; };
  EXPECT_EQ(FailureOf(sql), ErrorKind::kCancelled);
}

}  // namespace
}  // namespace drumlin
