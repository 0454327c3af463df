#include "storage/check.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>

#include "core/error.h"
#include "kernels/chunk_encoder.h"
#include "storage/cache/damaged_chunks.h"
#include "storage/cache/data_cache.h"
#include "storage/cache/fetcher.h"
#include "storage/catalog/catalog_mark.h"
#include "storage/catalog/consistency.h"
#include "storage/catalog/file_generation.h"
#include "storage/catalog/records.h"
#include "storage/catalog/remote_store.h"
#include "storage/catalog/sealed_values.h"
#include "storage/check_rows.h"
#include "storage/partition/partition_file.h"
#include "storage/replication/incoming_files.h"
#include "storage/write/lease.h"

namespace drumlin {
namespace {

struct CheckedFile;

struct CheckedTable {
  std::string name;
  std::vector<TableColumn> columns;
  std::vector<const CheckedFile*> files;  // Those that it has now, or had when it was dropped.
};

struct CheckedFile {
  const CheckedTable* owner;
  std::shared_ptr<const PartitionRecord> record;
  bool is_readable = false;
};

// The first statistic in which the two differ, or "". A distinct count is only an estimate, which
// another release may make differently.
std::string_view Difference(const ColumnStatistics& stored, const ColumnStatistics& found) {
  if (stored.min != found.min || stored.min_is_cut != found.min_is_cut) return "minimum";
  if (stored.max != found.max || stored.max_is_cut != found.max_is_cut) return "maximum";
  if (stored.null_count != found.null_count) return "count of NULLs";
  if (stored.sum != found.sum) return "sum";
  if (stored.ascending != found.ascending) return "order";
  return "";
}

// Against what the rest of its row, and its table, say of the file.
void CheckRecord(const PartitionFrame& frame, uint64_t rows, uint64_t stored_bytes,
                 std::span<const TableColumn> columns) {
  if (rows != frame.rows() || stored_bytes != frame.file_bytes()) {
    Fail(ErrorKind::kCorruption, "its rows or size differ from those in its footer");
  }
  for (size_t i = 0; i < frame.entry_count(); ++i) frame.Entry(i);
  frame.Range();
  for (size_t i = 0; i < columns.size(); ++i) frame.EntryOf(columns[i], i);
}

class Checker {
 public:
  Checker(CatalogFile& catalog, const Store& store) : catalog_(catalog), store_(store) {}

  CheckFindings Run(const std::function<void(uint64_t, uint64_t)>& on_progress);

 private:
  void Report(CheckFinding problem);
  void MarkDamaged(int64_t file_id);
  // Runs `work`, and returns false after reporting what it found damaged or could not read.
  template <typename Work>
  bool Attempt(const std::string& file, const std::string& table, Work work);

  void ReadCatalog();
  void NoteUnfinishedKeyChanges(SqliteConnection& sql);
  void CheckKey(const StoredKey& key, const CheckedTable& table) const;
  void ReadTables(SqliteConnection& sql);
  void ReadFiles(SqliteConnection& sql);
  void ReadFile(SqliteConnection& sql, int64_t file_id);
  void ReadFilesOfTables(SqliteConnection& sql);
  void CheckFile(CheckedFile& file);
  void CheckRowIds(const CheckedTable& table);
  // Maintenance may delete a file between the reading of its row and of its bytes.
  void ExcusePurgedFiles();
  Prefetched FetchChunks(const PartitionFrame& frame, const std::string& path);
  void CheckChunk(const PartitionFrame& frame, const FooterEntry& entry, const std::string& column);
  void NoteUnreferenced(const std::vector<std::string>& stored,
                        const std::unordered_set<std::string>& being_written);
  void NoteDamagedMark();
  void NoteDamagedCacheFiles();

  CatalogFile& catalog_;
  const Store& store_;
  const std::string catalog_path_ = catalog_.folder().catalog();
  // It merges the reads of a remote store, and keeps nothing.
  const DataCache no_cache_{{.memory_bytes = 0}};
  std::map<int64_t, CheckedTable> tables_;
  std::vector<CheckedFile> files_;  // By id.
  std::unordered_set<std::string> referenced_;
  std::unordered_set<std::string> incoming_;
  std::unordered_set<std::string> retired_;

  std::mutex mutex_;
  CheckFindings findings_;
  std::unordered_set<std::string> reported_;
  std::set<int64_t> damaged_ids_;
};

void Checker::Report(CheckFinding problem) {
  const std::lock_guard lock(mutex_);
  // A file is looked at for its owner, and for each table that holds it.
  if (reported_.insert(problem.message).second) findings_.problems.push_back(std::move(problem));
}

void Checker::MarkDamaged(int64_t file_id) {
  const std::lock_guard lock(mutex_);
  damaged_ids_.insert(file_id);
}

template <typename Work>
bool Checker::Attempt(const std::string& file, const std::string& table, Work work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    const ErrorKind kind = error.kind();
    // A store that cannot be reached says nothing about its files.
    if (kind == ErrorKind::kIo && store_.IsRemote()) throw;
    if (kind != ErrorKind::kCorruption && kind != ErrorKind::kIo &&
        kind != ErrorKind::kUnsupported) {
      throw;
    }
    // Whoever reads the catalog or the store meets the damage of these files too.
    const std::string_view message = error.what();
    const DbFolder& folder = catalog_.folder();
    const std::array others = {catalog_path_ + "-wal", folder.catalog_mark(),
                               folder.store_record()};
    const auto other = std::ranges::find_if(
        others, [&](const std::string& path) { return message.starts_with(path); });
    Report({other != others.end() ? *other : file, table, error.what()});
    return false;
  }
}

CheckFindings Checker::Run(const std::function<void(uint64_t, uint64_t)>& on_progress) {
  // In this order, a file that a write commits meanwhile is seen in its lease or in the catalog.
  std::vector<std::string> stored;
  std::unordered_set<std::string> being_written;
  std::string store_path;
  if (!Attempt(catalog_.folder().store_record(), "", [&] { store_path = store_.Describe(""); })) {
    return std::move(findings_);
  }
  Attempt(store_path, "", [&] {
    stored = store_.List();
    being_written = FilesBeingWritten(catalog_.folder().leases());
  });
  Attempt(catalog_path_, "", [&] { ReadCatalog(); });
  // What a damaged catalog does not list may still be needed.
  if (findings_.problems.empty()) {
    NoteUnreferenced(stored, being_written);
    NoteDamagedMark();
    NoteDamagedCacheFiles();
  }

  std::mutex progress_mutex;
  uint64_t done_bytes = 0;
  tbb::parallel_for(size_t{0}, files_.size(), [&](size_t i) {
    CheckFile(files_[i]);
    const std::lock_guard lock(progress_mutex);
    done_bytes += files_[i].record->frame.file_bytes();
    if (on_progress) on_progress(done_bytes, findings_.stored_bytes);
  });
  for (const auto& [id, table] : tables_) CheckRowIds(table);
  if (!findings_.problems.empty() && !files_.empty()) {
    Attempt(catalog_path_, "", [&] { ExcusePurgedFiles(); });
  }
  findings_.damaged_file_ids.assign(damaged_ids_.begin(), damaged_ids_.end());
  std::ranges::stable_sort(findings_.problems, {}, &CheckFinding::file);
  return std::move(findings_);
}

void Checker::ReadCatalog() {
  const std::optional<CatalogFile::Transaction> transaction = catalog_.BeginRead();
  if (!transaction) {
    Fail(ErrorKind::kUsage, "there is no Drumlin database at {}", catalog_.folder().path());
  }
  SqliteConnection& sql = transaction->sql();
  Attempt(catalog_path_, "", [&] {
    CheckCatalogConsistency(sql, [&](const std::string& table, const std::string& fault) {
      Report({catalog_path_, table, fmt::format("{} is damaged: {}", catalog_path_, fault)});
    });
  });
  Attempt(catalog_path_, "", [&] { CheckSealedValues(sql); });
  if (!store_.IsRemote()) RequireStoreRecord(sql, catalog_.folder());
  Attempt(catalog_path_, "", [&] {
    NoteUnfinishedKeyChanges(sql);
    for (const RetiredFile& file : ReadRetiredFiles(sql))
      retired_.insert(file.name.PartitionName());
    for (IncomingFile& file : ReadIncomingFiles(sql, 0)) incoming_.insert(std::move(file.name));
    findings_.tables = ListLiveTables(sql).size();
  });
  ReadTables(sql);
  ReadFiles(sql);
  ReadFilesOfTables(sql);
}

void Checker::ReadTables(SqliteConnection& sql) {
  for (SqliteRows rows = sql.Query("SELECT table_id, name FROM tables"); rows.Next();) {
    CheckedTable& table = tables_[rows.Integer(0)];
    table.name = rows.Text(1);
    Attempt(catalog_path_, table.name, [&] {
      const TableSummary summary = ReadSummary(sql, rows.Integer(0));
      table.name = DisplayName(summary.name);
      table.columns = ReadColumns(sql, summary.id);
      if (summary.clustering.key != nullptr) CheckKey(*summary.clustering.key, table);
    });
  }
}

void Checker::NoteUnfinishedKeyChanges(SqliteConnection& sql) {
  SqliteRows row = sql.Query("SELECT is_rekeying, has_old_copies FROM encryption");
  if (!row.Next() || (row.Integer(0) == 0 && row.Integer(1) == 0)) return;
  const char* advice =
      row.Integer(0) != 0
          ? "a rekey was interrupted; `drumlin keys rekey` finishes it"
          : "an old key may still open copies of it; `drumlin maintain` removes them";
  findings_.notes.push_back({catalog_path_, "", fmt::format("{}: {}", catalog_path_, advice)});
}

void Checker::CheckKey(const StoredKey& key, const CheckedTable& table) const {
  for (const uint32_t id : key.column_ids) {
    if (std::ranges::binary_search(table.columns, id, {}, &TableColumn::id)) continue;
    Fail(ErrorKind::kCorruption,
         "{} is damaged: the clustering key of table \"{}\" reads column id {}, which it lacks",
         catalog_path_, table.name, id);
  }
}

// One by one, so that a damaged page of the catalog hides only the files that it records.
void Checker::ReadFiles(SqliteConnection& sql) {
  std::vector<int64_t> ids;
  if (!Attempt(catalog_path_, "",
               [&] { ids = sql.Integers("SELECT file_id FROM files ORDER BY 1"); })) {
    ids = sql.Integers("SELECT DISTINCT file_id FROM table_files ORDER BY 1");
  }
  for (const int64_t id : ids) {
    if (!Attempt(catalog_path_, "", [&] { ReadFile(sql, id); })) MarkDamaged(id);
  }
}

void Checker::ReadFile(SqliteConnection& sql, int64_t file_id) {
  SqliteRows row = sql.Query(
      R"(SELECT name, owner_table_id, row_count, stored_bytes, version, first_row_id,
                frame, table_key_id, wrapped_key
         FROM files WHERE file_id = ?)",
      file_id);
  if (!row.Next()) return MarkDamaged(file_id);
  const CheckedTable& owner = tables_[row.Integer(1)];
  const bool is_sound = Attempt(catalog_path_, owner.name, [&] {
    const FileId id = ReadFileId(sql, row.Blob(0));
    referenced_.insert(id.PartitionName());
    files_.push_back({&owner, std::make_shared<const PartitionRecord>(
                                  file_id, row.Integer(4), row.Integer(4), row.Integer(5),
                                  ReadFrame(sql, store_, id, row, 6))});
    const PartitionFrame& frame = files_.back().record->frame;
    ++findings_.files;
    findings_.rows += frame.rows();
    findings_.stored_bytes += frame.file_bytes();
    Blaming([&] { return DescribeRecord(sql.path(), store_, id); },
            [&] { CheckRecord(frame, row.Count(2), row.Count(3), owner.columns); });
  });
  if (!is_sound) MarkDamaged(file_id);
}

void Checker::ReadFilesOfTables(SqliteConnection& sql) {
  const auto id_of = [](const CheckedFile& file) { return file.record->file_id; };
  for (auto& entry : tables_) {
    CheckedTable& table = entry.second;
    for (const FileStay& stay : ReadStays(sql, {entry.first, kLatestVersion})) {
      const auto file = std::ranges::lower_bound(files_, stay.file_id, {}, id_of);
      if (file == files_.end() || id_of(*file) != stay.file_id) continue;
      table.files.push_back(&*file);
      const PartitionFrame& frame = file->record->frame;
      Attempt(catalog_path_, table.name, [&] {
        Blaming([&] { return DescribeRecord(catalog_path_, store_, frame.id()); },
                [&] { CheckFitsColumns(frame, table.columns); });
      });
    }
  }
}

void Checker::CheckRowIds(const CheckedTable& table) {
  RowIdSet ids;
  std::optional<int64_t> id;
  for (const CheckedFile* file : table.files) {
    if (id || !file->is_readable) continue;
    Attempt(store_.Describe(file->record->frame.id().PartitionName()), file->owner->name,
            [&] { id = AddRowIds(store_, *file->record, ids); });
  }
  if (id) {
    Report({catalog_path_, table.name,
            fmt::format("{} is damaged: two rows of table \"{}\" have the id {}", catalog_path_,
                        table.name, *id)});
  }
}

void Checker::ExcusePurgedFiles() {
  const std::vector<int64_t> ids =
      catalog_.BeginRead()->sql().Integers("SELECT file_id FROM files ORDER BY file_id");
  std::unordered_set<std::string> purged;
  for (const CheckedFile& file : files_) {
    if (std::ranges::binary_search(ids, file.record->file_id)) continue;
    purged.insert(store_.Describe(file.record->frame.id().PartitionName()));
  }
  std::erase_if(findings_.problems,
                [&](const CheckFinding& problem) { return purged.contains(problem.file); });
}

void Checker::CheckFile(CheckedFile& file) {
  const PartitionFrame& frame = file.record->frame;
  const std::string path = store_.Describe(frame.id().PartitionName());
  const std::string& table = file.owner->name;
  const std::vector<TableColumn>& columns = file.owner->columns;
  bool has_whole_chunks = true;
  Attempt(path, table, [&] {
    const Prefetched fetched = FetchChunks(frame, path);
    VerifyPartitionFile(store_, frame);
    uint64_t covered = frame.head().size();
    for (size_t i = 0; i < frame.entry_count(); ++i) {
      const FooterEntry entry =
          Blaming([&] { return std::string(path); }, [&] { return frame.Entry(i); });
      if (entry.offset == covered) covered += entry.stored_bytes;
      const auto column = std::ranges::lower_bound(columns, entry.column_id, {}, &TableColumn::id);
      const bool is_listed = column != columns.end() && column->id == entry.column_id;
      has_whole_chunks &= Attempt(path, table, [&] {
        CheckChunk(frame, entry, is_listed ? column->name : fmt::format("#{}", entry.column_id));
      });
    }
    if (covered + frame.tail().size() != frame.file_bytes()) {
      Fail(ErrorKind::kCorruption, "{} is damaged: its chunks do not lie end to end", path);
    }
    CheckLineage(store_, *file.record);
    file.is_readable = true;
  });
  if (!file.is_readable || !has_whole_chunks) MarkDamaged(file.record->file_id);
}

Prefetched Checker::FetchChunks(const PartitionFrame& frame, const std::string& path) {
  if (!store_.IsRemote()) return nullptr;
  std::vector<ChunkLocation> chunks;
  chunks.reserve(frame.entry_count());
  for (size_t i = 0; i < frame.entry_count(); ++i) {
    chunks.emplace_back(frame.id(),
                        Blaming([&] { return std::string(path); }, [&] { return frame.Entry(i); }));
  }
  return no_cache_.fetcher().Start(store_, std::move(chunks), Need::kNow, nullptr);
}

void Checker::CheckChunk(const PartitionFrame& frame, const FooterEntry& entry,
                         const std::string& column) {
  const std::shared_ptr<const Chunk> chunk =
      !store_.IsRemote()
          ? ReadPartitionChunk(store_, frame, entry, column)
          : OpenPartitionChunk(store_, frame, entry, column,
                               no_cache_.fetcher().Read(store_, {frame.id(), entry}).bytes);
  Blaming([&] { return DescribeChunk(store_, frame, column); },
          [&] {
            const std::string_view wrong =
                Difference(entry.Statistics(), ComputeStatistics(chunk->DecodeAll()));
            if (wrong.empty()) return;
            Fail(ErrorKind::kCorruption, "its recorded {} is not that of its values", wrong);
          });
}

void Checker::NoteUnreferenced(const std::vector<std::string>& stored,
                               const std::unordered_set<std::string>& being_written) {
  for (const std::string& name : stored) {
    if (referenced_.contains(name)) continue;
    const std::string path = store_.Describe(name);
    const char* cause =
        IsAnnounced(being_written, name) ? "a running write has yet to commit it"
        : incoming_.contains(name)       ? "a refresh that has not finished copied it"
        : retired_.contains(name) ? "it was replaced, and maintenance deletes it after its readers"
        : FileId::IsPartitionName(name)
            ? (store_.IsRemote() ? "an interrupted write left it behind, or a restore stranded it"
                                 : "a write that was interrupted left it behind")
            : "Drumlin did not write it";
    findings_.notes.push_back({path, "", fmt::format("{} is in no table: {}", path, cause)});
  }
}

void Checker::NoteDamagedMark() {
  const std::string path = catalog_.folder().catalog_mark();
  // It is empty while the first commit writes it, or where the disk was full.
  const std::optional<struct stat> status = StatusOf(path);
  if (!status || status->st_size == 0) return;
  Attempt(path, "", [&] {
    if (ReadCatalogMark(catalog_.folder())) return;
    findings_.notes.push_back(
        {path, "", path + " is torn or damaged; the next commit writes it again"});
  });
}

void Checker::NoteDamagedCacheFiles() {
  std::vector<const PartitionFrame*> frames;
  frames.reserve(files_.size());
  for (const CheckedFile& file : files_) frames.push_back(&file.record->frame);
  for (const std::string& path : FindDamagedCachedChunks(catalog_.folder(), frames)) {
    findings_.notes.push_back(
        {path, "", path + " is a damaged copy, which the next read replaces from the store"});
  }
}

}  // namespace

CheckFindings CheckDb(CatalogFile& catalog, const Store& store,
                      const std::function<void(uint64_t, uint64_t)>& on_progress) {
  return Checker(catalog, store).Run(on_progress);
}

}  // namespace drumlin
