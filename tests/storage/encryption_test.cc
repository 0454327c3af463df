#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "storage/encryption/cipher.h"
#include "storage/encryption/key_file.h"
#include "storage/maintenance/maintenance.h"
#include "storage/maintenance/reader_lease_file.h"
#include "storage/maintenance/rekey.h"
#include "storage/partition/partition_file.h"
#include "storage/partition/sealed_chunks.h"
#include "tests/storage/fixture.h"

namespace drumlin {
namespace {

std::string Hex(std::span<const uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

// Test case 14 of the GCM specification.
TEST(Cipher, IsAes256Gcm) {
  const std::array<uint8_t, SecretKey::kBytes> zeros{};
  const SecretKey key = *SecretKey::FromBytes(zeros);
  std::array<uint8_t, 16 + kTagBytes> sealed{};
  Numbered{key}.Seal(std::span(zeros).first(16), sealed.data());
  EXPECT_EQ(Hex(sealed), "cea7403d4d606b6e074ec5d3baf39d18d0d1c8a799996bf0265b98b5d48ab919");
}

TEST(Cipher, NoticesEveryChange) {
  const SecretKey key = SecretKey::Random();
  const std::array<uint8_t, 3> plain = {1, 2, 3};
  const std::array<uint8_t, 1> context = {9};
  Buffer sealed = Seal(key, "test", plain, context);
  EXPECT_EQ(Hex(Unseal(key, "test", sealed.bytes(), context)->bytes()), "010203");
  EXPECT_NE(Hex(sealed.bytes()), Hex(Seal(key, "test", plain, context).bytes()));
  EXPECT_EQ(Unseal(key, "test", Seal(key, "test", {}).bytes())->size(), 0);

  EXPECT_FALSE(Unseal(SecretKey::Random(), "test", sealed.bytes(), context));
  EXPECT_FALSE(Unseal(key, "other", sealed.bytes(), context));
  EXPECT_FALSE(Unseal(key, "test", sealed.bytes()));
  for (size_t i = 0; i < sealed.size(); ++i) {
    EXPECT_FALSE(Unseal(key, "test", sealed.bytes().first(i), context)) << i;
    sealed.data()[i] ^= 1;
    EXPECT_FALSE(Unseal(key, "test", sealed.bytes(), context)) << i;
    sealed.data()[i] ^= 1;
  }
}

// Two chunks with the same bytes.
std::vector<StoredChunk> TwinChunks() {
  std::vector<StoredChunk> chunks;
  for (const uint32_t id : {1, 2}) {
    const Column column = Column::Repeat(Value::Varchar("some value"), 5);
    chunks.push_back(PrepareChunk(id, column, Compression::kNone, std::nullopt));
  }
  return chunks;
}

// They share a key, as no real files do, so that only the binding tells them apart.
TEST(SealedChunks, AreBoundToTheirFileColumnAndOffset) {
  const SecretKey key = SecretKey::Random();
  const FileId id = FileId::Random();
  const std::vector<StoredChunk> chunks = SealChunks(id, key, TwinChunks());
  const PartitionFrame frame(id, 5, chunks, {}, key);
  const auto open = [&](const PartitionFrame& file, const FooterEntry& entry, size_t chunk) {
    Buffer bytes = Buffer::CopyOf(chunks[chunk].stored.bytes.bytes());
    UnsealChunk(file, entry, bytes);
    return Hex(bytes.bytes());
  };
  const auto is_refused = [&](const PartitionFrame& file, const FooterEntry& entry, size_t chunk) {
    return Fails(ErrorKind::kCorruption, "changed or moved", [&] { open(file, entry, chunk); });
  };
  EXPECT_EQ(open(frame, frame.Entry(0), 0), open(frame, frame.Entry(1), 1));
  EXPECT_NE(Hex(chunks[0].stored.bytes.bytes().first(8)),
            Hex(chunks[1].stored.bytes.bytes().first(8)));

  FooterEntry other_column = frame.Entry(0);
  other_column.column_id = 2;
  EXPECT_TRUE(is_refused(frame, other_column, 0));
  FooterEntry other_offset = frame.Entry(0);
  other_offset.offset = frame.Entry(1).offset;
  EXPECT_TRUE(is_refused(frame, other_offset, 0));
  EXPECT_TRUE(is_refused(PartitionFrame(FileId::Random(), 5, chunks, {}, key), frame.Entry(0), 0));
}

TEST(SealedFrames, NoticeEveryChangeUnderAMendedChecksum) {
  const SecretKey key = SecretKey::Random();
  const FileId id = FileId::Random();
  const PartitionFrame frame(id, 5, SealChunks(id, key, TwinChunks()), {}, key);
  const size_t checked_bytes = frame.bytes().size() - sizeof(uint64_t);
  for (size_t i = 0; i < checked_bytes; ++i) {
    Buffer bytes = Buffer::CopyOf(frame.bytes());
    bytes.data()[i] ^= 1;
    const uint64_t checksum = Checksum(bytes.bytes().first(checked_bytes));
    std::memcpy(bytes.data() + checked_bytes, &checksum, sizeof checksum);
    EXPECT_THROW(PartitionFrame(id, std::move(bytes), key), Error) << i;
  }
  EXPECT_TRUE(Fails(ErrorKind::kCorruption, "is not encrypted", [&] {
    PartitionFrame(id, Buffer::CopyOf(PartitionFrame(id, 5, TwinChunks()).bytes()), key);
  }));
}

class Encryption : public StorageTest {
 protected:
  StorageOptions Options(std::shared_ptr<Store> store = nullptr) const {
    return {.cache_bytes = 0,
            .store = std::move(store),
            .reader_leases = OpenReaderLeases(db_),
            .root_key = root_key_};
  }

  static void RunRekey(Storage& storage) {
    MemoryBudget memory(size_t{1} << 30);
    Rekey rekey(storage);
    while (rekey.has_files_left()) rekey.RewriteBatch(memory, [](uint64_t, uint64_t) {});
    rekey.Finish();
  }

  static MaintenanceFindings Maintain(Storage& storage) {
    return MaintainDb(storage, [](uint64_t, uint64_t) {});
  }

  const std::shared_ptr<const RootKey> root_key_ =
      std::make_shared<RootKey>(RootKey{SecretKey::Random(), root_ + "/key"});
};

TEST_F(Encryption, EveryByteOfAFileIsGuarded) {
  {
    Storage storage(db_, Options());
    CreateNumbers(storage, "t", 3);
  }
  const std::string path = FileAt(0);
  const std::string sound = ReadFile(path);
  for (size_t i = 0; i < sound.size(); ++i) {
    std::string changed = sound;
    changed[i] ^= 1;
    WriteFile(path, changed);
    EXPECT_THROW(ReadNumbers(Storage(db_, Options()), "t"), Error) << i;
  }
}

TEST_F(Encryption, RefusesFilesAndKeysThatWereSwapped) {
  Storage storage(db_, Options());
  CreateNumbers(storage, "t", 10, 5);
  const auto read = [&] { ReadNumbers(Storage(db_, Options()), "t"); };
  const std::string first = ReadFile(FileAt(0));
  WriteFile(FileAt(0), ReadFile(FileAt(1)));
  EXPECT_TRUE(Fails(ErrorKind::kCorruption, FileAt(0), read));
  WriteFile(FileAt(0), first);
  EXPECT_TRUE(IsSound(storage));
  EditCatalog("UPDATE files SET wrapped_key = (SELECT wrapped_key FROM files WHERE file_id = 2)");
  EXPECT_TRUE(Fails(ErrorKind::kCorruption, "that of another file", read));
  EditCatalog("UPDATE files SET wrapped_key = NULL, table_key_id = NULL");
  EXPECT_TRUE(Fails(ErrorKind::kCorruption, "key is missing", read));
}

TEST_F(Encryption, ARekeyThatFailsAtAnyCallLosesAndLeavesNothing) {
  std::atomic<int> calls_left = -1;
  const auto fail = [&](std::string_view) {
    if (--calls_left == 0) Fail(ErrorKind::kIo, "the disk failed");
  };
  Storage storage(db_, Options(std::make_shared<WatchedStore>(db_ + "/data", fail)));
  CreateNumbers(storage, "t", 15, 5);
  const std::vector<std::string> files = DataFiles();
  int nth = 1;
  for (;; ++nth) {
    calls_left = nth;
    if (!Fails(ErrorKind::kIo, "the disk failed", [&] { RunRekey(storage); })) break;
    calls_left = -1;
    EXPECT_EQ(DataFiles(), files);
    EXPECT_EQ(ReadNumbers(storage, "t"), Sequence(0, 15));
  }
  calls_left = -1;
  EXPECT_GT(nth, 6);
  EXPECT_EQ(Maintain(storage).files_deleted, 3);
  EXPECT_EQ(ReadNumbers(storage, "t"), Sequence(0, 15));
  EXPECT_TRUE(storage.Check().problems.empty());
}

TEST_F(Encryption, AViewFromBeforeARekeyFindsTheNewFiles) {
  Storage reader(db_, Options());
  CreateNumbers(reader, "t", 10, 5);
  AppendNumbers(reader, "t", 10, 5);
  const Storage::View view(reader);
  Storage other(db_, Options());
  RunRekey(other);
  ASSERT_EQ(Maintain(other).files_deleted, 3);
  const auto table = view.FindTable({"t"});
  EXPECT_EQ(ToVector(ReadColumn(*table, 0)), Sequence(0, 15));
  EXPECT_EQ(ToVector(ReadColumn(*view.TableAt(table->summary().id, view.AtVersion(1)), 0)),
            Sequence(0, 10));
}

TEST_F(Encryption, ASealedFileThatNoRowListsIsAnOrphan) {
  Storage storage(db_, Options());
  CreateNumbers(storage, "t", 5);
  const std::string path = FileAt(0);
  const std::string bytes = ReadFile(path);
  RunRekey(storage);
  Maintain(storage);
  WriteFile(path, bytes);
  WriteFile(db_ + "/data/" + FileId::Random().PartitionName(), bytes);
  const MaintenanceFindings found = Maintain(storage);
  EXPECT_EQ(found.orphans_deleted, 1);
  EXPECT_EQ(found.foreign_files.size(), 1);
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace drumlin
