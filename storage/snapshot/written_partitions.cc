#include "storage/snapshot/written_partitions.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "storage/snapshot/snapshots.h"

namespace drumlin {
namespace {

// The fewest versions that between them have all of `files`.
std::vector<int64_t> VersionsHolding(std::span<const WrittenFile> files) {
  std::vector<int64_t> versions;
  for (const WrittenFile& file : std::views::reverse(files)) {
    if (versions.empty() || file.removed_version <= versions.back()) {
      versions.push_back(file.stay.added_version);
    }
  }
  return versions;
}

}  // namespace

std::shared_ptr<const StoredTable> PartitionsWritten(const Storage& storage, int64_t since_version,
                                                     const StoredTable& last) {
  const auto& base = dynamic_cast<const LoadedTable&>(last);
  TableSummary summary = base.summary();
  std::vector<WrittenFile> files;
  PartitionList list;
  {
    const std::optional<CatalogFile::Transaction> transaction = storage.catalog().BeginRead();
    if (transaction->sql().Integer(R"(SELECT 1 FROM table_versions WHERE table_id = ? AND is_absent
                                        AND version > ? AND version <= ? AND rows_version = version)",
                                   summary.id, since_version, summary.version)) {
      Fail(ErrorKind::kBinding,
           "APPEND_ONLY reads every version in between, and some of table \"{}\" lie between the "
           "refresh points that a secondary gets; the default mode compares just two",
           DisplayName(summary.name));
    }
    files = ReadFilesWritten(transaction->sql(), {summary.id, summary.version}, since_version);
    std::vector<FileStay> stays(files.size());
    std::ranges::transform(files, stays.begin(), &WrittenFile::stay);
    AddStays(transaction->sql(), storage.store(), stays, base.partitions(), list);
  }
  std::vector<std::shared_ptr<const void>> leases;
  if (ReaderLeases* reader = base.source().leases.get()) {
    for (const int64_t version : VersionsHolding(files)) {
      leases.push_back(reader->Hold(summary.id, version, base.source().file_generation));
    }
  }
  RequireUnpurged(storage.catalog(), summary, since_version);

  summary.partitions = files.size();
  summary.rows = summary.stored_bytes = 0;
  for (const auto& record : list.records) {
    summary.rows += record->frame.rows();
    summary.stored_bytes += record->frame.file_bytes();
  }
  auto table = std::make_shared<const LoadedTable>(
      base.source(), std::move(summary), base.definition().columns, std::move(list), &base);
  return Holding(std::move(table), std::move(leases));
}

}  // namespace drumlin
