// The catalog's rows about tables and their files, as values. Each function reads within the
// caller's transaction.
#pragma once

#include <optional>
#include <vector>

#include "storage/catalog/sqlite.h"
#include "storage/partition/partition_record.h"
#include "storage/storage.h"

namespace drumlin {

struct TableVersion {
  int64_t table_id = 0;
  int64_t version = 0;
};

// Later than any version.
inline constexpr int64_t kLatestVersion = INT64_MAX;

// By name. Of the temporary ones, only those of `session`.
std::vector<int64_t> ListLiveTables(SqliteConnection& sql, std::string_view session = "");

// False if there is no such table.
bool IsLive(SqliteConnection& sql, int64_t table_id);

// These take a dropped table too.
// The last version that changed the table up to that one, or 0.
int64_t LastChange(SqliteConnection& sql, TableVersion until);
TableSummary ReadSummary(SqliteConnection& sql, int64_t table_id, int64_t version = kLatestVersion);
std::vector<TableColumn> ReadColumns(SqliteConnection& sql, int64_t table_id);
std::vector<LoadedFile> ReadLoadedFiles(SqliteConnection& sql, int64_t table_id);

// A file's stay in a table.
struct FileStay {
  int64_t file_id = 0;
  int64_t added_version = 0;
};
// Those at `at` that began after version `since`, in row order, which is that of their ids.
std::vector<FileStay> ReadStays(SqliteConnection& sql, TableVersion at, int64_t since = 0);
struct WrittenFile {
  FileStay stay;
  int64_t removed_version = kLatestVersion;
};
// Those that changes of rows added after version `since` and up to `at`, in the same order.
std::vector<WrittenFile> ReadFilesWritten(SqliteConnection& sql, TableVersion at, int64_t since);
// The ids of the files that the table had at version `since` and no more has at `at`, sorted.
std::vector<int64_t> ReadFilesRemoved(SqliteConnection& sql, TableVersion at, int64_t since);
// Null if the catalog has lost the file's row.
std::shared_ptr<const PartitionRecord> ReadPartition(SqliteConnection& sql, const Store& store,
                                                     FileStay stay);

// For a rewrite of a partition that the table no longer has.
[[noreturn]] void FailRewrittenMeanwhile(const QualifiedName& table);

// A row of `files`, for messages.
std::string DescribeRecord(const std::string& catalog_path, const Store& store, const FileId& id);

// From the `name` of a row of `files`.
FileId ReadFileId(const SqliteConnection& sql, std::span<const uint8_t> name);
// From its `frame`, `table_key_id` and `wrapped_key`, which `rows` has from `first_column` on.
PartitionFrame ReadFrame(SqliteConnection& sql, const Store& store, const FileId& id,
                         const SqliteRows& rows, int first_column);

}  // namespace drumlin
