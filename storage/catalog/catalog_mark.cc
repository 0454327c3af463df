#include "storage/catalog/catalog_mark.h"

#include <fcntl.h>

#include <array>
#include <cstddef>
#include <utility>

#include "core/error.h"
#include "storage/catalog/schema.h"
#include "storage/partition/frame.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

constexpr std::array<char, 8> kMagic = {'D', 'R', 'U', 'M', 'L', 'I', 'N', 'M'};
constexpr uint64_t kMarkFormatVersion = 1;

// Any later format begins with as many bytes, and keeps the place of `format` and `checksum`.
struct StoredMark {
  std::span<uint8_t> Bytes() { return {reinterpret_cast<uint8_t*>(this), sizeof *this}; }
  uint64_t Hash() { return Checksum(Bytes().first(offsetof(StoredMark, checksum))); }

  std::array<char, 8> magic = kMagic;
  uint64_t format = kMarkFormatVersion;
  CatalogMark mark;
  uint64_t checksum = 0;
};

std::optional<StoredMark> ReadWhole(const PosixFile& file) {
  StoredMark stored;
  const bool is_whole = file.ReadAt(0, stored.Bytes()) == sizeof stored && stored.magic == kMagic &&
                        stored.checksum == stored.Hash();
  return is_whole ? std::optional(stored) : std::nullopt;
}

CatalogMark MarkOf(SqliteConnection& sql) {
  SqliteRows row = sql.Query(
      "SELECT catalog_id, writes, (SELECT max(version) FROM versions) FROM catalog_writes");
  if (!row.Next()) Fail(ErrorKind::kCorruption, "{} is damaged: it has lost its id", sql.path());
  return {row.Integer(0), row.Integer(1), row.Integer(2)};
}

bool HasReached(const CatalogMark& found, const CatalogMark& mark) {
  return found.catalog_id == mark.catalog_id && found.writes >= mark.writes;
}

bool HasReachedWithoutLog(const std::string& path, const CatalogMark& mark) {
  try {
    SqliteConnection alone(path, SqliteAccess::kImmutable);
    return HasReached(MarkOf(alone), mark);
  } catch (const Error&) {
    return false;
  }
}

[[noreturn]] void FailBehind(const DbFolder& folder, const CatalogMark& found,
                             const CatalogMark& mark) {
  const std::string catalog = folder.catalog();
  if (HasReachedWithoutLog(catalog, mark)) {
    Fail(ErrorKind::kCorruption,
         "{0}-wal is damaged, or is not the log of {0}, which has every commit up to version {1} "
         "without it; remove the log, and run `drumlin check`",
         catalog, mark.version);
  }
  if (found.catalog_id != mark.catalog_id) {
    Fail(ErrorKind::kCorruption,
         "{0}, or its log {0}-wal, is of another database than {1}; put the right ones back, or "
         "remove the mark if that is the stray one",
         catalog, folder.catalog_mark());
  }
  Fail(ErrorKind::kCorruption,
       "{0} has lost its last {1}, up to version {2}: its log {0}-wal was damaged or removed, or "
       "it is an old copy. The last whole version is {3}. Put the right files back or, to go on "
       "from that version and give up the rest, remove {4} and run `drumlin check`",
       catalog,
       mark.writes - found.writes == 1 ? "write"
                                       : std::to_string(mark.writes - found.writes) + " writes",
       mark.version, found.version, folder.catalog_mark());
}

}  // namespace

CatalogMark CountWrite(SqliteConnection& sql) {
  sql.Run("UPDATE catalog_writes SET writes = writes + 1");
  return MarkOf(sql);
}

void WriteCatalogMark(const DbFolder& folder, const CatalogMark& mark) noexcept {
  try {
    PosixFile file = PosixFile::Open(folder.catalog_mark(), O_RDWR | O_CREAT);
    // Another process may have been quicker with a later commit, or have made the DB afresh.
    if (const std::optional<StoredMark> last = ReadWhole(file);
        last && !HasReached(mark, last->mark)) {
      return;
    }
    StoredMark stored{.mark = mark};
    stored.checksum = stored.Hash();
    file.WriteAt(0, stored.Bytes());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the commit stands.
  }
}

std::optional<CatalogMark> ReadCatalogMark(const DbFolder& folder) {
  const std::optional<PosixFile> file = PosixFile::OpenIfPresent(folder.catalog_mark(), O_RDONLY);
  const std::optional<StoredMark> stored = file ? ReadWhole(*file) : std::nullopt;
  // No crash leaves it longer, and whatever replaced it may have come from the log.
  if (file && !stored && std::cmp_greater(file->Status().st_size, sizeof(StoredMark))) {
    Fail(ErrorKind::kCorruption,
         "{} is damaged: another file is in its place; put that back, remove the mark, and run "
         "`drumlin check`",
         folder.catalog_mark());
  }
  if (!stored) return std::nullopt;
  if (stored->format > kMarkFormatVersion) {
    Fail(ErrorKind::kUnsupported,
         "{} is from a newer Drumlin: it has format version {}, and this Drumlin reads up to "
         "version {}",
         folder.catalog_mark(), stored->format, kMarkFormatVersion);
  }
  return stored->mark;
}

void RequireMarkReached(SqliteConnection& sql, const DbFolder& folder, const CatalogMark& mark) {
  try {
    CheckCatalogFormat(sql);
    const CatalogMark found = MarkOf(sql);
    if (!HasReached(found, mark)) FailBehind(folder, found, mark);
  } catch (const Error& error) {
    // A wrong log must not be copied over the catalog, nor the rest of a damaged one deleted.
    if (error.kind() == ErrorKind::kCorruption) sql.KeepLogOnClose();
    throw;
  }
}

}  // namespace drumlin
