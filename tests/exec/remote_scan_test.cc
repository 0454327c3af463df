#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <filesystem>

#include "core/text.h"
#include "cuda/device.h"
#include "exec/offload/offload.h"
#include "planner/plan_builder.h"
#include "planner/planner.h"
#include "planner/syntax/parser.h"
#include "storage/cache/data_cache.h"
#include "storage/storage.h"
#include "tests/exec/fixture.h"
#include "tests/storage/fake_remote_store.h"

namespace drumlin {
namespace {

constexpr int64_t kPartitions = 100;
constexpr int64_t kRows = 1000;

// `id` ascends, `even` is even but for one row of partition 70, and the rest are random.
class Rows final : public TableSource {
 public:
  const Schema& schema() const override { return schema_; }

  Task Next() override {
    if (std::exchange(is_done_, true)) return {};
    return [this] {
      Batch batch = Batch::Empty(schema_);
      for (int64_t row = 0; row < kPartitions * kRows; ++row, ++batch.rows) {
        const int64_t even = row == 70 * kRows ? 500'001 : 2 * Scatter(row, 500'000);
        batch.columns[0].AppendValue(Value::BigInt(row));
        batch.columns[1].AppendValue(Value::BigInt(even));
        for (const int64_t i : {2, 3, 4}) {
          batch.columns[i].AppendValue(Value::BigInt(Scatter(row * 5 + i, int64_t{1} << 40)));
        }
        batch.columns[5].AppendValue(Value::Varchar("tag " + std::to_string(Scatter(row, 5))));
      }
      return batch;
    };
  }

 private:
  Schema schema_ = {{"id", Type::BigInt()}, {"even", Type::BigInt()}, {"a", Type::BigInt()},
                    {"b", Type::BigInt()},  {"c", Type::BigInt()},    {"tag", Type::Varchar()}};
  bool is_done_ = false;
};

class RemoteScanTest : public testing::Test, TableResolver {
 protected:
  struct Run {
    std::vector<std::string> rows;
    uint64_t bytes_scanned = 0;
    uint64_t bytes_from_cache = 0;
    FakeRemoteStore::Traffic traffic;
  };

  static std::string Db() { return testing::TempDir() + "remote_scan_" + std::to_string(getpid()); }

  static void SetUpTestSuite() {
    Storage storage(Db());
    Rows source;
    TableDefinition definition = TableDefinition::Of(source.schema());
    definition.options.partition_rows = kRows;
    const StagedRows rows = storage.Write(definition, source);
    storage.Commit(CreateChange{{"t"}, definition, IfTableExists::kFail, rows}, "");
  }
  static void TearDownTestSuite() { std::filesystem::remove_all(Db()); }

  // With empty caches. It must give the rows and scan the bytes that a local store does.
  Run Cold(const std::string& sql) {
    table_ = Storage(Db()).FindTable({"t"});
    const Run local = Execute(sql);
    cache_->Clear();
    table_ = Storage::View(storage_, nullptr, cache_).FindTable({"t"});
    Run remote = Execute(sql);
    EXPECT_EQ(remote.rows, local.rows) << sql;
    EXPECT_EQ(remote.bytes_scanned, local.bytes_scanned) << sql;
    return remote;
  }

  Run Execute(const std::string& sql) {
    const tbb::global_control bound(tbb::global_control::max_allowed_parallelism, threads_);
    MemoryBudget memory(size_t{1} << 30);
    Run run;
    tbb::task_arena(static_cast<int>(threads_)).execute([&] {
      Query query(PlanQuery(*std::get<syntax::QueryPtr>(syntax::ParseStatement(sql)), *this, {}),
                  {.threads = threads_, .memory = &memory, .offload = offload_});
      while (const std::optional<Batch> batch = query.Next()) {
        for (size_t row = 0; row < batch->rows; ++row) {
          for (const Column& column : batch->columns)
            run.rows.push_back(ToString(column.GetValue(row)));
        }
      }
      for (const ScanProfile& scan : query.Profile().scans) {
        run.bytes_scanned += scan.bytes_scanned;
        run.bytes_from_cache += scan.bytes_from_cache;
      }
    });
    run.traffic = store_->TakeTraffic();
    return run;
  }

  size_t threads_ = 1;
  Offload* offload_ = nullptr;
  const std::shared_ptr<FakeRemoteStore> store_ = std::make_shared<FakeRemoteStore>(Db() + "/data");
  const Storage storage_{Db(), {.store = store_}};
  std::shared_ptr<DataCache> cache_ =
      std::make_shared<DataCache>(DataCacheOptions{.disk_folder = DiskCacheFolder(Db(), "w")});

 private:
  PlanPtr Resolve(const TableRequest& /*request*/) override { return MakeScan(table_); }
  std::vector<Value> RunSubquery(const PlanPtr& /*plan*/) override { return {}; }

  std::shared_ptr<const TableSnapshot> table_;
};

TEST_F(RemoteScanTest, APartitionTakesOneRequestAndASecondRunNone) {
  const std::string sql = "SELECT MAX(a + b + c) FROM t";
  for (const size_t threads : {1, 3}) {
    threads_ = threads;
    const Run cold = Cold(sql);
    EXPECT_EQ(cold.traffic.requests, kPartitions);
    EXPECT_EQ(cold.traffic.bytes, cold.bytes_scanned);
    EXPECT_EQ(cold.bytes_from_cache, 0);

    cache_->ClearMemory();
    const Run from_disk = Execute(sql);
    EXPECT_EQ(from_disk.traffic.requests, 0);
    EXPECT_EQ(from_disk.rows, cold.rows);
    EXPECT_EQ(from_disk.bytes_from_cache, cold.bytes_scanned);
  }
}

TEST_F(RemoteScanTest, OneThreadKeepsManyRequestsInFlight) {
  store_->StallUntil(12);
  for (const char* sql : {"SELECT MAX(a + b) FROM t", "SELECT COUNT(*) FROM t WHERE a < b",
                          "SELECT tag, COUNT(*) FROM t GROUP BY 1 ORDER BY 1"}) {
    EXPECT_GE(Cold(sql).traffic.most_at_once, 12) << sql;
  }
}

TEST_F(RemoteScanTest, BatchesForADeviceAreFetchedAheadToo) {
  Offload offload(OffloadMode::kAlways, "gpu", [] { return gpu::OpenHostDevice(); });
  offload_ = &offload;
  store_->StallUntil(12);
  const std::string sql = "SELECT MAX(a + b + c) FROM t";
  const Run cold = Cold(sql);
  EXPECT_GT(offload.cached_bytes(), 0);
  EXPECT_GE(cold.traffic.most_at_once, 12);
  EXPECT_EQ(cold.traffic.requests, kPartitions);

  store_->StallUntil(0);
  Cold("SELECT * FROM t WHERE even < 400000 ORDER BY a LIMIT 5");
  cache_->Clear();
  store_->SetLost(true);
  EXPECT_THROW(Execute(sql), Error);
}

TEST_F(RemoteScanTest, LittleIsFetchedThatIsNotRead) {
  for (const char* sql : {
           "SELECT * FROM t WHERE even = 500001",
           "SELECT * FROM t WHERE even = 500001 OR id = 3",
           "SELECT * FROM t WHERE id BETWEEN 5500 AND 8500",
           "SELECT * FROM t LIMIT 5",
           "SELECT * FROM t ORDER BY id DESC LIMIT 5",
           "SELECT * FROM t ORDER BY a + 1 LIMIT 1",
           "SELECT SUM(CASE WHEN a < 0 THEN b + c ELSE 1 END) FROM t",
       }) {
    const Run run = Cold(sql);
    EXPECT_LE(run.traffic.bytes, run.bytes_scanned * 3 / 2) << sql;
  }
  for (const int limit : {1500, 5500, 20'000}) {
    const Run run = Cold("SELECT a FROM t LIMIT " + std::to_string(limit));
    EXPECT_LE(run.traffic.bytes, run.bytes_scanned * 21 / 10) << limit;
  }
}

TEST_F(RemoteScanTest, AWideRowTakesOneRequest) {
  EXPECT_EQ(Cold("SELECT * FROM t LIMIT 1").traffic.requests, 1);
}

TEST_F(RemoteScanTest, AnswersHoldWithNoRoomInAnyCache) {
  threads_ = 3;
  cache_ = std::make_shared<DataCache>(DataCacheOptions{.memory_bytes = 0});
  Cold("SELECT tag, MAX(a + b) FROM t WHERE even < 400000 GROUP BY 1 ORDER BY 1");
  Cold("SELECT COUNT(*), MAX(x.a - y.b) FROM t x JOIN t y ON x.id = y.even");
}

TEST_F(RemoteScanTest, ALostStoreFailsTheQueryAndNotTheNext) {
  threads_ = 3;
  const std::string sql = "SELECT SUM(c) FROM t WHERE a < b";
  const Run sound = Cold(sql);
  cache_->Clear();
  store_->SetLost(true);
  EXPECT_THROW(Execute(sql), Error);
  store_->SetLost(false);
  EXPECT_EQ(Execute(sql).rows, sound.rows);
}

}  // namespace
}  // namespace drumlin
