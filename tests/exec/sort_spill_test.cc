// Sorts and windows give the same rows, in the same order, whether or not they spill.
#include <atomic>
#include <cmath>
#include <filesystem>

#include "core/error.h"
#include "storage/spill/spill_space.h"
#include "tests/exec/fixture.h"

namespace drumlin {
namespace {

constexpr size_t kKiB = 1024;
constexpr int64_t kRows = 20'000;

// Passes to the disk, after a call of `before_write`.
class WatchedSpace final : public SpillSpace {
 public:
  std::unique_ptr<SpillFile> NewFile() override { return std::make_unique<File>(*this); }
  SpilledBytes written() const override { return disk_->written(); }

  std::function<void()> before_write = [] {};
  std::atomic<int> open_files = 0;

 private:
  class File final : public SpillFile {
   public:
    explicit File(WatchedSpace& space) : space_(space), file_(space.disk_->NewFile()) {
      ++space_.open_files;
    }
    ~File() override { --space_.open_files; }

    Extent Write(std::span<const uint8_t> bytes) override {
      space_.before_write();
      return file_->Write(bytes);
    }
    void Read(const Extent& extent, std::span<uint8_t> out) const override {
      file_->Read(extent, out);
    }

   private:
    WatchedSpace& space_;
    std::unique_ptr<SpillFile> file_;
  };

  std::unique_ptr<SpillSpace> disk_ = OpenSpillSpace(std::filesystem::temp_directory_path());
};

Value OrNull(int64_t row, const Value& value) {
  return row > 0 && Scatter(row + 7, 9) == 0 ? Value::Null(value.type()) : value;
}

Value OddDouble(int64_t row) {
  constexpr double kValues[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, 1.5, -2.25};
  return OrNull(row, Value::Double(kValues[Scatter(row + 1, std::size(kValues))]));
}

// Some are empty, many share a long start, and a few are larger than a page.
Value Text(int64_t row) {
  const int64_t kind = Scatter(row + 2, 2000);
  std::string text(kind == 0 ? 9000 : kind % 20, 'x');
  if (kind % 7 != 0) text += std::to_string(Scatter(row + 3, 500));
  return OrNull(row + 1, Value::Varchar(text));
}

class SortSpillTest : public ExecTest {
 protected:
  SortSpillTest() {
    MakeTable(kRows, 3000,
              {{"id", [](int64_t row) { return Value::BigInt(row); }},
               {"k", [](int64_t row) { return OrNull(row, Value::BigInt(Scatter(row, 300))); }},
               {"v", [](int64_t row) { return OrNull(row * 3, Value::BigInt(Scatter(~row, 99))); }},
               {"d", OddDouble},
               {"s", Text}});
  }

  Outcome RunWithin(const std::string& sql, size_t bytes, size_t threads) {
    MemoryBudget small(bytes);
    const ExecutionOptions plenty = options_;
    options_ = {.threads = threads, .memory = &small, .spill = &space_, .cancelled = &cancelled_};
    const auto restore = [&] {
      options_ = plenty;
      EXPECT_EQ(small.reserved_bytes(), 0);
      EXPECT_EQ(space_.open_files, 0);
    };
    try {
      Outcome outcome = Run(sql);
      restore();
      return outcome;
    } catch (...) {
      restore();
      throw;
    }
  }

  // Gives the methods of the run with the least memory.
  std::string ExpectSameWhenSpilled(const std::string& sql, size_t least = 256 * kKiB) {
    const Outcome expected = Run(sql);
    EXPECT_FALSE(expected.rows.empty()) << sql;
    Outcome outcome;
    for (const auto& [bytes, threads] : {std::pair(4 * least, 1), std::pair(least, 3)}) {
      const uint64_t before = space_.written().local;
      outcome = RunWithin(sql, bytes, threads);
      const auto [ours, theirs] = std::ranges::mismatch(outcome.rows, expected.rows);
      EXPECT_EQ(outcome.rows.size(), expected.rows.size()) << sql;
      if (ours != outcome.rows.end() && theirs != expected.rows.end()) {
        ADD_FAILURE() << sql << " in " << bytes << ": " << *ours << " is not " << *theirs;
      }
      EXPECT_GT(space_.written().local, before) << sql;
    }
    return outcome.methods;
  }

  Error FailureOf(const std::string& sql) {
    try {
      RunWithin(sql, 256 * kKiB, 3);
    } catch (const Error& error) {
      return error;
    }
    return {ErrorKind::kInternal, "it did not fail"};
  }

  WatchedSpace space_;
  std::atomic<bool> cancelled_ = false;
};

TEST_F(SortSpillTest, KeepsOrderAndTies) {
  for (const std::string keys :
       {"k", "k DESC NULLS LAST, d", "d DESC", "s", "s DESC, k NULLS FIRST", "id", "id DESC",
        "id - id", "k::DECIMAL(38, 2) * 100000000000000000 DESC"}) {
    const std::string methods = ExpectSameWhenSpilled("SELECT * FROM t ORDER BY " + keys);
    EXPECT_NE(methods.find("passes"), std::string::npos) << methods;
  }
}

TEST_F(SortSpillTest, StaysInMemoryWhereItFits) {
  const Outcome outcome = RunWithin("SELECT * FROM t ORDER BY s", 64 * kKiB * kKiB, 3);
  EXPECT_EQ(outcome.rows.size(), kRows);
  EXPECT_EQ(space_.written().local, 0);
}

TEST_F(SortSpillTest, TopKFallsBackToRuns) {
  for (const std::string limit : {"9000", "7001 OFFSET 5000", "2000000", "50000 OFFSET 19999"}) {
    const std::string methods =
        ExpectSameWhenSpilled("SELECT * FROM t ORDER BY k DESC, s, id LIMIT " + limit);
    EXPECT_NE(methods.find("spilled"), std::string::npos) << methods;
  }
}

TEST_F(SortSpillTest, StackedSortsShareTheBudget) {
  ExpectSameWhenSpilled(
      "SELECT * FROM (SELECT * FROM (SELECT * FROM t ORDER BY s, id LIMIT 15000) "
      "ORDER BY d, id LIMIT 12000) ORDER BY k, id");
}

TEST_F(SortSpillTest, WideMorselsWaitOnDisk) {
  ExpectSameWhenSpilled("SELECT id, REPEAT(s, 40), d FROM t LIMIT 5000 OFFSET 10");
}

// Each is over `window`, with the frame that follows its @.
std::string SelectOver(const std::string& window, const std::vector<std::string>& calls) {
  std::string sql = "SELECT id";
  for (const std::string& call : calls) {
    const size_t at = call.find('@');
    sql += ", " + call.substr(0, at) + " OVER (" + window + " " +
           (at == std::string::npos ? "" : call.substr(at + 1)) + ")";
  }
  return sql + " FROM t";
}

class WindowSpillTest : public SortSpillTest {
 protected:
  void ExpectSameOverEachWindow(const std::vector<std::string>& calls) {
    const auto is_sliced = [&](const std::string& window) {
      return ExpectSameWhenSpilled(SelectOver(window, calls)).find("slices") != std::string::npos;
    };
    EXPECT_FALSE(is_sliced("PARTITION BY COALESCE(k, id), d ORDER BY s DESC"));
    EXPECT_TRUE(is_sliced("ORDER BY d"));
    // Small partitions lie before, between and after two large ones.
    EXPECT_TRUE(
        is_sliced("PARTITION BY CASE WHEN k BETWEEN 10 AND 140 THEN 10 "
                  "WHEN k BETWEEN 150 AND 290 THEN 150 ELSE k END ORDER BY v"));
  }
};

TEST_F(WindowSpillTest, Ranks) {
  ExpectSameOverEachWindow(
      {"ROW_NUMBER()", "RANK()", "DENSE_RANK()", "PERCENT_RANK()", "CUME_DIST()", "NTILE(7)"});
}

TEST_F(WindowSpillTest, Values) {
  ExpectSameOverEachWindow({"LAG(s)", "LEAD(id, 3000, -id)", "LAG(id, v - 50)",
                            "LAG(IFF(id % 1500 = 0, id, NULL), 2) IGNORE NULLS", "LAST_VALUE(s)",
                            "FIRST_VALUE(v) IGNORE NULLS@ROWS BETWEEN 2 FOLLOWING AND 4 FOLLOWING",
                            "NTH_VALUE(id, 900)@RANGE UNBOUNDED PRECEDING"});
}

TEST_F(WindowSpillTest, Aggregates) {
  ExpectSameOverEachWindow({"SUM(v)", "COUNT(*)@ROWS UNBOUNDED PRECEDING",
                            "SUM(id)@ROWS BETWEEN 2500 PRECEDING AND 1200 PRECEDING",
                            "MAX(s)@ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING",
                            "MIN(id || s)@ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
                            "COUNT(v)@RANGE BETWEEN CURRENT ROW AND CURRENT ROW",
                            "AVG(v)@ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"});
}

TEST_F(WindowSpillTest, WithoutKeysOrColumns) {
  ExpectSameWhenSpilled("SELECT COUNT(*) OVER () FROM t");
  ExpectSameWhenSpilled("SELECT id, SUM(v) OVER () FROM t");
}

TEST_F(WindowSpillTest, AMedianNeedsEachPartitionInMemory) {
  ExpectSameWhenSpilled(SelectOver("PARTITION BY id % 97", {"MEDIAN(v)", "COUNT(DISTINCT s)"}));
  const Error error = FailureOf("SELECT MEDIAN(v) OVER () FROM t");
  EXPECT_EQ(error.kind(), ErrorKind::kOutOfMemory);
  EXPECT_TRUE(std::string(error.what()).starts_with("one partition of the window function MEDIAN"))
      << error.what();
}

TEST_F(SortSpillTest, StopsWhenCancelled) {
  space_.before_write = [this] { cancelled_ = true; };
  EXPECT_EQ(FailureOf("SELECT * FROM t ORDER BY s").kind(), ErrorKind::kCancelled);
}

TEST_F(SortSpillTest, ReportsAFullDiskAtAnyWrite) {
  const std::string sql = "SELECT id, k FROM t ORDER BY k";
  std::atomic<int> writes = 0;
  space_.before_write = [&] { ++writes; };
  RunWithin(sql, 256 * kKiB, 3);
  const int all = writes;
  for (const int failing : {0, all / 3, 2 * all / 3}) {
    writes = 0;
    space_.before_write = [&] {
      if (writes++ == failing) Fail(ErrorKind::kIo, "the disk is full");
    };
    EXPECT_STREQ(FailureOf(sql).what(), "the disk is full");
  }
}

}  // namespace
}  // namespace drumlin
