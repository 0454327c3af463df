#include "storage/replication/source_copy.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "storage/catalog/catalog_errors.h"
#include "storage/catalog/consistency.h"
#include "storage/catalog/file_generation.h"
#include "storage/catalog/keyring.h"
#include "storage/catalog/objects.h"
#include "storage/catalog/timeline.h"
#include "storage/maintenance/maintenance.h"
#include "storage/maintenance/reader_lease_file.h"

namespace drumlin {
namespace {

constexpr char kMarkSent[] = R"sql(
CREATE UNIQUE INDEX object_ids ON objects (kind, id);
CREATE INDEX object_names ON objects (parent_id, folded_name);
UPDATE objects SET is_sent = 1
WHERE kind = 4 AND is_real AND (folded_name IN scope OR NOT EXISTS (SELECT 1 FROM scope));
UPDATE objects SET is_sent = 1
WHERE kind = 3 AND is_real AND parent_id IN (SELECT id FROM objects WHERE kind = 4 AND is_sent);
UPDATE objects SET is_sent = 1
WHERE kind < 3 AND is_real AND NOT is_temporary
  AND parent_id IN (SELECT id FROM objects WHERE kind = 3 AND is_sent);
UPDATE objects SET is_sent = 0
WHERE kind = 2 AND (SELECT table_id FROM streams WHERE stream_id = id)
                     NOT IN (SELECT id FROM objects WHERE kind = 0 AND is_sent);

CREATE TABLE wanted_versions (table_id INTEGER, version INTEGER, PRIMARY KEY (table_id, version))
  WITHOUT ROWID;
INSERT INTO wanted_versions
SELECT id, (SELECT max(version) FROM table_versions WHERE table_id = id) FROM objects
WHERE kind = 0 AND is_sent AND dropped_version IS NULL;
)sql";

constexpr char kMarkFiles[] = R"sql(
UPDATE table_versions SET is_absent = 1 WHERE (table_id, version) NOT IN wanted_versions;

CREATE TABLE wanted_stays AS
SELECT * FROM table_files f
WHERE (SELECT min(version) FROM wanted_versions w
       WHERE w.table_id = f.table_id AND version >= added_version)
      < coalesce(removed_version, 0x7FFFFFFFFFFFFFFF);

CREATE TABLE wanted_files (file_id INTEGER PRIMARY KEY, database_id INTEGER);
INSERT INTO wanted_files
SELECT file_id, min(database_id)
FROM wanted_stays JOIN tables USING (table_id) JOIN schemas USING (schema_id) GROUP BY file_id;

WITH RECURSIVE needed(table_id) AS (
  SELECT owner_table_id FROM wanted_files JOIN files USING (file_id)
  UNION SELECT id FROM objects WHERE kind = 0 AND is_sent
  UNION SELECT cloned_from_table_id FROM needed JOIN tables USING (table_id))
UPDATE objects SET is_referenced = 1 WHERE kind = 0 AND NOT is_sent AND id IN needed;
UPDATE objects SET is_referenced = 1
WHERE kind = 3 AND NOT is_sent
  AND id IN (SELECT parent_id FROM objects WHERE kind = 0 AND is_referenced);
UPDATE objects SET is_referenced = 1
WHERE kind = 4 AND NOT is_sent
  AND id IN (SELECT parent_id FROM objects WHERE kind = 3 AND is_referenced);

-- So that their names are free on the target.
UPDATE tables SET dropped_version = created_version
WHERE table_id IN (SELECT id FROM objects WHERE kind = 0 AND is_referenced);
UPDATE databases SET dropped_version = created_version
WHERE database_id IN (SELECT id FROM objects WHERE kind = 4 AND is_referenced);
)sql";

void CopyCatalog(CatalogFile& catalog, const std::string& path) {
  RemoveFile(path);
  std::optional<CatalogFile::Transaction> transaction = catalog.BeginRead();
  if (!transaction) Fail(ErrorKind::kIo, "there is no database at {}", catalog.folder().path());
  // Only its connection is wanted, as VACUUM makes a transaction of its own.
  transaction->Commit();
  try {
    transaction->sql().Run("VACUUM INTO ?", path);
  } catch (const NoRoom&) {
    // SQLite does not say which file it could not write, and this disk may be another.
    errno = ENOSPC;
    FailWithErrno("write", path);
  }
}

}  // namespace

SourceCopy::Scratch::~Scratch() { unlink(path.c_str()); }

SourceCopy::SourceCopy(Storage& source, std::string scratch, const GroupChoice& choose_group,
                       const std::function<void()>& interrupt)
    : scratch_{std::move(scratch)}, folder_(CanonicalFolder(source.catalog().folder())) {
  // Nothing is purged or rekeyed between the copy and its leases.
  const MaintenanceLock lock(source, LockMode::kShared, interrupt);
  snapshot_micros_ = source.clock().NowMicros();
  CopyCatalog(source.catalog(), path());
  sql_ = std::make_unique<SqliteConnection>(path(), SqliteAccess::kReadWrite);
  sql_->set_keys(&source.catalog().keys());
  // Without secure_delete, SQLite may read back a freed page that it never wrote.
  sql_->RunScript(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; BEGIN");
  source.catalog().keys().Unlock(*sql_);

  role_ = ReadRole(*sql_);
  RequireReplicable(role_, folder_);
  // Damage must not spread to the one copy that could mend it.
  RequireConsistentCatalog(*sql_, source.catalog().folder().catalog(), "nothing was refreshed");
  group_ = choose_group(*sql_);
  const CommitRecord last = LastCommit(*sql_);
  version_ = last.version;
  snapshot_micros_ = std::max(snapshot_micros_, last.time_micros);
  MarkObjects();
  MarkVersions();
  sql_->RunScript(kMarkFiles);
  sql_->Run("COMMIT");

  const int64_t generation = ReadFileGeneration(*sql_).current;
  const std::shared_ptr<ReaderLeases> reader = OpenReaderLeases(folder_);
  for (SqliteRows rows = sql_->Query("SELECT table_id, version FROM wanted_versions");
       rows.Next();) {
    leases_.push_back(reader->Hold(rows.Integer(0), rows.Integer(1), generation));
  }
}

void SourceCopy::MarkObjects() {
  sql_->RunScript("CREATE TABLE scope (folded_name TEXT)");
  if (group_) {
    for (const std::string& name : group_->databases) {
      sql_->Run("INSERT INTO scope VALUES (?)", FoldName(name));
    }
  }
  sql_->RunScript(std::string("CREATE TABLE objects AS SELECT *, 0 AS is_sent, 0 AS is_referenced "
                              "FROM (") +
                  kObjectRows + ")");
  sql_->RunScript(kMarkSent);
}

// A stream compares its base with the present. An append-only one reads every version between too.
void SourceCopy::MarkVersions() {
  for (const int64_t id : sql_->Integers(
           "SELECT id FROM objects WHERE kind = 2 AND is_sent AND dropped_version IS NULL")) {
    const StreamSummary stream = ReadStream(*sql_, id, snapshot_micros_);
    if (stream.staleness != Staleness::kFresh) continue;
    const int64_t base = LastChange(*sql_, {stream.table_id, stream.offset_version});
    sql_->Run(R"(INSERT OR IGNORE INTO wanted_versions SELECT table_id, version FROM table_versions
                 WHERE table_id = ? AND version BETWEEN ? AND ? AND NOT is_absent)",
              stream.table_id, base, stream.append_only ? version_ : base);
  }
}

uint64_t SourceCopy::CountTables() const {
  return *sql_->Integer(
      "SELECT count(*) FROM objects WHERE kind = 0 AND is_sent AND dropped_version IS NULL");
}

std::vector<QualifiedName> SourceCopy::StreamsLeftBehind() const {
  std::vector<QualifiedName> names;
  for (const int64_t id : sql_->Integers(
           R"(SELECT id FROM objects WHERE kind = 2 AND NOT is_sent AND dropped_version IS NULL
                AND parent_id IN (SELECT id FROM objects WHERE kind = 3 AND is_sent))")) {
    names.push_back(ReadStream(*sql_, id, snapshot_micros_).name);
  }
  return names;
}

}  // namespace drumlin
