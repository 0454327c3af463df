#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <thread>

#include "storage/posix_file.h"
#include "storage/spill/remote_spill.h"
#include "storage/spill/spill_space.h"
#include "tests/storage/fixture.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

using Bytes = std::vector<uint8_t>;

constexpr size_t kObjectBytes = size_t{256} << 10;

Bytes RandomBytes(size_t size, uint32_t seed) {
  std::minstd_rand random(seed + 1);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random() >> 8);
  return bytes;
}

Bytes ReadBack(const SpillFile& file, const SpillFile::Extent& extent) {
  Bytes bytes(extent.bytes);
  file.Read(extent, bytes);
  return bytes;
}

std::string FailureOf(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kIo);
    return error.what();
  }
  return "no error";
}

class Spill : public StorageTest {
 protected:
  Spill() {
    Storage(db_).Commit(CreateChange{{"t"}, TableDefinition::Of({{"a", Type::Varchar()}})}, "id");
    MakeFolder(objects_);
  }

  SpillOptions WithStore(std::optional<uint64_t> local_limit_bytes) const {
    return {.folder = db_,
            .local_limit_bytes = local_limit_bytes,
            .open_remote = [this] { return store_; },
            .spare_disk_bytes = 0,
            .object_bytes = kObjectBytes};
  }

  RemovedSpill RemoveDead() {
    return RemoveDeadSpill(*store_, db_ + "/leases", [] {});
  }

  // The folders of this process's files that have no name.
  static std::vector<std::string> UnnamedFiles() {
    std::vector<std::string> folders;
    for (const std::string& name : ListFolder("/proc/self/fd")) {
      std::error_code closed;
      const auto target = std::filesystem::read_symlink("/proc/self/fd/" + name, closed);
      if (target.string().ends_with("(deleted)")) folders.push_back(target.parent_path());
    }
    return folders;
  }

  const std::string objects_ = root_ + "/objects";
  std::atomic<size_t> reads_ = 0;
  std::atomic<bool> refuses_writes_ = false;
  const std::shared_ptr<Store> store_ =
      std::make_shared<WatchedStore>(objects_, [this](std::string_view operation) {
        if (operation == "read") ++reads_;
        if (operation == "write" && refuses_writes_) Fail(ErrorKind::kIo, "the store refused");
      });
};

TEST_F(Spill, GivesBackWhatManyThreadsWroteOnEitherSideOfTheLimit) {
  for (const uint64_t buffers : {1, 3}) {
    SpillOptions options = WithStore(kObjectBytes);
    options.memory_limit_bytes = buffers * 32 * kObjectBytes;
    const std::unique_ptr<SpillSpace> space = SpillArea(options).NewSpace();
    std::unique_ptr<SpillFile> shared = space->NewFile();
    std::atomic<uint64_t> total = 0;
    const auto work = [&](uint32_t seed) {
      std::mt19937 random(seed);
      const std::unique_ptr<SpillFile> own = space->NewFile();
      std::vector<std::tuple<SpillFile*, SpillFile::Extent, Bytes>> written;
      for (size_t i = 0; i < 60; ++i) {
        const Bytes bytes =
            RandomBytes(random() % (i % 30 == 7 ? 3 * kObjectBytes : 9000), random());
        SpillFile* file = random() % 2 == 0 ? own.get() : shared.get();
        written.emplace_back(file, file->Write(bytes), bytes);
        total += bytes.size();
        const auto& [from, extent, expected] = written[random() % written.size()];
        EXPECT_TRUE(ReadBack(*from, extent) == expected);
      }
      for (const auto& [from, extent, bytes] : written)
        EXPECT_TRUE(ReadBack(*from, extent) == bytes);
    };
    {
      std::vector<std::jthread> threads;
      threads.reserve(4);
      for (uint32_t seed = 0; seed < 4; ++seed) threads.emplace_back(work, seed);
    }
    EXPECT_GT(space->written().local, 0);
    EXPECT_GT(space->written().remote, 4 * kObjectBytes);
    EXPECT_EQ(space->written().local + space->written().remote, total);
    shared.reset();
    EXPECT_THAT(store_->List(), IsEmpty());
  }
  EXPECT_THAT(Leases(), IsEmpty());
}

TEST_F(Spill, TurnsSmallWritesAndReadsIntoFewRequests) {
  const std::unique_ptr<SpillSpace> space = SpillArea(WithStore(0)).NewSpace();
  const std::unique_ptr<SpillFile> file = space->NewFile();
  const Bytes bytes = RandomBytes(1024, 1);
  std::vector<SpillFile::Extent> extents(1024);
  for (SpillFile::Extent& extent : extents) extent = file->Write(bytes);
  EXPECT_EQ(store_->List().size(), 4);
  for (const SpillFile::Extent& extent : extents) ASSERT_EQ(ReadBack(*file, extent), bytes);
  EXPECT_EQ(reads_, 8);
  EXPECT_THAT(UnnamedFiles(), testing::Not(testing::Contains(db_)));
}

TEST_F(Spill, SharesTheLimitBetweenStatementsAndGetsRoomBack) {
  const SpillArea area({.folder = db_, .local_limit_bytes = 1000});
  const std::unique_ptr<SpillSpace> first = area.NewSpace();
  const std::unique_ptr<SpillSpace> second = area.NewSpace();
  std::unique_ptr<SpillFile> held = first->NewFile();
  held->Write(Bytes(600));
  const std::unique_ptr<SpillFile> file = second->NewFile();
  EXPECT_THAT(FailureOf([&] { file->Write(Bytes(600)); }), HasSubstr("--local-spill-limit"));
  held.reset();
  file->Write(Bytes(1000));
  EXPECT_EQ(second->written().local, 1000);
}

TEST_F(Spill, GoesToTheStoreOnceTheDiskRefuses) {
  const std::unique_ptr<SpillSpace> space = SpillArea(WithStore({})).NewSpace();
  const std::unique_ptr<SpillFile> file = space->NewFile();
  const Bytes bytes = RandomBytes(kObjectBytes, 2);
  rlimit usual = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit low = {.rlim_cur = 3 * kObjectBytes / 2, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &low);
  const std::vector extents = {file->Write(bytes), file->Write(bytes), file->Write(bytes)};
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(space->written().local, kObjectBytes);
  EXPECT_EQ(space->written().remote, 2 * kObjectBytes);
  for (const SpillFile::Extent& extent : extents) EXPECT_TRUE(ReadBack(*file, extent) == bytes);
}

TEST_F(Spill, LeavesSpareRoomOnTheDiskOnlyWhereThereIsAStore) {
  SpillOptions options = WithStore({});
  options.spare_disk_bytes = uint64_t{1} << 62;
  for (const bool has_store : {true, false}) {
    if (!has_store) options.open_remote = [] { return nullptr; };
    const std::unique_ptr<SpillSpace> space = SpillArea(options).NewSpace();
    space->NewFile()->Write(Bytes(10));
    EXPECT_EQ(space->written().remote, has_store ? 10 : 0);
  }
}

TEST_F(Spill, UsesTheTemporaryFolderUntilTheDbIsMade) {
  const std::string missing = root_ + "/missing";
  const std::unique_ptr<SpillSpace> space = OpenSpillSpace(missing);
  const std::unique_ptr<SpillFile> file = space->NewFile();
  const Bytes bytes = RandomBytes(100, 3);
  EXPECT_EQ(ReadBack(*file, file->Write(bytes)), bytes);
  EXPECT_THAT(
      UnnamedFiles(),
      testing::Contains(std::filesystem::canonical(std::filesystem::temp_directory_path())));
  EXPECT_FALSE(StatusOf(missing));
}

TEST_F(Spill, FailsWithTheStoresReasonAndLeavesNothing) {
  const std::unique_ptr<SpillSpace> space = SpillArea(WithStore(0)).NewSpace();
  std::unique_ptr<SpillFile> file = space->NewFile();
  file->Write(Bytes(kObjectBytes));
  refuses_writes_ = true;
  EXPECT_THAT(FailureOf([&] { file->Write(Bytes(3 * kObjectBytes)); }),
              HasSubstr("cannot spill to the remote store: the store refused"));
  EXPECT_THAT(FailureOf([&] { file->Write(Bytes(1)); }), HasSubstr("the store refused"));
  file.reset();
  EXPECT_THAT(store_->List(), IsEmpty());
}

TEST_F(Spill, NoticesADamagedObject) {
  const std::unique_ptr<SpillSpace> space = SpillArea(WithStore(0)).NewSpace();
  const std::unique_ptr<SpillFile> file = space->NewFile();
  const SpillFile::Extent extent = file->Write(Bytes(kObjectBytes));
  WriteFile(objects_ + '/' + store_->List().at(0), std::string(kObjectBytes, 'x'));
  EXPECT_THAT(FailureOf([&] { ReadBack(*file, extent); }), HasSubstr("did not read back"));
}

TEST_F(Spill, MaintenanceRemovesOnlyObjectsWhoseOwnerIsGone) {
  const std::unique_ptr<SpillSpace> space = SpillArea(WithStore(0)).NewSpace();
  const std::unique_ptr<SpillFile> file = space->NewFile();
  file->Write(Bytes(2 * kObjectBytes));
  WriteFile(objects_ + "/notes.spill", "not ours");
  const std::vector<std::string> kept = store_->List();
  WriteFile(objects_ + '/' + std::string(32, 'a') + "-7.spill", "dead");
  const RemovedSpill removed = RemoveDead();
  EXPECT_EQ(removed.objects, 1);
  EXPECT_EQ(removed.bytes, 4);
  EXPECT_EQ(store_->List(), kept);
}

}  // namespace
}  // namespace drumlin
