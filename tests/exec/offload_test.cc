// Where scans run under an Offload, and that every way gives the CPU's answer.
#include "exec/offload/offload.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <future>
#include <map>
#include <set>

#include "core/error.h"
#include "storage/spill/spill_space.h"
#include "tests/exec/fixture.h"
#include "tests/exec/staged_device.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using Call = StagedDevice::Call;
using Kind = gpu::Failure::Kind;

constexpr int64_t kPartitions = 40;
constexpr int64_t kPartitionRows = 1100;
constexpr int64_t kRows = kPartitions * kPartitionRows;

constexpr const char* kTotals = "SELECT COUNT(*), SUM(v), MIN(v), AVG(v) FROM t WHERE few < 3";
constexpr const char* kFew = "SELECT few, COUNT(v), SUM(v) FROM t WHERE v > 5 GROUP BY few";
constexpr const char* kMany = "SELECT wide, COUNT(*), MAX(v) FROM t GROUP BY wide";
constexpr const char* kSorted = "SELECT run, SUM(v), COUNT(*) FROM t GROUP BY run";
constexpr const char* kBestGroups =
    "SELECT wide, SUM(v) AS s FROM t GROUP BY wide ORDER BY s DESC, wide LIMIT 5";
constexpr const char* kTopRows = "SELECT id, city FROM t WHERE few < 3 ORDER BY v, id LIMIT 7";
constexpr const char* kQueries[] = {kTotals, kFew, kMany, kSorted, kBestGroups, kTopRows};

// A table whose chunks have identities and claim a size, so that a few rows make several batches.
class ClaimingTable final : public TableSnapshot {
 public:
  explicit ClaimingTable(std::shared_ptr<const TableSnapshot> table) : table_(std::move(table)) {}

  const std::string& name() const override { return table_->name(); }
  const Schema& schema() const override { return table_->schema(); }
  const ZoneMap& zones() const override { return table_->zones(); }
  ColumnStatistics Statistics(size_t partition, size_t column) const override {
    return table_->Statistics(partition, column);
  }
  ChunkRead ReadChunk(size_t partition, size_t column) const override {
    if (before_read) before_read(partition, column);
    return table_->ReadChunk(partition, column);
  }
  uint64_t ChunkBytes(size_t /*partition*/, size_t /*column*/) const override {
    return chunk_bytes;
  }
  std::optional<ChunkIdentity> IdentityOf(size_t partition, size_t column) const override {
    return {{1, partition, column}};
  }

  uint64_t chunk_bytes = 1 << 20;
  std::function<void(size_t partition, size_t column)> before_read;

 private:
  std::shared_ptr<const TableSnapshot> table_;
};

uint64_t PartitionsOn(const Outcome& outcome, std::string_view device, const char* reason = "") {
  uint64_t partitions = 0;
  for (const Placement& batch : outcome.profile.scans[0].batches) {
    if (batch.device == device && batch.reason.find(reason) != std::string::npos) {
      partitions += batch.partitions;
    }
  }
  return partitions;
}

uint64_t BytesCopied(const Outcome& outcome) {
  uint64_t bytes = 0;
  for (const Placement& batch : outcome.profile.scans[0].batches) bytes += batch.bytes_copied;
  return bytes;
}

class OffloadTest : public ExecTest {
 protected:
  void SetUp() override {
    static const std::shared_ptr<const TableSnapshot> kTable = [this] {
      MakeTable(
          kRows, kPartitionRows,
          {{"id", [](int64_t row) { return Value::BigInt(row); }},
           {"run", [](int64_t row) { return Value::BigInt(row / 7); }},
           {"few", [](int64_t row) { return Value::BigInt(Scatter(row, 5)); }},
           {"wide", [](int64_t row) { return Value::BigInt(Scatter(row, 9000) * 1'000'003); }},
           {"v",
            [](int64_t row) {
              return row % 13 == 5 ? Value::Null() : Value::BigInt(Scatter(~row, 1000));
            }},
           {"city",
            [](int64_t row) { return Value::Varchar("c" + std::to_string(Scatter(row, 11))); }}});
      return table_;
    }();
    table_ = claiming_ = std::make_shared<ClaimingTable>(kTable);
    Use(OffloadMode::kAlways);
  }

  void Use(OffloadMode mode) {
    offload_ = std::make_unique<Offload>(mode, "gpu", [this] {
      ++opens_;
      return device_;
    });
    options_.offload = offload_.get();
  }

  // A fresh `auto` assumes the CPU's rate, and with the same for the device, both get a share.
  void Share() {
    Use(OffloadMode::kAuto);
    offload_->Open();
    device_->chosen_rates = {6e9, 6e9, 1e-6};
  }

  const Outcome& OnCpu(const std::string& sql) {
    const auto [entry, is_new] = on_cpu_.try_emplace(sql);
    if (is_new) {
      options_.offload = nullptr;
      entry->second = Run(sql);
      options_.offload = offload_.get();
    }
    return entry->second;
  }

  // Expects the CPU's rows, and each partition in one batch.
  Outcome Check(const std::string& sql) {
    const Outcome& expected = OnCpu(sql);
    Outcome outcome = Run(sql);
    const bool is_ordered = sql.find("ORDER BY") != std::string::npos;
    EXPECT_TRUE(is_ordered ? outcome.rows == expected.rows : outcome.Sorted() == expected.Sorted())
        << sql;
    const uint64_t scanned = outcome.profile.scans[0].partitions_scanned;
    EXPECT_EQ(scanned, expected.profile.scans[0].partitions_scanned) << sql;
    EXPECT_EQ(PartitionsOn(outcome, "cpu") + PartitionsOn(outcome, "gpu"), scanned) << sql;
    for (size_t i = 0; !is_ordered && i < expected.profile.steps.size(); ++i) {
      EXPECT_EQ(outcome.profile.steps[i].rows, expected.profile.steps[i].rows) << sql;
    }
    return outcome;
  }

  std::string ErrorOf(const std::string& sql) {
    try {
      Run(sql);
    } catch (const Error& error) {
      EXPECT_EQ(options_.memory->reserved_bytes(), 0);
      return error.what();
    }
    return "no error";
  }

  std::string Describe(const std::string& sql) {
    std::string text;
    const PlanPtr plan = PlanOf(sql);
    for (const Plan* step = plan.get(); !step->inputs.empty(); step = step->inputs[0].get()) {
      text += DescribeOffload(*step, options_);
    }
    return text;
  }

  std::shared_ptr<StagedDevice> device_ = std::make_shared<StagedDevice>();
  std::shared_ptr<ClaimingTable> claiming_;
  std::atomic<int> opens_ = 0;
  std::unique_ptr<Offload> offload_;
  std::map<std::string, Outcome> on_cpu_;
};

TEST_F(OffloadTest, AlwaysSendsEveryPartition) {
  for (const char* sql : kQueries) EXPECT_EQ(PartitionsOn(Check(sql), "cpu"), 0) << sql;
  const Outcome outcome = Check(
      "SELECT city, SUM(w) FROM (SELECT city, v * 2 AS w FROM t WHERE id >= 2000) GROUP BY city");
  EXPECT_EQ(PartitionsOn(outcome, "gpu"), kPartitions - 1);
  EXPECT_GT(outcome.profile.scans[0].batches.size(), 1);
  EXPECT_EQ(outcome.profile.scans[0].filters.back().rows_out, kRows - 2000);
  EXPECT_EQ(opens_, 1);
}

TEST_F(OffloadTest, ChunksStayUntilTheCacheIsDropped) {
  const uint64_t copied = BytesCopied(Check(kMany));
  const uint64_t again = BytesCopied(Check(kMany));
  EXPECT_LT(again, copied / 4);
  EXPECT_GT(offload_->cached_bytes(), 0);
  offload_->DropCache();
  EXPECT_EQ(offload_->cached_bytes(), 0);
  EXPECT_EQ(BytesCopied(Check(kMany)), copied);
}

TEST_F(OffloadTest, BatchesAreSizedByWhatCompressedChunksGrowTo) {
  OnCpu(kTotals);
  // Batches may last 50 ms, which is 12,000 bytes: 6 partitions as stored, and 5 or fewer in fact.
  claiming_->chunk_bytes = 1000;
  device_->chosen_rates.kernel = 240'000;
  const std::vector<Placement> batches = Check(kTotals).profile.scans[0].batches;
  EXPECT_EQ(batches.at(0).partitions, 6);
  EXPECT_EQ(batches.at(0).bytes, 12'000);
  EXPECT_GT(batches.at(0).bytes_copied, 12'000);
  EXPECT_THAT(batches.at(1).bytes_copied, testing::AllOf(testing::Gt(8000), testing::Le(12'000)));
}

TEST_F(OffloadTest, PartitionsThatStatisticsAnswerStayUnread) {
  claiming_->before_read = [](size_t partition, size_t) { EXPECT_EQ(partition, 1); };
  const Outcome outcome = Check("SELECT COUNT(*), MAX(v) FROM t WHERE id >= 2000");
  EXPECT_EQ(PartitionsOn(outcome, "gpu"), 1);
  EXPECT_EQ(PartitionsOn(outcome, "cpu", "statistics"), kPartitions - 2);
}

TEST_F(OffloadTest, EveryScanSaysWhyItStayedOnTheCpu) {
  EXPECT_EQ(PartitionsOn(Check("SELECT MEDIAN(v) FROM t"), "cpu", "MEDIAN"), kPartitions);
  EXPECT_EQ(PartitionsOn(Check("SELECT id FROM t WHERE v = 3"), "cpu", "not directly under"),
            kPartitions);
  EXPECT_EQ(Check("SELECT SUM(v) FROM t WHERE id < 0").profile.scans[0].batches.at(0).reason,
            "no partition was read");
  EXPECT_THAT(Describe("SELECT MEDIAN(v) FROM t"), testing::StartsWith("on cpu: MEDIAN"));
  EXPECT_EQ(Describe(kFew), "on gpu");
  EXPECT_EQ(Describe(kTopRows), "on gpu");
  EXPECT_EQ(Describe("SELECT id FROM t ORDER BY v"), "");
  EXPECT_EQ(opens_, 0);
}

TEST_F(OffloadTest, OnlyTheBestGroupsComeBackIfTheDeviceHasAll) {
  EXPECT_THAT(Check(kBestGroups).methods, HasSubstr("best groups only"));
  EXPECT_LT(device_->groups_collected, 2000);

  Check("SELECT wide, SUM(v) AS s FROM t GROUP BY wide HAVING s < 900 ORDER BY s DESC, 1 LIMIT 5");
  Check("SELECT wide, COUNT(*) AS n FROM t GROUP BY wide ORDER BY n, 1 LIMIT 5 OFFSET 400");
  Check("SELECT wide, -SUM(v) AS s FROM t GROUP BY wide ORDER BY s, 1 LIMIT 5");

  claiming_->before_read = [failed = std::make_shared<std::atomic<bool>>()](size_t partition,
                                                                            size_t column) {
    if (partition == 9 && column == 4 && !failed->exchange(true)) Fail(ErrorKind::kIo, "hiccup");
  };
  const Outcome outcome = Check(kBestGroups);
  EXPECT_GT(PartitionsOn(outcome, "cpu", "could not be read"), 0);
  EXPECT_GT(PartitionsOn(outcome, "gpu"), 0);
  EXPECT_THAT(outcome.methods, testing::Not(HasSubstr("best groups only")));
}

TEST_F(OffloadTest, ATopKPrunesAndBreaksTiesAsTheCpuDoes) {
  EXPECT_EQ(PartitionsOn(Check("SELECT city FROM t ORDER BY id DESC LIMIT 3"), "gpu"), 1);
  options_.threads = 1;
  for (const char* order : {"few", "few DESC", "v DESC", "v NULLS FIRST", "v + few DESC, city"}) {
    const Outcome outcome = Check(std::string("SELECT id FROM t ORDER BY ") + order + " LIMIT 300");
    EXPECT_EQ(PartitionsOn(outcome, "cpu"), 0) << order;
  }
}

TEST_F(OffloadTest, AFailureOfAnyCallLosesNoRowAndCountsNoneTwice) {
  for (const char* sql : {kTotals, kSorted, kBestGroups, kTopRows}) {
    const size_t before = device_->calls;
    device_->before_call = nullptr;
    Check(sql);
    const size_t calls = device_->calls - before;
    for (size_t n = 1; n <= calls; ++n) {
      device_->FailCall(n, n % 2 == 0 ? Kind::kDevice : Kind::kFault);
      EXPECT_GT(PartitionsOn(Check(sql), "cpu", "the device"), 0) << sql << " " << n;
      device_->FailCall(n, Kind::kOutOfMemory);
      Check(sql);
    }
  }
}

TEST_F(OffloadTest, WhatWasCollectedBeforeAFailureIsNotRunAgain) {
  device_->before_call = [collects = 0](Call call, size_t) mutable {
    if (call == Call::kCollect && ++collects == 3) throw gpu::Failure(Kind::kDevice, "late");
  };
  const Outcome outcome = Check(kTopRows);
  EXPECT_EQ(PartitionsOn(outcome, "gpu"), 1 + 2);
  EXPECT_GT(PartitionsOn(outcome, "cpu", "late"), 0);
}

TEST_F(OffloadTest, OutOfMemoryHalvesTheBatchDownToTheCpu) {
  size_t fitting = 3;
  size_t failures = 0;
  device_->before_call = [&](Call, size_t partitions) {
    if (partitions <= fitting) return;
    ++failures;
    throw gpu::Failure(Kind::kOutOfMemory, "full");
  };
  EXPECT_EQ(PartitionsOn(Check(kMany), "gpu"), kPartitions);
  EXPECT_LE(failures, 3);
  fitting = failures = 0;
  EXPECT_EQ(PartitionsOn(Check(kMany), "cpu", "out of device memory"), kPartitions);
  EXPECT_LE(failures, 10);
}

TEST_F(OffloadTest, AFaultGivesTheCpusError) {
  const std::string sql = "SELECT SUM(v / (id - 30000)) FROM t";
  const std::string error = ErrorOf(sql);
  EXPECT_GT(device_->calls, 0);
  options_.offload = nullptr;
  EXPECT_EQ(error, ErrorOf(sql));
  EXPECT_THAT(error, HasSubstr("zero"));
}

TEST_F(OffloadTest, ALostDeviceIsNotTriedAgain) {
  device_->FailCall(3, Kind::kDevice, true);
  EXPECT_EQ(PartitionsOn(Check(kFew), "cpu", "staged failure"), kPartitions);
  EXPECT_EQ(PartitionsOn(Check(kMany), "cpu", "staged failure"), kPartitions);
  EXPECT_THAT(Describe(kFew), HasSubstr("staged failure"));
  EXPECT_EQ(device_->calls, 3);
}

TEST_F(OffloadTest, ADeviceThatDoesNotOpenIsAskedOnce) {
  offload_ = std::make_unique<Offload>(OffloadMode::kAlways, "gpu",
                                       [this]() -> std::shared_ptr<gpu::Device> {
                                         ++opens_;
                                         throw gpu::Failure(Kind::kUnavailable, "no driver");
                                       });
  for (const char* sql : {kFew, kMany}) {
    EXPECT_EQ(PartitionsOn(Check(sql), "cpu", "no driver"), kPartitions);
  }
  EXPECT_EQ(opens_, 1);
}

TEST_F(OffloadTest, CancellingStopsAfterTheBatchAtHand) {
  std::atomic<bool> cancelled = false;
  options_.cancelled = &cancelled;
  device_->before_call = [&](Call call, size_t) { cancelled = call == Call::kAdd; };
  for (const bool shares : {false, true}) {
    if (shares) Share();
    cancelled = false;
    device_->calls = 0;
    EXPECT_THAT(ErrorOf(kMany), HasSubstr("cancelled"));
    EXPECT_EQ(device_->calls, 2);
  }
}

TEST_F(OffloadTest, GroupsMergeIntoPartitionedTablesAndSpill) {
  const std::string sql = "SELECT id * 1000003 AS k, few, SUM(v), MAX(v) FROM t GROUP BY k, few";
  options_.threads = 1;
  EXPECT_THAT(Check(sql).methods, HasSubstr("partitioned hash tables"));
  options_.threads = 3;
  MemoryBudget tiny(size_t{1} << 20);
  const std::unique_ptr<SpillSpace> space = OpenSpillSpace(std::filesystem::temp_directory_path());
  options_.memory = &tiny;
  options_.spill = space.get();
  const Outcome outcome = Check(sql);
  EXPECT_EQ(PartitionsOn(outcome, "gpu"), kPartitions);
  EXPECT_GT(space->written().local, 0);
}

TEST_F(OffloadTest, AutoDoesNotOpenTheDeviceForASmallQuery) {
  Use(OffloadMode::kAuto);
  EXPECT_EQ(PartitionsOn(Check(kFew), "cpu", "too little work"), kPartitions);
  EXPECT_EQ(Describe(kFew), "on gpu or cpu, by cost");
  offload_.reset();
  EXPECT_EQ(opens_, 0);
}

TEST_F(OffloadTest, NoQueryWaitsForTheDeviceToStart) {
  std::promise<void> started;
  offload_ = std::make_unique<Offload>(OffloadMode::kAuto, "gpu", [&] {
    started.get_future().wait();
    return device_;
  });
  // Each is new, and so is taken to lose 12 ms, by the rate that is assumed of the CPU.
  int queries = 0;
  for (; queries < 100 && !offload_->state().is_opening; ++queries) {
    const Outcome outcome = Check("SELECT SUM(v + few + " + std::to_string(queries) + ") FROM t");
    EXPECT_EQ(PartitionsOn(outcome, "cpu"), kPartitions);
  }
  EXPECT_THAT(queries, testing::AllOf(testing::Gt(30), testing::Lt(50)));
  EXPECT_EQ(PartitionsOn(Check(kFew), "cpu", "starting"), kPartitions);
  started.set_value();
  offload_->Open();
  EXPECT_GT(PartitionsOn(Check(kTotals), "gpu"), 0);
}

TEST_F(OffloadTest, AutoMeasuresTheCpuOnALongScanOnce) {
  Share();
  claiming_->chunk_bytes = 16 << 20;
  EXPECT_EQ(PartitionsOn(Check(kFew), "cpu", "to measure"), 2 * options_.threads);
  EXPECT_EQ(PartitionsOn(Check(kFew), "cpu", "to measure"), 0);
}

TEST_F(OffloadTest, PartitionsOfSeveralMorselsAreSharedAndPickedFrom) {
  MakeTable(8 * 70'000, 70'000,
            {{"v", [](int64_t row) { return Value::BigInt(Scatter(row, 50'000)); }},
             {"few", [](int64_t row) { return Value::BigInt(row % 7); }}});
  table_ = std::make_shared<ClaimingTable>(table_);
  for (const size_t threads : {1, 3}) {
    options_.threads = threads;
    Use(OffloadMode::kAlways);
    EXPECT_EQ(PartitionsOn(Check("SELECT * FROM t ORDER BY v DESC, few LIMIT 90"), "gpu"), 8);
    Share();
    const Outcome outcome = Check(kFew);
    EXPECT_GT(PartitionsOn(outcome, "gpu"), 0);
    EXPECT_GT(PartitionsOn(outcome, "cpu"), 0);
    Share();
    device_->chosen_rates = {6e11, 6e11, 1e-9};
    EXPECT_GT(PartitionsOn(Check("SELECT * FROM t ORDER BY v, few DESC LIMIT 90"), "gpu"), 0);
  }
}

TEST_F(OffloadTest, AutoSharesAScanAndSurvivesFailures) {
  for (const char* sql : kQueries) {
    Share();
    device_->before_call = nullptr;
    const Outcome outcome = Check(sql);
    EXPECT_GT(PartitionsOn(outcome, "cpu"), 0) << sql;
    EXPECT_TRUE(sql == kTopRows || PartitionsOn(outcome, "gpu") > 0) << sql;
    EXPECT_EQ(sql == kSorted, outcome.methods.ends_with("runs of a sorted key")) << sql;
    for (size_t n = 1; n <= 4; ++n) {
      Share();
      device_->FailCall(n, n % 2 == 0 ? Kind::kDevice : Kind::kOutOfMemory);
      Check(sql);
    }
  }
}

TEST_F(OffloadTest, TheCpuWorksOnWhileTheDeviceIsStuck) {
  OnCpu(kFew);
  Share();
  std::mutex mutex;
  std::set<size_t> read;
  std::promise<void> all_read;
  claiming_->before_read = [&](size_t partition, size_t) {
    const std::scoped_lock lock(mutex);
    if (read.insert(partition).second && read.size() == kPartitions) all_read.set_value();
  };
  device_->before_call = [done = all_read.get_future().share()](Call, size_t) {
    EXPECT_EQ(done.wait_for(std::chrono::seconds(20)), std::future_status::ready);
  };
  options_.threads = 1;
  device_->chosen_rates = {2e9, 2e9, 1e-6};
  EXPECT_GT(PartitionsOn(Check(kFew), "gpu"), 0);
}

TEST_F(OffloadTest, ATableThatIsQueriedRepeatedlyBecomesResident) {
  Share();
  device_->chosen_rates = {.copy = 4e8, .kernel = 1e18, .seconds_per_batch = 1e-9};
  EXPECT_EQ(PartitionsOn(Check(kFew), "cpu", "sooner than a copy"), kPartitions);
  Outcome outcome;
  for (int i = 0; i < 5000; ++i) {
    outcome = Check(kFew);
    if (PartitionsOn(outcome, "gpu", "resident") > 0) break;
  }
  EXPECT_GT(PartitionsOn(outcome, "gpu", "resident"), 0);
  offload_->DropCache();
  EXPECT_EQ(PartitionsOn(Check(kFew), "gpu", "resident"), 0);
}

}  // namespace
}  // namespace drumlin
