#include "storage/snapshot/snapshots.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "storage/catalog/file_generation.h"
#include "storage/catalog/timeline.h"
#include "storage/snapshot/version_purged.h"
#include "storage/write/staged_files.h"

namespace drumlin {
namespace {

PartitionList ListPartitions(SqliteConnection& sql, const Store& store, TableVersion at,
                             const LoadedTable* base) {
  PartitionList list;
  if (base == nullptr) {
    AddStays(sql, store, ReadStays(sql, at), {}, list);
    return list;
  }
  const PartitionRecords& known = base->partitions();
  const int64_t since = base->summary().version;
  // A purge deletes the rows that say what was removed.
  if (since > at.version || IsPurged(sql, {at.table_id, since})) {
    AddStays(sql, store, ReadStays(sql, at), known, list);
    return list;
  }
  const std::vector<int64_t> removed = ReadFilesRemoved(sql, at, since);
  for (size_t i = 0; i < known.size(); ++i) {
    if (!std::ranges::binary_search(removed, known[i]->file_id)) list.Add(known[i], i);
  }
  AddStays(sql, store, ReadStays(sql, at, since), {}, list);
  return list;
}

void RequireUnpurged(SqliteConnection& sql, const TableSummary& table, int64_t version) {
  if (!IsPurged(sql, {table.id, version})) return;
  throw VersionPurged(fmt::format(
      "maintenance deleted version {} of table \"{}\" just as it was to be read; try again",
      version, DisplayName(table.name)));
}

// The same rows, in the files that a rekey has written for them since `table` was loaded.
std::shared_ptr<const LoadedTable> InGeneration(SqliteConnection& sql, const LoadedTable& table,
                                                int64_t generation) {
  const TableSummary& summary = table.summary();
  ChunkSource source = table.source();
  source.file_generation = generation;
  PartitionList list = ListPartitions(sql, *source.store, {summary.id, summary.version}, nullptr);
  return std::make_shared<const LoadedTable>(std::move(source), summary, table.definition().columns,
                                             std::move(list), nullptr);
}

std::pair<int64_t, int64_t> AgeOf(const LoadedTable& table) {
  return {table.source().file_generation, table.summary().version};
}

}  // namespace

void AddStays(SqliteConnection& sql, const Store& store, std::span<const FileStay> stays,
              const PartitionRecords& known, PartitionList& list) {
  size_t position = 0;
  for (const FileStay& stay : stays) {
    while (position < known.size() && known[position]->file_id < stay.file_id) ++position;
    if (position < known.size() && known[position]->file_id == stay.file_id) {
      list.Add(known[position], position);
    } else if (auto record = ReadPartition(sql, store, stay)) {
      list.Add(std::move(record));
    }
  }
}

void RequireUnpurged(CatalogFile& catalog, const TableSummary& table, int64_t version) {
  RequireUnpurged(catalog.BeginRead()->sql(), table, version);
}

std::shared_ptr<const StoredTable> Snapshots::Current(SqliteConnection& sql, int64_t table_id,
                                                      const std::shared_ptr<DataCache>& cache) {
  const int64_t version = LastChange(sql, {table_id, kLatestVersion});
  const int64_t generation = ReadFileGeneration(sql).current;
  std::shared_ptr<const LoadedTable> table = Newest(table_id, generation);
  if (table == nullptr) ForgetDropped(sql);
  if (table == nullptr || table->summary().version != version) {
    table = Load(sql, {table_id, version}, generation, table.get());
    const std::lock_guard lock(mutex_);
    // Another thread's view may be later than this one.
    std::shared_ptr<const LoadedTable>& newest = newest_[table_id];
    if (newest == nullptr || AgeOf(*newest) < AgeOf(*table)) newest = table;
  }
  return Leased(LoadedTable::Through(std::move(table), cache));
}

std::shared_ptr<const StoredTable> Snapshots::At(SqliteConnection& sql, TableVersion at,
                                                 const std::shared_ptr<DataCache>& cache) {
  at.version = LastChange(sql, at);
  if (IsLive(sql, at.table_id) && at.version == LastChange(sql, {at.table_id, kLatestVersion})) {
    return Current(sql, at.table_id, cache);
  }
  const int64_t generation = ReadFileGeneration(sql).current;
  const std::shared_ptr<const LoadedTable> base = Newest(at.table_id, generation);
  return Leased(LoadedTable::Through(Load(sql, at, generation, base.get()), cache));
}

void Snapshots::ForgetDropped(SqliteConnection& sql) {
  const std::lock_guard lock(mutex_);
  std::erase_if(newest_, [&](const auto& entry) { return !IsLive(sql, entry.first); });
}

std::shared_ptr<const LoadedTable> Snapshots::Newest(int64_t table_id, int64_t generation) {
  const std::lock_guard lock(mutex_);
  const auto found = newest_.find(table_id);
  const bool is_usable =
      found != newest_.end() && found->second->source().file_generation == generation;
  return is_usable ? found->second : nullptr;
}

std::shared_ptr<const LoadedTable> Snapshots::Load(SqliteConnection& sql, TableVersion at,
                                                   int64_t generation,
                                                   const LoadedTable* base) const {
  ChunkSource source = source_;
  source.file_generation = generation;
  TableSummary summary = ReadSummary(sql, at.table_id, at.version);
  std::vector<TableColumn> columns = ReadColumns(sql, at.table_id);
  return std::make_shared<const LoadedTable>(std::move(source), std::move(summary),
                                             std::move(columns),
                                             ListPartitions(sql, *source_.store, at, base), base);
}

std::shared_ptr<const StoredTable> Snapshots::Leased(
    std::shared_ptr<const LoadedTable> table) const {
  const TableSummary& summary = table->summary();
  const int64_t generation = table->source().file_generation;
  std::shared_ptr<const void> lease =
      source_.leases != nullptr ? source_.leases->Hold(summary.id, summary.version, generation)
                                : nullptr;
  if (lease == nullptr) return table;
  const std::optional<CatalogFile::Transaction> transaction = catalog_.BeginRead();
  SqliteConnection& sql = transaction->sql();
  const FileGeneration now = ReadFileGeneration(sql);
  if (now.last_discard > generation) {
    Fail(ErrorKind::kConflict,
         "a refresh discarded commits just as table \"{}\" was to be read; try again",
         DisplayName(summary.name));
  }
  RequireUnpurged(sql, summary, summary.version);
  // The lease came too late for the files that were retired meanwhile.
  if (now.current != generation) table = InGeneration(sql, *table, now.current);
  return Holding(std::move(table), std::move(lease));
}

std::shared_ptr<const StoredTable> ApplyUncommitted(std::shared_ptr<const StoredTable> committed,
                                                    std::span<const TableChange> changes) {
  const auto& base = dynamic_cast<const LoadedTable&>(*committed);
  TableSummary summary = base.summary();
  std::unordered_set<int64_t> removed;
  std::vector<std::shared_ptr<StagedFiles>> added;
  for (const TableChange& change : changes) {
    const auto* append = std::get_if<AppendChange>(&change);
    const auto* rewrite = std::get_if<RewriteChange>(&change);
    if (append != nullptr && append->table_id == summary.id) added.push_back(append->rows.files);
    if (rewrite != nullptr && rewrite->table_id == summary.id) {
      removed.insert(rewrite->removed.begin(), rewrite->removed.end());
      added.push_back(rewrite->rows.files);
    }
  }
  std::erase(added, nullptr);
  if (removed.empty() && added.empty()) return committed;

  PartitionList list;
  summary.rows = summary.stored_bytes = 0;
  const auto offer = [&](const std::shared_ptr<const PartitionRecord>& record, size_t position) {
    if (removed.erase(record->file_id) > 0) return;
    summary.rows += record->frame.rows();
    summary.stored_bytes += record->frame.file_bytes();
    list.Add(record, position);
  };
  for (size_t i = 0; i < base.partitions().size(); ++i) offer(base.partitions()[i], i);
  for (const auto& files : added) {
    for (const auto& [index, record] : files->partitions())
      offer(record, PartitionList::kNotInBase);
  }
  if (!removed.empty()) FailRewrittenMeanwhile(summary.name);
  summary.partitions = list.records.size();
  auto table = std::make_shared<const LoadedTable>(
      base.source(), std::move(summary), base.definition().columns, std::move(list), &base);
  return Holding(std::move(table), std::pair(std::move(committed), std::move(added)));
}

}  // namespace drumlin
