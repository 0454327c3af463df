#include <latch>
#include <thread>

#include "kernels/chunk_encoder.h"
#include "storage/cache/chunk_cache.h"
#include "tests/storage/fixture.h"

namespace drumlin {
namespace {

class CacheTest : public StorageTest {
 protected:
  static ChunkRead MakeChunk() {
    const Column column = Column::Repeat(Value::BigInt(1), 10);
    return {std::make_shared<Chunk>(column.type(), EncodeChunk(column).bytes), 42};
  }

  static bool Hits(ChunkCache& cache, uint32_t column_id) {
    return cache.Get({.column_id = column_id}, MakeChunk).from_cache;
  }

  static size_t EntryBytes() {
    ChunkCache cache(SIZE_MAX);
    Hits(cache, 0);
    return cache.held_bytes();
  }
};

TEST_F(CacheTest, EvictsTheLeastRecentlyUsed) {
  ChunkCache cache(3 * EntryBytes());
  for (const uint32_t id : {1, 2, 3}) EXPECT_FALSE(Hits(cache, id));
  EXPECT_TRUE(Hits(cache, 1));
  EXPECT_FALSE(Hits(cache, 4));
  for (const uint32_t id : {1, 3, 4}) EXPECT_TRUE(Hits(cache, id));
  EXPECT_FALSE(Hits(cache, 2));
  EXPECT_EQ(cache.held_bytes(), 3 * EntryBytes());
}

TEST_F(CacheTest, AChunkLargerThanTheCacheIsReadButNotKept) {
  ChunkCache cache(EntryBytes() - 1);
  EXPECT_EQ(cache.Get({}, MakeChunk).chunk->rows(), 10);
  EXPECT_EQ(cache.held_bytes(), 0);
}

TEST_F(CacheTest, AnErrorIsNotKept) {
  ChunkCache cache(SIZE_MAX);
  const auto fail = []() -> ChunkRead { Fail(ErrorKind::kIo, "not now"); };
  EXPECT_TRUE(Fails(ErrorKind::kIo, "not now", [&] { cache.Get({}, fail); }));
  EXPECT_EQ(cache.Get({}, MakeChunk).stored_bytes, 42);
}

TEST_F(CacheTest, ThreadsThatMissTogetherReadOnce) {
  constexpr int kThreads = 6;
  ChunkCache cache(SIZE_MAX);
  std::latch started(kThreads);
  std::atomic<int> reads = 0;
  const auto read = [&] {
    ++reads;
    started.wait();
    // Other chunks stay within reach meanwhile.
    Hits(cache, 1);
    return MakeChunk();
  };
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      started.count_down();
      EXPECT_EQ(cache.Get({}, read).chunk->rows(), 10);
    });
  }
  threads.clear();
  EXPECT_EQ(reads, 1);
}

TEST_F(CacheTest, OnlyAMissTouchesTheStore) {
  int calls = 0;
  const auto count = [&](std::string_view) { ++calls; };
  Storage storage(db_, {.store = std::make_shared<WatchedStore>(db_ + "/data", count)});
  CreateNumbers(storage, "t", 100);
  const ChunkRead miss = storage.FindTable({"t"})->ReadChunk(0, 0);
  EXPECT_FALSE(miss.from_cache);
  AppendNumbers(storage, "t", 100, 1);

  calls = 0;
  const auto table = storage.FindTable({"t"});
  EXPECT_TRUE(table->Statistics(1, 0).max == Value::BigInt(100));
  const ChunkRead hit = table->ReadChunk(0, 0);
  EXPECT_TRUE(hit.from_cache);
  EXPECT_EQ(hit.chunk, miss.chunk);
  EXPECT_EQ(hit.stored_bytes, miss.stored_bytes);
  EXPECT_EQ(calls, 0);

  storage.DropCache();
  EXPECT_FALSE(table->ReadChunk(0, 0).from_cache);
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace drumlin
