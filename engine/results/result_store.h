// The files of the result cache: bytes under a key, for a limited time and in limited room.
// A small entry shares a Shelf, and any other has a file of its own.
// docs/reference/file_format.md has their form. Nothing here waits for a lock, and a fault of the
// disk is a miss. Safe from any thread, and beside other processes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "storage/db_folder.h"
#include "storage/posix_file.h"
#include "storage/table_definition.h"

namespace drumlin {

class CatalogFile;

class ResultStore {
 public:
  static constexpr int64_t kIdleMicros = kMicrosPerDay;
  static constexpr int64_t kLifeMicros = 31 * kMicrosPerDay;
  static constexpr uint64_t kDefaultRoomBytes = uint64_t{224} << 20;
  // Beside that room: 8,192 slots, in 32 MiB.
  static constexpr uint64_t kDefaultShelves = 512;
  // An entry counts as a whole number of these. That bounds the number of files too, and with it
  // the pause of the query that has to make room.
  static constexpr uint64_t kUnitBytes = uint64_t{64} << 10;

  struct Entry {
    // Counts as a use.
    void Renew(int64_t now_micros) const noexcept;

    std::string path;
    std::optional<uint64_t> shelved_as;  // Its label's hash, if `path` is a shelf.
    int64_t created_micros = 0;
    Buffer file;
    std::span<const uint8_t> value;  // Within `file`.
  };

  // Touches nothing.
  explicit ResultStore(const std::string& db_folder, uint64_t room_bytes = kDefaultRoomBytes,
                       uint64_t shelves = kDefaultShelves)
      : db_(db_folder),
        folder_(db_.path() + "/results"),
        room_units_(room_bytes / kUnitBytes),
        shelves_(shelves) {}
  // If `catalog` is encrypted, values are sealed, and a digest stands for each key.
  explicit ResultStore(CatalogFile& catalog);

  // Empty if it is missing, expired, damaged or has a value of over `max_value_bytes`.
  std::optional<Entry> Find(std::span<const uint8_t> key, uint64_t max_value_bytes,
                            int64_t now_micros) const noexcept;

  // Replaces any entry of that key, and may evict those that were used least recently.
  void Put(std::span<const uint8_t> key, std::span<const uint8_t> value,
           int64_t now_micros) const noexcept;

  // The paths of the files that hold an entry which Find would pass over as damaged.
  std::vector<std::string> FindDamaged() const;

  // Also removes what a crash left. Returns the number of entries and such files.
  uint64_t RemoveExpired(int64_t now_micros) const noexcept;
  // As if all had expired.
  void Clear() const noexcept { RemoveExpired(INT64_MAX - kLifeMicros); }

 private:
  // Where the entry of one key may be.
  struct Places {
    std::string file;
    std::string shelf;  // Empty if there are none.
    uint64_t label = 0;
  };

  // These two take keys and values as they are stored, and may throw.
  std::optional<Entry> FindStored(std::span<const uint8_t> key, uint64_t max_value_bytes,
                                  int64_t now_micros) const;
  void PutStored(std::span<const uint8_t> key, std::span<const uint8_t> value,
                 int64_t now_micros) const;

  Places PlacesOf(std::span<const uint8_t> key) const;
  bool HasOnlyWholeEntries(const std::string& path) const;
  // Neither checks the bytes.
  static std::optional<Entry> ReadShelved(const Places& places, int64_t now_micros);
  static std::optional<Entry> ReadFile(const Places& places, uint64_t max_bytes,
                                       int64_t now_micros);
  void Shelve(const Places& places, std::span<const uint8_t> entry, int64_t now_micros) const;
  void WriteFile(const Places& places, std::span<const std::span<const uint8_t>> parts,
                 int64_t now_micros) const;
  uint64_t SweepShelves(int64_t now_micros) const;

  std::string tally_path() const { return folder_ + "/tally"; }
  // Either makes the file if need be. Empty where the DB cannot be written to.
  std::optional<PosixFile> OpenForWriting(const std::string& path, int flags) const;
  std::optional<PosixFile> OpenTally() const;
  // False if there is none to be had now.
  bool TakeRoom(uint64_t units, int64_t now_micros) const;
  // Under the tally's lock. Leaves at most `kept_units`, and returns the number of files removed.
  uint64_t Sweep(const PosixFile& tally, uint64_t kept_units, int64_t now_micros) const;

  DbFolder db_;
  std::string folder_;
  uint64_t room_units_;
  uint64_t shelves_;
  CatalogFile* catalog_ = nullptr;
};

}  // namespace drumlin
