// The files of the result cache: damage, room, and a disk that refuses them.
#include "engine/results/result_store.h"

#include <sys/resource.h>

#include <csignal>

#include "engine/results/shelf.h"
#include "storage/batch_codec.h"
#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

namespace fs = std::filesystem;

std::span<const uint8_t> BytesOf(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

class ResultStoreTest : public DatabaseFixture {
 protected:
  static constexpr uint64_t kRoomUnits = 8;

  ResultStoreTest() { Sql("CREATE TABLE t (i INTEGER)"); }

  void Put(const std::string& key, const std::string& value) {
    store.Put(BytesOf(key), BytesOf(value), ++now);
  }
  std::optional<ResultStore::Entry> Find(const std::string& key) {
    return store.Find(BytesOf(key), UINT32_MAX, ++now);
  }
  std::string Use(const std::string& key) {
    const auto entry = Find(key);
    if (!entry) return "miss";
    entry->Renew(now);
    return std::string(AsText(entry->value));
  }
  // Without the tally.
  size_t CountFiles() const {
    return std::distance(fs::directory_iterator(folder / "db/results"), {}) - 1;
  }

  int64_t now = 1'600'000'000'000'000;
  ResultStore store{path, kRoomUnits * ResultStore::kUnitBytes, /*shelves=*/0};
};

class ShelvedResultsTest : public ResultStoreTest {
 protected:
  ShelvedResultsTest() { store = ResultStore(path, kRoomUnits * ResultStore::kUnitBytes, 1); }

  std::string ShelfBytes() const {
    std::ifstream file(folder / "db/results/0.shelf", std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
};

TEST_F(ShelvedResultsTest, AFloodOfThemEvictsNoLargeResultAndNoFavourite) {
  const std::string large(Shelf::kSlotBytes, 'x');
  Put("large", large);
  Put("favourite", "kept");
  for (int i = 0; i < 100; ++i) {
    Put(std::to_string(i), std::to_string(i));
    EXPECT_EQ(Use("favourite"), "kept");
  }
  EXPECT_EQ(CountFiles(), 2);
  EXPECT_EQ(Use("large"), large);
  EXPECT_EQ(Use("84"), "miss");
  for (int i = 85; i < 100; ++i) EXPECT_EQ(Use(std::to_string(i)), std::to_string(i));
}

TEST_F(ShelvedResultsTest, TheNewestWinsAtEverySize) {
  for (size_t bytes = Shelf::kSlotBytes - 40; bytes < Shelf::kSlotBytes - 30; ++bytes) {
    for (const std::string& value : {std::string(bytes, 'x'), std::string("short")}) {
      Put("key", value);
      Put("next", "door");
      EXPECT_EQ(Use("key"), value);
    }
  }
}

TEST_F(ShelvedResultsTest, DamageIsNeverAnotherValue) {
  Put("key", "value");
  const std::string sound = ShelfBytes();
  for (size_t i = 0; i < sound.size(); ++i) {
    std::string flipped = sound;
    flipped[i] ^= 0x80;
    WriteFile("db/results/0.shelf", sound.substr(0, i));
    EXPECT_EQ(Use("key"), "miss") << i;
    WriteFile("db/results/0.shelf", flipped);
    const std::string found = Use("key");
    EXPECT_TRUE(found == "miss" || found == "value") << i;
    Put("key", "mended");
    EXPECT_EQ(Use("key"), "mended") << i;
  }
}

TEST_F(ShelvedResultsTest, NoByteOutlivesItsEntry) {
  Put("old", "a long first secret");
  Put("old", "secret");
  now += kMicrosPerDay / 2;
  Put("new", "value");
  EXPECT_EQ(store.RemoveExpired(now + kMicrosPerDay / 2), 1);
  EXPECT_EQ(ShelfBytes().find("secret"), std::string::npos);
  EXPECT_EQ(Use("new"), "value");
  EXPECT_EQ(store.RemoveExpired(now + kMicrosPerDay), 1);
  EXPECT_EQ(CountFiles(), 0);
}

TEST_F(ResultStoreTest, TakesAnyDamageForAMiss) {
  Put("key", "value");
  const ResultStore::Entry entry = Find("key").value();
  const std::string sound(AsText(entry.file.bytes()));
  const fs::file_time_type used = fs::last_write_time(entry.path);
  const auto use_with = [&](const std::string& bytes) {
    std::ofstream(entry.path, std::ios::binary) << bytes;
    fs::last_write_time(entry.path, used);
    return Use("key");
  };
  for (size_t i = 0; i < sound.size(); ++i) {
    std::string flipped = sound;
    flipped[i] ^= 0x10;
    EXPECT_EQ(use_with(flipped), "miss") << i;
    EXPECT_EQ(use_with(sound.substr(0, i)), "miss") << i;
  }
  EXPECT_EQ(use_with(sound + '\0'), "miss");
  EXPECT_EQ(use_with(sound), "value");

  Put("other", "another value");
  fs::rename(Find("other").value().path, entry.path);
  EXPECT_EQ(Use("key"), "miss");
  Put("key", "mended");
  EXPECT_EQ(Use("key"), "mended");
}

TEST_F(ResultStoreTest, EvictsTheLeastRecentlyUsed) {
  Put("favourite", "kept");
  for (int i = 0; i < 40; ++i) {
    Put(std::to_string(i), "v");
    EXPECT_EQ(Use("favourite"), "kept");
    EXPECT_LE(CountFiles(), kRoomUnits);
  }
  EXPECT_EQ(Use("0"), "miss");
  for (int i = 35; i < 40; ++i) EXPECT_EQ(Use(std::to_string(i)), "v");
}

TEST_F(ResultStoreTest, CountsBytesAndTheEntriesOfOtherProcesses) {
  const std::string large(3 * ResultStore::kUnitBytes, 'x');
  for (const char* key : {"a", "b", "c"}) {
    ResultStore(path, kRoomUnits * ResultStore::kUnitBytes)
        .Put(BytesOf(key), BytesOf(large), ++now);
    EXPECT_LE(CountFiles(), 2);
  }
  Put("too large", large + large + large);
  EXPECT_EQ(Use("too large"), "miss");
  EXPECT_EQ(Use("c"), large);
  EXPECT_FALSE(store.Find(BytesOf("c"), large.size() - 1, now));
}

TEST_F(ResultStoreTest, RemovesWhatACrashOrAWrongClockLeftAndNothingElse) {
  Put("key", "value");
  store.Put(BytesOf("future"), BytesOf("value"), now + 2 * kMicrosPerDay);
  WriteFile("db/results/0123.unfinished", "half");
  const std::string foreign = WriteFile("db/results/notes.txt", "mine");
  EXPECT_EQ(store.RemoveExpired(now), 2);
  EXPECT_TRUE(fs::exists(foreign));
  EXPECT_EQ(Use("key"), "value");
}

TEST_F(ResultStoreTest, LeavesNothingBehindOnAFullDisk) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  Put("key", std::string(200, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(Use("key"), "miss");
  EXPECT_EQ(CountFiles(), 0);
}

TEST_F(ResultStoreTest, MakesNothingWhereThereIsNoDb) {
  fs::create_directory(folder / "empty");
  ResultStore(folder / "empty").Put(BytesOf("key"), BytesOf("value"), now);
  EXPECT_TRUE(fs::is_empty(folder / "empty"));
}

}  // namespace
}  // namespace drumlin
