#include <map>
#include <random>
#include <thread>

#include "cuda/runtime/context.h"
#include "tests/cuda/runtime_rig.h"

namespace drumlin::gpu::rig {
namespace {

using Kind = Failure::Kind;

// A chunk of kSize bytes takes kRoom.
constexpr size_t kRoom = 4096;
constexpr size_t kSize = kRoom - kChunkPaddingBytes;
constexpr uint64_t kLarge = 1 << 30;

void AddAndWait(Workspace& workspace, const Batch& batch) {
  std::atomic<int> intact = 0;
  AddChecked(workspace, batch, intact);
  workspace.Wait();
  EXPECT_EQ(intact, static_cast<int>(batch.size()));
}

TEST(HostDriver, RunsOnlyWhatIsWaitedFor) {
  const auto driver = OpenHostDriver();
  const auto first = driver->NewStream();
  const auto second = driver->NewStream();
  std::array<uint8_t, 3> bytes = {1, 0, 0};
  first->Fill(&bytes[0], 2, 1);
  const EventPtr filled = first->Record();
  first->Fill(&bytes[0], 3, 1);
  second->Copy(&bytes[1], &bytes[0], 1);
  second->After(filled);
  second->Copy(&bytes[2], &bytes[0], 1);
  EXPECT_FALSE(filled->IsDone());
  second->Wait();
  EXPECT_EQ(bytes, (std::array<uint8_t, 3>{2, 1, 2}));
}

TEST(DeviceMemory, BlocksNeverOverlapAndFreedOnesJoin) {
  constexpr size_t kLimit = 1 << 18;
  const auto memory = std::make_shared<Memory>(OpenHostDriver(), kLimit);
  std::mt19937 random(1);
  std::map<uint8_t*, std::pair<Block, size_t>> held;
  int refusals = 0;
  for (int step = 0; step < 3000; ++step) {
    const size_t bytes = 1 + random() % 20000;
    if (const Block block = memory->TryAllocate(bytes)) {
      const auto [place, is_new] = held.try_emplace(block.get(), block, bytes);
      ASSERT_TRUE(is_new);
      const auto ends_before = [](auto a, auto b) {
        return a->first + a->second.second <= b->first;
      };
      ASSERT_TRUE(place == held.begin() || ends_before(std::prev(place), place));
      ASSERT_TRUE(std::next(place) == held.end() || ends_before(place, std::next(place)));
    } else {
      ++refusals;
      held.erase(std::next(held.begin(), random() % held.size()));
    }
  }
  EXPECT_GT(refusals, 100);
  held.clear();
  const Block all = memory->TryAllocate(kLimit);
  EXPECT_TRUE(all);
  EXPECT_FALSE(memory->TryAllocate(1));
  EXPECT_FALSE(memory->TryAllocate(SIZE_MAX));
}

TEST(DeviceMemory, MakesDoWithWhatTheDriverHas) {
  const auto driver = std::make_shared<CountingDriver>();
  driver->largest_bytes = 1 << 16;
  const auto memory = std::make_shared<Memory>(driver, kLarge);
  const Block small = memory->TryAllocate(1000);
  EXPECT_TRUE(small);
  EXPECT_FALSE(memory->TryAllocate(1 << 17));
  driver->largest_bytes = SIZE_MAX;
  EXPECT_FALSE(memory->TryAllocate(1 << 17));
  memory->ForgetRefusals();
  EXPECT_TRUE(memory->TryAllocate(1 << 17));
}

TEST(Workspace, ADroppedBufferLastsUntilItsKernelHasRunAndIsThenPoisoned) {
  const auto workspace = Rig({.memory_limit_bytes = kRoom}).Start();
  Buffer buffer = workspace->Allocate(kRoom);
  uint8_t* data = buffer.data();
  EXPECT_EQ(*data, kPoison);
  uint8_t seen = 0;
  workspace->Fill(data, 9, kRoom);
  workspace->Launch([&](NativeStream) { seen = *data; });
  buffer = {};
  EXPECT_EQ(seen, 0);
  EXPECT_EQ(workspace->Allocate(kRoom).data(), data);
  EXPECT_EQ(seen, 9);
  EXPECT_EQ(*data, kPoison);
}

TEST(Workspace, UploadsWrapRoundTheRingAndNeedTheirSourceNoLonger) {
  const auto workspace = Rig().Start();
  const HostChunk chunk = NumberedChunk(1, 1'000'003);
  std::vector<uint8_t> bytes(chunk.bytes.begin(), chunk.bytes.end());
  const Buffer buffer = workspace->Allocate(bytes.size());
  workspace->Upload(buffer.data(), bytes.data(), bytes.size());
  std::ranges::fill(bytes, 0);
  workspace->Download(bytes.data(), buffer.data(), bytes.size());
  EXPECT_TRUE(std::ranges::equal(bytes, chunk.bytes));
}

TEST(Workspace, ScratchEndsWithItsRun) {
  const auto workspace = Rig({.memory_limit_bytes = kRoom}).Start();
  const auto take = [&](NativeStream) { workspace->Scratch(kRoom); };
  workspace->Run(take);
  EXPECT_EQ(KindOfFailure([&] { workspace->Run([&](NativeStream s) { take(s), take(s); }); }),
            Kind::kOutOfMemory);
  EXPECT_NO_THROW(workspace->Run(take));
}

TEST(Staging, ChunksOfAnySizeArriveAlignedAndPadded) {
  const auto workspace = Rig().Start();
  Batch batch(2);
  for (const size_t size : {0, 1, 255, 256, 257, 262'144, 1'500'001, 9}) {
    batch[1].chunks.push_back(NumberedChunk(size, size));
  }
  batch[1].chunks.push_back(batch[1].chunks.back());
  std::atomic<int> intact = 0;
  const Traffic traffic = AddChecked(*workspace, batch, intact);
  workspace->Wait();
  EXPECT_EQ(intact, 9);
  EXPECT_EQ(traffic.copied_bytes, 1'762'923U);
  EXPECT_EQ(traffic.resident_bytes, 9U);
}

TEST(Staging, SmallChunksShareATransferAndLaterPassesAskTheDriverForNothing) {
  int transfers = 0;
  const Rig rig({.before_step = [&](Step step) { transfers += step == Step::kCopy; }});
  AddAndWait(*rig.Start(), NumberedBatch(0, 200, 100));
  EXPECT_EQ(transfers, 1);
  const int allocations = rig.driver->allocations;
  for (int i = 0; i < 5; ++i) AddAndWait(*rig.Start(), NumberedBatch(0, 100, kSize));
  EXPECT_EQ(rig.driver->allocations, allocations);
}

TEST(Staging, AFewBatchesAreUnderWayAtOnce) {
  std::atomic<int> intact = 0;
  const auto workspace = Rig().Start();
  for (int i = 0; i < 10; ++i) {
    AddChecked(*workspace, NumberedBatch(i, 1, kSize), intact);
    EXPECT_EQ(intact, std::max(0, i - 2));
  }
}

TEST(Staging, WaitsForItsOwnBatchesBeforeItRunsOutOfMemory) {
  std::atomic<int> intact = 0;
  const Rig rig({.memory_limit_bytes = 4 * kRoom});
  const auto cache = rig.device->NewCache(kLarge);
  const auto workspace = rig.Start(cache);
  for (int i = 0; i < 5; ++i) AddChecked(*workspace, NumberedBatch(4 * i, 4, kSize), intact);
  EXPECT_EQ(KindOfFailure([&] { workspace->Stage(NumberedBatch(50, 5, kSize)); }),
            Kind::kOutOfMemory);
  workspace->Wait();
  EXPECT_EQ(intact, 20);
  EXPECT_EQ(cache->held_bytes(), 4 * kRoom);
}

TEST(DeviceCache, TheLeastRecentlyUsedLeavesFirst) {
  const Rig rig;
  const auto cache = rig.device->NewCache(3 * kRoom);
  const auto workspace = rig.Start(cache);
  for (const int number : {0, 1, 2, 0, 3}) AddAndWait(*workspace, NumberedBatch(number, 1, kSize));
  Batch uncacheable = NumberedBatch(4, 1, kSize);
  uncacheable[0].chunks[0].id.reset();
  AddAndWait(*workspace, uncacheable);
  AddAndWait(*workspace, NumberedBatch(5, 1, 3 * kRoom));
  for (int n = 0; n < 6; ++n) EXPECT_EQ(cache->Holds(Id(n)), n == 0 || n == 2 || n == 3) << n;
  EXPECT_EQ(cache->held_bytes(), 3 * kRoom);
}

TEST(DeviceCache, APassWaitsForAnotherPassesCopyAndOutlastsAClear) {
  std::atomic<int> intact = 0;
  const Rig rig;
  const auto cache = rig.device->NewCache(kLarge);
  const Batch batch = NumberedBatch(0, 100, kSize);
  auto first = rig.Start(cache);
  const auto second = rig.Start(cache);
  EXPECT_EQ(AddChecked(*first, batch, intact).copied_bytes, 100 * kSize);
  EXPECT_EQ(AddChecked(*second, batch, intact).resident_bytes, 100 * kSize);
  second->Wait();
  EXPECT_EQ(intact, 100);

  AddChecked(*second, batch, intact);
  first.reset();
  cache->Clear();
  EXPECT_EQ(cache->held_bytes(), 0U);
  second->Wait();
  EXPECT_EQ(intact, 300);
}

TEST(DeviceCache, EveryCacheGivesWayToWorkingMemoryButForChunksInUse) {
  std::atomic<int> intact = 0;
  const Rig rig({.memory_limit_bytes = 4 * kRoom});
  const std::array caches = {rig.device->NewCache(kLarge), rig.device->NewCache(kLarge)};
  const auto reader = rig.Start(caches[0]);
  AddChecked(*reader, NumberedBatch(0, 1, kSize), intact);
  for (int n = 1; n < 4; ++n) AddAndWait(*rig.Start(caches[n % 2]), NumberedBatch(n, 1, kSize));

  const auto workspace = rig.Start();
  std::vector<Buffer> buffers;
  for (int n = 1; n < 4; ++n) {
    EXPECT_TRUE(caches[n % 2]->Holds(Id(n)));
    buffers.push_back(workspace->Allocate(kRoom));
    EXPECT_FALSE(caches[n % 2]->Holds(Id(n)));
  }
  EXPECT_EQ(KindOfFailure([&] { workspace->Allocate(1); }), Kind::kOutOfMemory);
  reader->Wait();
  EXPECT_EQ(intact, 1);
  EXPECT_NO_THROW(workspace->Allocate(kRoom));
}

TEST(DeviceCache, RacingPassesReadIntactChunks) {
  const Rig rig({.memory_limit_bytes = 160 * kRoom});
  const auto cache = rig.device->NewCache(kLarge);
  Batch all(200);
  for (size_t n = 0; n < all.size(); ++n) all[n].chunks = {NumberedChunk(n, n * 97 % 16000)};
  std::atomic<int> added = 0;
  std::atomic<int> intact = 0;
  const auto race = [&](unsigned seed) {
    std::mt19937 random(seed);
    const auto workspace = rig.Start(cache);
    for (int step = 0; step < 300; ++step) {
      if (random() % 50 == 0) cache->Clear();
      const auto first = all.begin() + random() % 180;
      const Batch batch(first, first + 1 + random() % 20);
      const auto failure = KindOfFailure([&] { AddChecked(*workspace, batch, intact); });
      EXPECT_EQ(failure.value_or(Kind::kOutOfMemory), Kind::kOutOfMemory);
      if (!failure) added += batch.size();
    }
  };
  {
    const std::array threads = {std::jthread(race, 1), std::jthread(race, 2),
                                std::jthread(race, 3)};
  }
  EXPECT_GT(added, 1000);
  EXPECT_EQ(intact, added);
}

TEST(DeviceFailure, AnyFailedStepLeavesTheCacheRightAndLeaksNothing) {
  const Batch batch = NumberedBatch(0, 150, kSize);
  const std::vector<std::pair<Step, int>> steps = {
      {Step::kAllocation, 1}, {Step::kCopy, 1}, {Step::kCopy, 3}, {Step::kLaunch, 1}};
  for (const auto& [step, n] : steps) {
    const Rig rig({.memory_limit_bytes = 150 * kRoom, .before_step = FailNth(step, n)});
    const auto cache = rig.device->NewCache(kLarge);
    EXPECT_EQ(KindOfFailure([&] { AddAndWait(*rig.Start(cache), batch); }),
              step == Step::kAllocation ? Kind::kOutOfMemory : Kind::kDevice);
    EXPECT_FALSE(rig.device->is_lost());
    AddAndWait(*rig.Start(cache), batch);
    EXPECT_NO_THROW(rig.Start()->Allocate(150 * kRoom));
  }
}

TEST(DeviceFailure, AStickyOneLosesTheDeviceForEveryPass) {
  const Rig rig({.before_step = FailNth(Step::kLaunch, 2, true)});
  const auto cache = rig.device->NewCache(kLarge);
  const auto other = rig.Start(cache);
  AddAndWait(*other, NumberedBatch(0, 1, kSize));
  EXPECT_EQ(KindOfFailure([&] { rig.Start()->Launch([](NativeStream) {}); }), Kind::kDevice);
  EXPECT_TRUE(rig.device->is_lost());
  EXPECT_FALSE(cache->Holds(Id(0)));
  EXPECT_EQ(KindOfFailure([&] { other->Wait(); }), Kind::kDevice);
  EXPECT_EQ(KindOfFailure([&] { rig.Start(); }), Kind::kDevice);
}

TEST(DeviceFailure, OtherExceptionsBecomeFailures) {
  const Rig rig;
  const auto workspace = rig.Start();
  const auto fail = [](NativeStream) { throw std::runtime_error("from Thrust"); };
  EXPECT_EQ(KindOfFailure([&] { workspace->Run(fail); }), Kind::kDevice);
  EXPECT_FALSE(rig.device->is_lost());
  workspace->Launch(fail);
  EXPECT_EQ(KindOfFailure([&] { workspace->Wait(); }), Kind::kDevice);
  EXPECT_TRUE(rig.device->is_lost());
}

TEST(DeviceRates, StartCalibratedAndFollowTheWork) {
  const Rig rig({.memory_limit_bytes = 1 << 20});
  const Rates first = rig.device->rates();
  EXPECT_GT(first.copy, 0);
  EXPECT_GT(first.kernel, 0);
  EXPECT_GT(first.seconds_per_batch, 0);
  for (int i = 0; i < 5; ++i) AddAndWait(*rig.Start(), NumberedBatch(0, 1, 100'000));
  EXPECT_NE(rig.device->rates().copy, first.copy);
  EXPECT_NE(rig.device->rates().kernel, first.kernel);
}

TEST(DeviceRates, OneStallIsIgnoredAndALastingChangeIsNot) {
  RateMeter meter;
  meter.Add(100, 1);
  meter.Add(100, 50);
  EXPECT_EQ(meter.rate(), 100);
  meter.Add(100, 50);
  EXPECT_EQ(meter.rate(), 2);
}

}  // namespace
}  // namespace drumlin::gpu::rig
