#include "storage/cache/data_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "kernels/hash.h"
#include "storage/posix_file.h"
#include "tests/storage/fake_remote_store.h"
#include "tests/storage/fixture.h"

namespace drumlin {
namespace {

namespace fs = std::filesystem;

constexpr size_t kColumns = 4;
constexpr size_t kPartitions = 10;
constexpr size_t kRows = 1400;
// Of random BIGINTs, in whole blocks.
constexpr uint64_t kChunkDiskBytes = 3 * 4096;

int64_t ValueAt(int64_t row, size_t column) {
  return static_cast<int64_t>(
      HashValue(row * static_cast<int64_t>(kColumns) + static_cast<int64_t>(column)));
}

class DataCacheTest : public StorageTest {
 protected:
  using Table = std::shared_ptr<const StoredTable>;

  DataCacheTest() {
    Schema schema;
    for (size_t i = 0; i < kColumns; ++i)
      schema.push_back({"c" + std::to_string(i), Type::BigInt()});
    GeneratedSource source(schema, {kPartitions * kRows}, [](int64_t row, size_t column) {
      return Value::BigInt(ValueAt(row, column));
    });
    TableDefinition definition = TableDefinition::Of(schema);
    definition.options.partition_rows = kRows;
    const StagedRows rows = storage_.Write(definition, source, {.cache = Cache("loader")});
    storage_.Commit(CreateChange{{"t"}, definition, IfTableExists::kFail, rows}, "");
  }

  // As a new process would have it.
  std::shared_ptr<DataCache> Cache(const std::string& name, uint64_t disk_bytes = 1 << 30,
                                   size_t memory_bytes = 1 << 30) const {
    return std::make_shared<DataCache>(DataCacheOptions{memory_bytes, Folder(name), disk_bytes});
  }
  std::string Folder(const std::string& name) const { return DiskCacheFolder(db_, name); }
  Table Through(std::shared_ptr<DataCache> cache) const {
    return Storage::View(storage_, nullptr, std::move(cache)).FindTable({"t"});
  }

  // Checks the values, and tells whether a cache had them.
  static bool Read(const Table& table, size_t partition, size_t column = 0) {
    const ChunkRead read = table->ReadChunk(partition, column);
    std::vector<int64_t> expected = Sequence(static_cast<int64_t>(partition * kRows), kRows);
    for (int64_t& value : expected) value = ValueAt(value, column);
    EXPECT_TRUE(ToVector(read.chunk->DecodeAll()) == expected);
    return read.from_cache;
  }
  static size_t ReadAll(const Table& table) {
    size_t hits = 0;
    for (size_t i = 0; i < kPartitions * kColumns; ++i)
      hits += Read(table, i / kColumns, i % kColumns);
    return hits;
  }

  std::vector<fs::path> Files(const std::string& name) const {
    std::vector<fs::path> files;
    for (const std::string& file : ListFolder(Folder(name))) {
      if (file != "usage") files.emplace_back(Folder(name) + '/' + file);
    }
    return files;
  }
  size_t Requests() { return store_->TakeTraffic().requests; }

  const std::shared_ptr<FakeRemoteStore> store_ = std::make_shared<FakeRemoteStore>(db_ + "/data");
  Storage storage_{db_, {.store = store_}};
};

TEST_F(DataCacheTest, WhatWasWrittenIsReadWithNoFetch) {
  const auto cache = Cache("LOADER");
  EXPECT_EQ(cache->disk_bytes(), kPartitions * kColumns * kChunkDiskBytes);
  EXPECT_EQ(ReadAll(Through(cache)), kPartitions * kColumns);
  EXPECT_EQ(Requests(), 0);
}

TEST_F(DataCacheTest, AMissIsOneRequestAndWarmsTheNextProcess) {
  EXPECT_FALSE(Read(Through(Cache("w")), 3));
  EXPECT_EQ(Requests(), 1);
  EXPECT_TRUE(Read(Through(Cache("w")), 3));
  EXPECT_EQ(Requests(), 0);
}

TEST_F(DataCacheTest, WarehousesShareASnapshotButNoChunks) {
  const auto small = Cache("small", 2 * kChunkDiskBytes);
  const auto loader = Cache("loader");
  const Table table = Through(loader);
  EXPECT_EQ(Through(loader), table);
  EXPECT_EQ(&Through(small)->zones(), &table->zones());
  EXPECT_EQ(ReadAll(Through(small)), 0);
  EXPECT_EQ(loader->memory_bytes(), 0);
  EXPECT_TRUE(small->Clear());
  EXPECT_EQ(small->memory_bytes() + small->disk_bytes() + Files("small").size(), 0);
  EXPECT_EQ(ReadAll(table), kPartitions * kColumns);
}

TEST_F(DataCacheTest, ANameCannotLeaveTheFolder) {
  for (const std::string& name : {std::string("../data"), std::string(), std::string(300, 'a')}) {
    const fs::path folder = Folder(name);
    EXPECT_EQ(folder.parent_path(), db_ + "/cache");
    EXPECT_TRUE(folder.filename().string().starts_with("named-"));
  }
  EXPECT_NE(Folder("a b"), Folder("a-b"));
}

TEST_F(DataCacheTest, TheDiskEvictsTheLeastRecentlyUsed) {
  const auto hits = [&](size_t partition) {
    return Read(Through(Cache("w", 3 * kChunkDiskBytes)), partition);
  };
  for (const size_t partition : {1, 2, 3}) EXPECT_FALSE(hits(partition));
  EXPECT_TRUE(hits(1));
  EXPECT_FALSE(hits(4));
  for (const size_t partition : {1, 3, 4}) EXPECT_TRUE(hits(partition));
  EXPECT_FALSE(hits(2));
  EXPECT_EQ(Files("w").size(), 3);
}

TEST_F(DataCacheTest, CachesThatShareAFolderKeepOneBound) {
  constexpr uint64_t kBound = 7 * kChunkDiskBytes;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int pass = 0; pass < 3; ++pass) ReadAll(Through(Cache("w", kBound)));
    });
  }
  threads.clear();
  EXPECT_GT(Files("w").size(), 0);
  EXPECT_LE(Files("w").size() * kChunkDiskBytes, Cache("w")->disk_bytes());
  EXPECT_LE(Cache("w")->disk_bytes(), kBound);
}

TEST_F(DataCacheTest, ADamagedFileIsFetchedAgainAndMended) {
  const std::vector<fs::path> files = Files("loader");
  std::string flipped = ReadFile(files[0]);
  flipped[100] ^= 1;
  WriteFile(files[0], flipped);
  fs::resize_file(files[1], 10);
  fs::remove(files[2]);
  // As a kill leaves it.
  WriteFile(files[3], std::string(fs::file_size(files[3]), '\0'));
  WriteFile(files[4], ReadFile(files[5]));
  WriteFile(Folder("loader") + "/usage", "torn");

  EXPECT_EQ(ReadAll(Through(Cache("loader"))), files.size() - 5);
  EXPECT_EQ(Requests(), 5);
  EXPECT_EQ(ReadAll(Through(Cache("loader"))), files.size());
}

TEST_F(DataCacheTest, AnUnusableDiskFailsNoRead) {
  WriteFile(Folder("blocked"), "a file in the folder's place");
  fs::create_directories(Folder("uncounted") + "/usage");
  for (const auto& cache :
       {Cache("blocked"), Cache("uncounted"), Cache("tiny", 100), Cache("off", 0)}) {
    EXPECT_EQ(ReadAll(Through(cache)), 0);
    EXPECT_EQ(cache->disk_bytes(), 0);
  }
}

TEST_F(DataCacheTest, AReadOnlyFolderStillServesAndSaysThatItWasNotCleared) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write anywhere";
  fs::remove(Files("loader")[0]);
  fs::permissions(Folder("loader"), fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_EQ(ReadAll(Through(Cache("loader"))), kPartitions * kColumns - 1);
  EXPECT_FALSE(Cache("loader")->Clear());
  fs::permissions(Folder("loader"), fs::perms::owner_all);
}

TEST_F(DataCacheTest, AStoppedProcessWithTheLockBlocksNoRead) {
  fs::create_directories(Folder("w"));
  PosixFile usage = PosixFile::Open(Folder("w") + "/usage", O_RDWR | O_CREAT);
  usage.Lock();
  EXPECT_EQ(ReadAll(Through(Cache("w"))), 0);
  EXPECT_TRUE(Files("w").empty());
}

TEST_F(DataCacheTest, ALocalStoreKeepsNothingOnDisk) {
  const Storage local(db_);
  ReadAll(Storage::View(local, nullptr, Cache("w")).FindTable({"t"}));
  EXPECT_FALSE(fs::exists(Folder("w")));
}

TEST_F(DataCacheTest, DamageInTheStoreIsNamedAndNotKeptAndCheckLooksPastTheCache) {
  EXPECT_TRUE(IsSound(storage_));
  std::string bytes = ReadFile(FileAt(0));
  bytes[100] ^= 1;
  WriteFile(FileAt(0), bytes);
  fs::resize_file(FileAt(1), 50);
  EXPECT_EQ(ReadAll(Through(Cache("loader"))), kPartitions * kColumns);
  EXPECT_EQ(storage_.Check().problems.size(), 2);

  const Table table = Through(Cache("w"));
  const Prefetched first = table->PrefetchRows(0, Need::kNow);
  const Prefetched second = table->PrefetchRows(1, Need::kNow);
  EXPECT_TRUE(Fails(ErrorKind::kCorruption, "fails its checksum", [&] { Read(table, 0); }));
  EXPECT_TRUE(Fails(ErrorKind::kCorruption, "it has 50 bytes", [&] { Read(table, 1); }));
  EXPECT_FALSE(Read(table, 0, 1));
  EXPECT_EQ(Files("w").size(), kColumns - 1);
}

TEST_F(DataCacheTest, NeighboursShareARequestAndOthersDoNot) {
  const Table table = Through(Cache("w"));
  const std::vector<size_t> columns = {3, 0, 1, 0};
  const Prefetched fetched = table->Prefetch(0, columns, Need::kNow);
  const Prefetched again = table->Prefetch(0, columns, Need::kSoon);
  for (const size_t column : {0, 1, 3}) EXPECT_FALSE(Read(table, 0, column));
  const FakeRemoteStore::Traffic traffic = store_->TakeTraffic();
  EXPECT_EQ(traffic.requests, 2);
  EXPECT_EQ(traffic.bytes,
            table->ChunkBytes(0, 0) + table->ChunkBytes(0, 1) + table->ChunkBytes(0, 3));

  const Table later = Through(Cache("w"));
  const Prefetched rest = later->PrefetchRows(0, Need::kNow);
  later->ReadColumn(0, 2);
  EXPECT_EQ(store_->TakeTraffic().bytes, table->ChunkBytes(0, 2));
}

TEST_F(DataCacheTest, FetchingAheadIsBoundedButWhatIsNeededNowIsNot) {
  const size_t room = Through(nullptr)->Partition(0).stored_bytes * 3 / 2;
  const Table table = Through(Cache("w", 0, 8 * room));
  Prefetched first = table->PrefetchRows(0, Need::kSoon);
  EXPECT_NE(first, nullptr);
  EXPECT_EQ(table->PrefetchRows(1, Need::kSoon), nullptr);
  EXPECT_NE(table->PrefetchRows(1, Need::kNow), nullptr);
  for (size_t column = 0; column < kColumns; ++column) Read(table, 0, column);
  first = table->PrefetchRows(2, Need::kSoon);
  EXPECT_NE(first, nullptr);
  first = nullptr;
  EXPECT_NE(table->PrefetchRows(3, Need::kSoon), nullptr);
}

TEST_F(DataCacheTest, AFailedRequestFailsOnlyItsReader) {
  const Table table = Through(Cache("w"));
  store_->SetLost(true);
  const Prefetched fetched = table->PrefetchRows(0, Need::kSoon);
  EXPECT_TRUE(Fails(ErrorKind::kIo, "does not answer", [&] { Read(table, 0); }));
  EXPECT_EQ(Requests(), 1);
  store_->SetLost(false);
  EXPECT_FALSE(Read(table, 0));
}

TEST_F(DataCacheTest, MemoryGivesWayAroundChunksInUseAndGrowsBack) {
  constexpr size_t kPool = 1 << 20;
  const auto cache = Cache("w", 0, kPool);
  const Table table = Through(cache);
  const ChunkRead pinned = table->ReadChunk(0, 0);
  const size_t one = cache->memory_bytes();
  ReadAll(table);
  const size_t all = cache->memory_bytes();

  cache->GiveWay(kPool - all);
  EXPECT_EQ(cache->memory_bytes(), all);
  cache->GiveWay(all / 2);
  EXPECT_LE(cache->memory_bytes(), all - all / 2);
  EXPECT_GT(cache->memory_bytes(), all / 3);
  cache->GiveWay(all);
  EXPECT_EQ(cache->memory_bytes(), one);
  EXPECT_EQ(table->ReadChunk(0, 0).chunk, pinned.chunk);

  cache->TakeBack(kPool + all / 2);
  EXPECT_EQ(ReadAll(table), 1);
  EXPECT_EQ(cache->memory_bytes(), all);
}

}  // namespace
}  // namespace drumlin
