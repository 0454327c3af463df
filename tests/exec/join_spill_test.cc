// A join that spills gives the rows of one that does not.
#include <fmt/format.h>

#include <cmath>

#include "core/error.h"
#include "storage/spill/spill_space.h"
#include "tests/exec/fixture.h"

namespace drumlin {
namespace {

// Fails, or cancels the query, at one write.
class TrippingSpace final : public SpillSpace {
 public:
  TrippingSpace(SpillSpace& space, int writes, std::function<void()> trip)
      : space_(space), writes_left_(writes), trip_(std::move(trip)) {}

  std::unique_ptr<SpillFile> NewFile() override { return std::make_unique<File>(*this); }
  SpilledBytes written() const override { return space_.written(); }

 private:
  class File final : public SpillFile {
   public:
    explicit File(TrippingSpace& owner) : owner_(owner), file_(owner.space_.NewFile()) {}
    Extent Write(std::span<const uint8_t> bytes) override {
      if (owner_.writes_left_-- == 0) owner_.trip_();
      return file_->Write(bytes);
    }
    void Read(const Extent& extent, std::span<uint8_t> out) const override {
      file_->Read(extent, out);
    }

   private:
    TrippingSpace& owner_;
    std::unique_ptr<SpillFile> file_;
  };

  SpillSpace& space_;
  std::atomic<int> writes_left_;
  std::function<void()> trip_;
};

class SpillingJoin : public ExecTest {
 protected:
  static constexpr int64_t kRows = 12'000;
  static constexpr size_t kTinyBytes = size_t{512} << 10;

  static Value Key(int64_t row, int64_t seed) {
    return row % 23 == 7 ? Value::Null() : Value::BigInt(Scatter(row + seed * kRows, kRows));
  }
  static Value Text(int64_t row) {
    if (row % 31 == 3) return Value::Null();
    const int64_t number = Scatter(row + 3 * kRows, kRows);
    return Value::Varchar(std::string(number % 997 == 0 ? 3000 : number % 9, 'x') +
                          std::to_string(number));
  }
  static Value Real(int64_t row) {
    if (row % 1000 == 1) return Value::Double(NAN);
    if (row % 1000 == 2) return Value::Double(row % 2000 == 2 ? 0.0 : -0.0);
    return Value::Double(static_cast<double>(Scatter(row, kRows)) / 4);
  }

  SpillingJoin() {
    MakeTable(kRows, 2048,
              {{"id", [](int64_t row) { return Value::BigInt(row); }},
               {"j", [](int64_t row) { return Key(row, 1); }},
               {"k", [](int64_t row) { return Key(row, 2); }},
               // Three rows in four have one key, which few rows of `j` have.
               {"heavy", [](int64_t row) { return row % 4 == 0 ? Key(row, 2) : Key(5, 1); }},
               {"s", Text},
               {"x", Real}});
    options_.spill = space_.get();
  }

  static uint64_t SpilledByJoins(const Outcome& outcome) {
    uint64_t bytes = 0;
    for (const StepProfile& step : outcome.profile.steps) {
      const std::string& method = step.method;
      if (method.starts_with("hash table, spilled in") ||
          method.starts_with("every pair, spilled in")) {
        bytes += std::stoull(method.substr(method.rfind('(') + 1));
      }
    }
    return bytes;
  }

  Outcome RunWithin(size_t bytes, const std::string& sql) {
    MemoryBudget budget(bytes);
    options_.memory = &budget;
    Outcome outcome = Run(sql);
    options_.memory = &memory_;
    return outcome;
  }

  // Gives the outcome that spilled.
  Outcome ExpectSame(const std::string& sql, size_t bytes = kTinyBytes) {
    SCOPED_TRACE(sql);
    const Outcome held = Run(sql);
    EXPECT_EQ(SpilledByJoins(held), 0);
    EXPECT_FALSE(held.rows.empty());
    Outcome spilled = RunWithin(bytes, sql);
    EXPECT_GT(SpilledByJoins(spilled), 0);
    EXPECT_EQ(spilled.rows.size(), held.rows.size());
    EXPECT_TRUE(spilled.Sorted() == held.Sorted());
    return spilled;
  }

  // Every kind of join of `a` and `b` on `on`. Gives all their methods.
  std::string ExpectEveryKindSame(const std::string& on) {
    std::string methods;
    for (const char* kind : {"INNER", "LEFT", "RIGHT", "FULL"}) {
      methods +=
          ExpectSame(fmt::format("SELECT a.id, b.id, b.x FROM t a {} JOIN t b ON {}", kind, on))
              .methods;
    }
    for (const char* form : {"SELECT id FROM t a WHERE EXISTS",
                             "SELECT id FROM t a WHERE NOT EXISTS", "SELECT id, EXISTS"}) {
      const bool is_mark = std::string_view(form).find("FROM") == std::string_view::npos;
      methods += ExpectSame(fmt::format("{} (SELECT 1 FROM t b WHERE {}){}", form, on,
                                        is_mark ? " FROM t a" : ""))
                     .methods;
    }
    return methods;
  }

  std::unique_ptr<SpillSpace> space_ = OpenSpillSpace(testing::TempDir());
};

TEST_F(SpillingJoin, EveryKindOnEveryTypeOfKey) {
  ExpectEveryKindSame("a.j = b.k");
  ExpectEveryKindSame("a.j % 2 = b.k % 2 AND a.s = b.s");
  for (const char* on :
       {"a.s = b.s || ''", "a.x = b.x + 1000", "a.j::DECIMAL(30, 2) = b.k::DECIMAL(30, 2)"}) {
    ExpectSame(fmt::format("SELECT a.id, b.id FROM t a JOIN t b ON {}", on));
  }
}

TEST_F(SpillingJoin, EveryKindWithACondition) { ExpectEveryKindSame("a.j = b.k AND a.id < b.id"); }

TEST_F(SpillingJoin, NullsThatMatchNaNsAndSignedZerosMeet) {
  ExpectSame("SELECT a.id, b.id FROM t a JOIN t b ON a.x = b.x");
  ExpectSame(
      "SELECT COUNT(*), SUM(a.id), SUM(b.id) FROM t a FULL JOIN t b ON a.j IS NOT DISTINCT FROM "
      "b.k");
}

TEST_F(SpillingJoin, AFrequentKeyIsJoinedInChunks) {
  for (const char* on :
       {"a.j = b.heavy", "a.j = b.heavy AND b.id BETWEEN a.id + 9000 AND a.id + 9100"}) {
    const std::string methods = ExpectEveryKindSame(on);
    EXPECT_NE(methods.find("frequent keys in"), std::string::npos) << methods;
  }
}

TEST_F(SpillingJoin, AJoinWithNoEqualityIsJoinedInChunks) {
  // The planner takes these few rows for the larger side, and holds `b`.
  const std::string few =
      "(SELECT * FROM (SELECT * FROM t UNION ALL SELECT * FROM t) a WHERE id % 200 <> 1 IS NOT "
      "TRUE)";
  const std::string on = "b.id BETWEEN a.j * 2 AND a.j * 2 + 3";
  for (const char* kind : {"INNER", "LEFT", "RIGHT", "FULL"}) {
    const Outcome outcome =
        ExpectSame(fmt::format("SELECT a.id, b.id FROM {} a {} JOIN t b ON {}", few, kind, on));
    EXPECT_TRUE(outcome.methods.starts_with("every pair, spilled in")) << outcome.methods;
  }
  ExpectSame(
      fmt::format("SELECT id, EXISTS (SELECT 1 FROM t b WHERE {}) FROM t a WHERE id < 99", on));
}

TEST_F(SpillingJoin, InSeesANullOrARowInAnyPiece) {
  ExpectSame("SELECT id, j IN (SELECT k FROM t) FROM t");
  ExpectSame("SELECT id, j IN (SELECT NULLIF(id * 2, 10) FROM t) FROM t");
  ExpectSame("SELECT id FROM t WHERE j NOT IN (SELECT k FROM t WHERE k IS NOT NULL)");
  // Nearly every piece has no row of the subquery.
  ExpectSame("SELECT id, j NOT IN (SELECT id * 0 + 5 FROM t) FROM t");
  ExpectSame("SELECT id, j IN (SELECT NULLIF(id, id) FROM t) FROM t");
  ExpectSame("SELECT id, (j, s) NOT IN (SELECT heavy, s FROM t) FROM t WHERE id < 99",
             2 * kTinyBytes);
}

TEST_F(SpillingJoin, ACorrelatedValue) {
  ExpectSame("SELECT id, (SELECT COUNT(*) FROM t b WHERE b.k = a.j) FROM t a", 2 * kTinyBytes);
}

TEST_F(SpillingJoin, AVolatileKeyIsComputedOnce) {
  const Outcome outcome = RunWithin(
      kTinyBytes, "SELECT COUNT(*) FROM t WHERE UNIFORM(0, 11999, RANDOM()) IN (SELECT id FROM t)");
  EXPECT_GT(SpilledByJoins(outcome), 0);
  EXPECT_EQ(outcome.rows, std::vector<std::string>{"12000"});
}

TEST_F(SpillingJoin, APieceThatIsTooLargeIsSplitAgain) {
  for (const size_t threads : {1, 4}) {
    options_.threads = threads;
    const Outcome outcome =
        ExpectSame("SELECT a.s, b.s FROM t a FULL JOIN t b ON a.j = b.k", kTinyBytes / 2);
    EXPECT_NE(outcome.methods.find("levels"), std::string::npos) << outcome.methods;
  }
}

TEST_F(SpillingJoin, StepsAboveGetTrueFactsOfItsColumns) {
  for (const char* kind : {"INNER", "LEFT", "FULL"}) {
    const std::string from = fmt::format("FROM t a {} JOIN t b ON a.j = b.k", kind);
    ExpectSame("SELECT b.id % 7, LEFT(a.s, 1), LEFT(b.s, 1), COUNT(b.id), SUM(b.id), MAX(b.x) " +
                   from + " GROUP BY ALL",
               4 * kTinyBytes);
    ExpectSame("SELECT a.id, b.id " + from + " ORDER BY 1 DESC, 2 LIMIT 9", 2 * kTinyBytes);
  }
}

TEST_F(SpillingJoin, JoinsThatStackShareTheMemory) {
  ExpectSame(
      "SELECT a.id, b.id, c.id, d.s FROM t a JOIN t b ON a.j = b.id LEFT JOIN t c ON b.k = c.id "
      "FULL JOIN t d ON c.j = d.id");
}

TEST_F(SpillingJoin, TheRangeOfItsKeysStillPrunes) {
  const Outcome outcome = ExpectSame(
      "SELECT id FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.k % 4000 + 10 = a.id)");
  EXPECT_EQ(outcome.profile.scans.at(0).partitions_scanned, 2);
}

TEST_F(SpillingJoin, ColumnsThatNothingReadsStayOffTheDisk) {
  const Outcome outcome =
      ExpectSame("SELECT COUNT(*) FROM t a JOIN t b ON a.id = b.id", 4 * kTinyBytes / 3);
  EXPECT_LT(SpilledByJoins(outcome), 2 * kRows * 9);
  EXPECT_EQ(SpilledByJoins(outcome), space_->written().local);
}

TEST_F(SpillingJoin, AFullDiskOrACancellationEndsItCleanly) {
  std::atomic<bool> cancelled = false;
  options_.cancelled = &cancelled;
  MemoryBudget budget(kTinyBytes);
  options_.memory = &budget;
  for (const ErrorKind kind : {ErrorKind::kIo, ErrorKind::kCancelled}) {
    for (const int writes : {0, 20, 150}) {
      cancelled = false;
      TrippingSpace space(*space_, writes, [&] {
        if (kind == ErrorKind::kIo) Fail(kind, "the disk is full");
        cancelled = true;
      });
      options_.spill = &space;
      try {
        Run("SELECT a.s, b.s FROM t a FULL JOIN t b ON a.j = b.k");
        ADD_FAILURE() << "it ran past write " << writes;
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), kind);
      }
      EXPECT_EQ(budget.reserved_bytes(), 0);
    }
  }
}

}  // namespace
}  // namespace drumlin
