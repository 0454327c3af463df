#include "engine/results/result_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <functional>
#include <utility>
#include <vector>

#include "engine/results/shelf.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/side_file_seal.h"
#include "storage/file_contents.h"
#include "storage/file_id.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

constexpr std::string_view kEntrySuffix = ".result";
constexpr std::string_view kShelfSuffix = ".shelf";
constexpr std::string_view kUnfinishedSuffix = ".unfinished";
constexpr std::array<char, 8> kMagic = {'D', 'R', 'U', 'M', 'L', 'I', 'N', 'R'};
constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kNanosPerMicro = 1000;

struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t checksum = 0;
  int64_t created_micros = 0;
  uint64_t key_bytes = 0;
};

uint64_t Checksum(int64_t created_micros, std::span<const uint8_t> key,
                  std::span<const uint8_t> value) {
  return XXH3_64bits_withSeed(value.data(), value.size(),
                              XXH3_64bits_withSeed(key.data(), key.size(), created_micros));
}

struct Parts {
  int64_t created_micros = 0;
  std::span<const uint8_t> key;
  std::span<const uint8_t> value;
};

// Empty unless the entry is whole.
std::optional<Parts> PartsOf(std::span<const uint8_t> entry) {
  if (entry.size() < sizeof(Header)) return std::nullopt;
  WireReader reader(entry);
  const auto header = reader.Fixed<Header>();
  if (header.magic != kMagic || header.key_bytes > reader.rest().size()) return std::nullopt;
  const std::span<const uint8_t> key = reader.Bytes(header.key_bytes);
  if (header.checksum != Checksum(header.created_micros, key, reader.rest())) return std::nullopt;
  return Parts{header.created_micros, key, reader.rest()};
}

uint64_t UnitsOf(uint64_t bytes) {
  return std::max<uint64_t>(1, (bytes + ResultStore::kUnitBytes - 1) / ResultStore::kUnitBytes);
}

// A file's time of modification is that of its last use, so that a sweep opens no file.
int64_t LastUse(const struct stat& status) {
  return status.st_mtim.tv_sec * kMicrosPerSecond + status.st_mtim.tv_nsec / kNanosPerMicro;
}

bool SetLastUse(const std::string& path, int64_t micros) {
  const int64_t seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::microseconds(micros)).count();
  const timespec time{seconds, (micros - seconds * kMicrosPerSecond) * kNanosPerMicro};
  const std::array times = {time, time};
  return utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0;
}

// A use far in the future was dated by a wrong clock, and must not keep its entry for good.
bool HasExpired(int64_t last_use_micros, int64_t now_micros) {
  return last_use_micros <= now_micros - ResultStore::kIdleMicros ||
         last_use_micros >= now_micros + ResultStore::kIdleMicros;
}

Shelf::IsExpired ExpiryAt(int64_t now_micros) {
  return [now_micros](int64_t last_use_micros) { return HasExpired(last_use_micros, now_micros); };
}

std::optional<Shelf> OpenShelf(const std::string& path, int flags) {
  std::optional<PosixFile> file =
      path.empty() ? std::nullopt : PosixFile::OpenIfPresent(path, flags);
  if (!file) return std::nullopt;
  return Shelf(*std::move(file));
}

std::optional<SideFileSeal> SealOf(CatalogFile* catalog) {
  return SideFileSeal::For(catalog, "cached result");
}

}  // namespace

ResultStore::ResultStore(CatalogFile& catalog) : ResultStore(catalog.folder().path()) {
  catalog_ = &catalog;
}

void ResultStore::Entry::Renew(int64_t now_micros) const noexcept {
  const int64_t micros = std::min(now_micros, created_micros + kLifeMicros - kIdleMicros);
  if (!shelved_as) {
    SetLastUse(path, micros);
    return;
  }
  try {
    std::optional<Shelf> shelf = OpenShelf(path, O_RDWR);
    if (!shelf) return;
    if (const auto slot = shelf->Find(*shelved_as)) shelf->SetLastUse(*slot, micros);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // On a read-only disk it expires a day after its last use elsewhere.
  }
}

ResultStore::Places ResultStore::PlacesOf(std::span<const uint8_t> key) const {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return {
      .file = fmt::format("{}/{:016x}{:016x}{}", folder_, hash.high64, hash.low64, kEntrySuffix),
      .shelf = shelves_ == 0
                   ? ""
                   : fmt::format("{}/{}{}", folder_, hash.high64 % shelves_, kShelfSuffix),
      .label = hash.low64};
}

std::optional<ResultStore::Entry> ResultStore::ReadShelved(const Places& places,
                                                           int64_t now_micros) {
  const std::optional<Shelf> shelf = OpenShelf(places.shelf, O_RDONLY);
  const std::optional<size_t> slot = shelf ? shelf->Find(places.label) : std::nullopt;
  if (!slot || HasExpired(shelf->label(*slot).last_use_micros, now_micros)) return std::nullopt;
  return Entry{.path = places.shelf, .shelved_as = places.label, .file = shelf->Read(*slot)};
}

std::optional<ResultStore::Entry> ResultStore::ReadFile(const Places& places, uint64_t max_bytes,
                                                        int64_t now_micros) {
  const std::optional<PosixFile> file = PosixFile::OpenIfPresent(places.file, O_RDONLY);
  if (!file) return std::nullopt;
  const struct stat status = file->Status();
  if (HasExpired(LastUse(status), now_micros) || std::cmp_greater(status.st_size, max_bytes)) {
    return std::nullopt;
  }
  Entry entry{.path = places.file, .file = Buffer(status.st_size)};
  entry.file.Resize(file->ReadAt(0, {entry.file.data(), entry.file.size()}));
  return entry;
}

std::optional<ResultStore::Entry> ResultStore::Find(std::span<const uint8_t> key,
                                                    uint64_t max_value_bytes,
                                                    int64_t now_micros) const noexcept {
  try {
    const std::optional<SideFileSeal> seal = SealOf(catalog_);
    if (!seal) return std::nullopt;
    if (!seal->is_on()) return FindStored(key, max_value_bytes, now_micros);
    const Buffer digest = seal->Digest(key);
    std::optional<Entry> entry =
        FindStored(digest.bytes(), max_value_bytes + kRecordSealBytes, now_micros);
    if (!entry) return std::nullopt;
    std::optional<Buffer> value = seal->Unseal(entry->value, digest.bytes());
    if (!value) return std::nullopt;
    entry->file = *std::move(value);
    entry->value = entry->file.bytes();
    return entry;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<ResultStore::Entry> ResultStore::FindStored(std::span<const uint8_t> key,
                                                          uint64_t max_value_bytes,
                                                          int64_t now_micros) const {
  const Places places = PlacesOf(key);
  std::optional<Entry> entry = ReadShelved(places, now_micros);
  if (!entry) entry = ReadFile(places, sizeof(Header) + key.size() + max_value_bytes, now_micros);
  if (!entry) return std::nullopt;

  const std::optional<Parts> parts = PartsOf(entry->file.bytes());
  if (!parts || !std::ranges::equal(parts->key, key) || parts->value.size() > max_value_bytes ||
      now_micros - parts->created_micros >= kLifeMicros) {
    return std::nullopt;
  }
  entry->created_micros = parts->created_micros;
  entry->value = parts->value;
  return entry;
}

bool ResultStore::HasOnlyWholeEntries(const std::string& path) const {
  std::optional<PosixFile> file = PosixFile::OpenIfPresent(path, O_RDONLY);
  if (!file) return true;
  if (path.ends_with(kEntrySuffix)) {
    const Buffer entry = ContentsOf(*file);
    const std::optional<Parts> parts = PartsOf(entry.bytes());
    return parts && PlacesOf(parts->key).file == path;
  }
  const Shelf shelf(*std::move(file));
  for (size_t slot = 0; slot < Shelf::kSlots; ++slot) {
    if (shelf.label(slot).bytes == 0) continue;
    const Buffer entry = shelf.Read(slot);
    const std::optional<Parts> parts = PartsOf(entry.bytes());
    if (!parts) return false;
    const Places places = PlacesOf(parts->key);
    if (places.shelf != path || places.label != shelf.label(slot).hash) return false;
  }
  return true;
}

std::vector<std::string> ResultStore::FindDamaged() const {
  std::vector<std::string> damaged;
  try {
    for (const std::string& name : ListFolder(folder_)) {
      if (!name.ends_with(kEntrySuffix) && !name.ends_with(kShelfSuffix)) continue;
      std::string path = folder_ + '/' + name;
      if (!HasOnlyWholeEntries(path)) damaged.push_back(std::move(path));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // What cannot be read is a miss, and not damage.
  }
  return damaged;
}

void ResultStore::Put(std::span<const uint8_t> key, std::span<const uint8_t> value,
                      int64_t now_micros) const noexcept {
  try {
    const std::optional<SideFileSeal> seal = SealOf(catalog_);
    if (!seal) return;
    if (!seal->is_on()) return PutStored(key, value, now_micros);
    const Buffer digest = seal->Digest(key);
    PutStored(digest.bytes(), seal->Seal(value, digest.bytes()).bytes(), now_micros);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The query has its rows, and the next one will compute them again.
  }
}

void ResultStore::PutStored(std::span<const uint8_t> key, std::span<const uint8_t> value,
                            int64_t now_micros) const {
  const Places places = PlacesOf(key);
  const Header header{.checksum = Checksum(now_micros, key, value),
                      .created_micros = now_micros,
                      .key_bytes = key.size()};
  const std::array<std::span<const uint8_t>, 3> parts = {
      {{reinterpret_cast<const uint8_t*>(&header), sizeof header}, key, value}};
  const uint64_t bytes = sizeof header + key.size() + value.size();
  if (shelves_ > 0 && bytes <= Shelf::kSlotBytes) {
    Buffer entry;
    for (const std::span<const uint8_t> part : parts) entry.Append(part.data(), part.size());
    Shelve(places, entry.bytes(), now_micros);
  } else if (TakeRoom(UnitsOf(bytes), now_micros)) {
    WriteFile(places, parts, now_micros);
  }
}

// A file of the same key stays until it expires, as Find looks on the shelf first.
void ResultStore::Shelve(const Places& places, std::span<const uint8_t> entry,
                         int64_t now_micros) const {
  if (std::optional<PosixFile> file = OpenForWriting(places.shelf, O_RDWR)) {
    Shelf(*std::move(file)).Put(places.label, entry, now_micros, ExpiryAt(now_micros));
  }
}

void ResultStore::WriteFile(const Places& places, std::span<const std::span<const uint8_t>> parts,
                            int64_t now_micros) const {
  const std::string unfinished =
      fmt::format("{}/{}{}", folder_, FileId::Random().Hex(), kUnfinishedSuffix);
  try {
    // No sync: after a power cut, the checksum finds a torn file.
    PosixFile::Open(unfinished, O_WRONLY | O_CREAT | O_EXCL).Append(parts);
    // A rename over another file would make ext4 write this one out at once.
    RemoveFile(places.file);
    if (!SetLastUse(unfinished, now_micros) ||
        rename(unfinished.c_str(), places.file.c_str()) != 0) {
      FailWithErrno("create", places.file);
    }
  } catch (const std::exception&) {
    unlink(unfinished.c_str());
    throw;
  }
  if (std::optional<Shelf> shelf = OpenShelf(places.shelf, O_RDWR)) {
    if (const auto slot = shelf->Find(places.label)) shelf->Erase(*slot);
  }
}

uint64_t ResultStore::RemoveExpired(int64_t now_micros) const noexcept {
  try {
    if (!StatusOf(folder_)) return 0;
    std::optional<PosixFile> tally = OpenTally();
    if (!tally || !tally->TryLock(LockMode::kExclusive)) return 0;
    return Sweep(*tally, room_units_, now_micros) + SweepShelves(now_micros);
  } catch (const std::exception&) {
    return 0;
  }
}

uint64_t ResultStore::SweepShelves(int64_t now_micros) const {
  uint64_t removed = 0;
  for (const std::string& name : ListFolder(folder_)) {
    if (!name.ends_with(kShelfSuffix)) continue;
    const std::string path = folder_ + '/' + name;
    std::optional<Shelf> shelf = OpenShelf(path, O_RDWR);
    if (!shelf) continue;
    removed += shelf->EraseExpired(ExpiryAt(now_micros));
    if (shelf->empty()) RemoveFile(path);
  }
  return removed;
}

std::optional<PosixFile> ResultStore::OpenForWriting(const std::string& path, int flags) const {
  if (auto file = PosixFile::OpenIfPresent(path, flags)) return file;
  // Only a DB that Drumlin has written to has leases/.
  if (access(db_.leases().c_str(), W_OK) != 0) return std::nullopt;
  if (mkdir(folder_.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) return std::nullopt;
  return PosixFile::Open(path, flags | O_CREAT);
}

std::optional<PosixFile> ResultStore::OpenTally() const {
  return OpenForWriting(tally_path(), O_WRONLY | O_APPEND);
}

// The tally's length is the number of units taken, since appends add up without a lock. It still
// counts entries that have been replaced, until a sweep counts afresh.
bool ResultStore::TakeRoom(uint64_t units, int64_t now_micros) const {
  // A sweep frees a quarter of the room, so that few queries pay for one.
  const uint64_t units_after_sweep = room_units_ - room_units_ / 4;
  if (units > units_after_sweep) return false;
  std::optional<PosixFile> tally = OpenTally();
  if (!tally) return false;
  if (tally->Status().st_size + units > room_units_) {
    if (!tally->TryLock(LockMode::kExclusive)) return false;
    Sweep(*tally, units_after_sweep - units, now_micros);
  }
  const std::vector<uint8_t> marks(units);
  const std::span<const uint8_t> bytes = marks;
  tally->Append({&bytes, 1});
  return true;
}

uint64_t ResultStore::Sweep(const PosixFile& tally, uint64_t kept_units, int64_t now_micros) const {
  struct Candidate {
    int64_t last_use_micros;
    uint64_t units;
    std::string path;
  };
  const off_t tally_before = tally.Status().st_size;
  std::vector<Candidate> live;
  uint64_t units = 0;
  uint64_t removed = 0;
  for (const std::string& name : ListFolder(folder_)) {
    // If the writer of an unfinished file is alive, it loses only that entry.
    const bool is_unfinished = name.ends_with(kUnfinishedSuffix);
    if (!is_unfinished && !name.ends_with(kEntrySuffix)) continue;
    std::string path = folder_ + '/' + name;
    const std::optional<struct stat> status = StatusOf(path);
    if (!status || !S_ISREG(status->st_mode)) continue;
    if (is_unfinished || HasExpired(LastUse(*status), now_micros)) {
      RemoveFile(path);
      ++removed;
    } else {
      live.push_back({LastUse(*status), UnitsOf(status->st_size), std::move(path)});
      units += live.back().units;
    }
  }
  std::ranges::sort(live, std::greater(), &Candidate::last_use_micros);
  for (; units > kept_units; live.pop_back(), ++removed) {
    RemoveFile(live.back().path);
    units -= live.back().units;
  }
  const off_t taken_meanwhile = tally.Status().st_size - tally_before;
  if (truncate(tally_path().c_str(), static_cast<off_t>(units) + taken_meanwhile) != 0) {
    FailWithErrno("shorten", tally_path());
  }
  return removed;
}

}  // namespace drumlin
