#include "engine/system/query_log.h"

#include <fcntl.h>

#include "core/error.h"
#include "drumlin/whole_file.h"
#include "engine/system/history_files.h"
#include "engine/system/log_framing.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/side_file_seal.h"
#include "storage/file_contents.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

using Bytes = std::span<const uint8_t>;

std::optional<SideFileSeal> SealOf(CatalogFile* catalog) {
  return SideFileSeal::For(catalog, "query history");
}

Buffer Sealed(Bytes record, const SideFileSeal& seal) {
  return AsLogRecord(seal.Seal(record).bytes());
}

Buffer Unsealed(Bytes body, const SideFileSeal& seal) {
  std::optional<Buffer> record = seal.Unseal(body);
  if (!record) Fail(ErrorKind::kCorruption, "no key of this database opens one of its records");
  return *std::move(record);
}

void Append(Bytes bytes, Buffer& out) { out.Append(bytes.data(), bytes.size()); }

}  // namespace

std::optional<Buffer> AsStored(const StatementRecord& record, CatalogFile* catalog) {
  const std::optional<SideFileSeal> seal = SealOf(catalog);
  if (!seal) return std::nullopt;
  Buffer encoded = EncodeRecord(record);
  if (!seal->is_on()) return encoded;
  return Sealed(encoded.bytes(), *seal);
}

QueryLog ReadQueryLog(const std::string& path, CatalogFile* catalog) {
  const std::optional<SideFileSeal> seal = SealOf(catalog);
  const std::optional<PosixFile> file = PosixFile::OpenIfPresent(path, O_RDONLY);
  if (!seal || !file) return {};
  Buffer stored = ContentsOf(*file);
  // Learns any key that another process has made, and used, just now.
  if (seal->is_on()) catalog->BeginRead();
  QueryLog log;
  BlamingLog(path, [&] {
    log.is_torn = ForEachLogBody(stored.bytes(), [&](Bytes body) {
      if (seal->is_on()) Append(Unsealed(body, *seal).bytes(), log.records);
    });
  });
  if (!seal->is_on()) log.records = std::move(stored);
  return log;
}

void ResealQueryLog(const std::string& path, CatalogFile* catalog) {
  const std::optional<SideFileSeal> seal = SealOf(catalog);
  const std::optional<PosixFile> old = PosixFile::OpenIfPresent(path, O_RDONLY);
  if (!seal || !seal->is_on() || !old) return;
  size_t done = 0;
  const auto reseal_the_rest = [&] {
    Buffer fresh;
    size_t seen = 0;
    BlamingLog(path, [&] {
      ForEachLogBody(ContentsOf(*old).bytes(), [&](Bytes body) {
        if (++seen > done) Append(Sealed(Unsealed(body, *seal).bytes(), *seal).bytes(), fresh);
      });
    });
    done = seen;
    return fresh;
  };
  // Not in place, where a crash or a reader would meet records that are half old and half new.
  WriteWholeFile(path, AsText(reseal_the_rest().bytes()));
  // Writers leave the old file once it has lost its name, and may have added to it until then.
  const Buffer late = reseal_the_rest();
  const Bytes bytes = late.bytes();
  if (!bytes.empty()) PosixFile::Open(path, O_WRONLY | O_CREAT | O_APPEND).Append({&bytes, 1});
}

}  // namespace drumlin
