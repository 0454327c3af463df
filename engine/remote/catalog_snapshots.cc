#include "engine/remote/catalog_snapshots.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "storage/catalog/consistency.h"
#include "storage/catalog/schema.h"
#include "storage/catalog/timeline.h"
#include "storage/partition/frame.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

std::optional<SnapshotName> ParseName(const std::string& text) {
  SnapshotName name;
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  const auto take = [&](auto& number, int base, ptrdiff_t separator_length) {
    next = std::from_chars(next, end, number, base).ptr;
    next += std::min(separator_length, end - next);
  };
  take(name.generation, 10, 1);
  take(name.sequence, 10, 2);
  take(name.version, 10, 1);
  take(name.checksum, 16, 0);
  return name.ToString() == text ? std::optional(name) : std::nullopt;
}

// A damaged catalog must not push out the snapshots from which it could be restored.
int64_t VersionOfSoundCatalog(const std::string& copy, const std::string& original) {
  SqliteConnection sql(copy, SqliteAccess::kImmutable);
  RequireConsistentCatalog(sql, original, "no snapshot was made");
  return LastCommit(sql).version;
}

}  // namespace

std::string SnapshotName::ToString() const {
  return fmt::format("{:010}-{:010}-v{}-{:016x}.sqlite", generation, sequence, version, checksum);
}

std::vector<SnapshotName> ListSnapshots(const Store& snapshots) {
  std::vector<SnapshotName> names;
  for (const std::string& text : snapshots.List()) {
    if (const std::optional<SnapshotName> name = ParseName(text)) names.push_back(*name);
  }
  std::ranges::sort(names, std::greater());
  return names;
}

CatalogImage CatalogImage::Of(const std::string& catalog_path, const std::string& scratch) {
  RemoveFile(scratch);
  CatalogImage image;
  try {
    SqliteConnection(catalog_path, SqliteAccess::kReadWrite).Run("VACUUM INTO ?", scratch);
    image.version = VersionOfSoundCatalog(scratch, catalog_path);
    const PosixFile file = PosixFile::Open(scratch, O_RDONLY);
    image.bytes.resize(file.Status().st_size);
    image.bytes.resize(file.ReadAt(0, image.bytes));
  } catch (...) {
    unlink(scratch.c_str());
    throw;
  }
  RemoveFile(scratch);
  image.checksum = Checksum(image.bytes);
  return image;
}

CatalogImage CatalogImage::Download(const Store& snapshots, const SnapshotName& name) {
  const std::string text = name.ToString();
  CatalogImage image{std::vector<uint8_t>(snapshots.Size(text)), name.version, name.checksum};
  snapshots.Read(text, 0, image.bytes);
  if (Checksum(image.bytes) != name.checksum) {
    Fail(ErrorKind::kCorruption, "{} is damaged: its checksum is wrong", snapshots.Describe(text));
  }
  return image;
}

bool CatalogImage::IsNewestIn(const Store& snapshots) const {
  const std::vector<SnapshotName> names = ListSnapshots(snapshots);
  return !names.empty() && names[0].checksum == checksum &&
         snapshots.Size(names[0].ToString()) == bytes.size();
}

void CatalogImage::Upload(Store& snapshots, uint64_t generation) const {
  const std::vector<SnapshotName> names = ListSnapshots(snapshots);
  const SnapshotName newest = names.empty() ? SnapshotName() : names[0];
  // A takeover that failed may have left one of a generation above the owner's.
  const SnapshotName name{std::max(generation, newest.generation), newest.sequence + 1, version,
                          checksum};
  const std::span<const uint8_t> whole = bytes;
  snapshots.Write(name.ToString(), {&whole, 1});
}

void CatalogImage::WriteTo(const std::string& path) const {
  PosixFile::Open(path, O_WRONLY | O_TRUNC).WriteAt(0, bytes);
  SqliteConnection sql(path, SqliteAccess::kReadWrite);
  UseWriteAheadLog(sql);
}

size_t RemoveOldSnapshots(Store& snapshots, size_t kept) {
  const std::vector<SnapshotName> names = ListSnapshots(snapshots);
  for (size_t i = kept; i < names.size(); ++i) snapshots.Remove(names[i].ToString());
  return names.size() - std::min(kept, names.size());
}

}  // namespace drumlin
