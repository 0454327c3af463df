#include "storage/catalog/schema.h"

#include "core/error.h"
#include "storage/catalog/key_changes.h"
#include "storage/catalog/page_checksums.h"

namespace drumlin {
namespace {

constexpr int64_t kApplicationId = 0x44524D4C;  // "DRML"

// AUTOINCREMENT keeps an id from being reused once its row has been deleted. Whatever is dropped
// with its schema or database gets the same dropped_version, by which UNDROP finds it again.
constexpr char kVersionsAndNames[] = R"sql(
CREATE TABLE versions (
  version INTEGER PRIMARY KEY,
  time_micros INTEGER NOT NULL,
  statement_id TEXT NOT NULL  -- The first of the commit's.
) STRICT;
CREATE INDEX version_times ON versions (time_micros);

CREATE TABLE statements (
  version INTEGER NOT NULL REFERENCES versions,
  position INTEGER NOT NULL,
  statement_id TEXT NOT NULL,
  PRIMARY KEY (version, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX statement_ids ON statements (statement_id);

CREATE TABLE databases (
  database_id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  created_version INTEGER NOT NULL,
  dropped_version INTEGER
) STRICT;
CREATE UNIQUE INDEX live_databases ON databases (folded_name) WHERE dropped_version IS NULL;

CREATE TABLE schemas (
  schema_id INTEGER PRIMARY KEY AUTOINCREMENT,
  database_id INTEGER NOT NULL REFERENCES databases,
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  created_version INTEGER NOT NULL,
  dropped_version INTEGER
) STRICT;
CREATE UNIQUE INDEX live_schemas ON schemas (database_id, folded_name)
  WHERE dropped_version IS NULL;

-- What each table, view, stream and schema was called, and where, from one version until another.
CREATE TABLE name_history (
  kind INTEGER NOT NULL,  -- ObjectKind.
  object_id INTEGER NOT NULL,
  from_version INTEGER NOT NULL,
  until_version INTEGER,
  parent_id INTEGER NOT NULL,  -- Its schema, or a schema's database.
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  PRIMARY KEY (kind, object_id, from_version)
) STRICT, WITHOUT ROWID;
CREATE INDEX past_names ON name_history (kind, parent_id, folded_name);
)sql";

// A table's row, and those of its columns, stay for ever: files that clones hold name their owner.
constexpr char kTables[] = R"sql(
CREATE TABLE tables (
  table_id INTEGER PRIMARY KEY AUTOINCREMENT,
  schema_id INTEGER NOT NULL REFERENCES schemas,
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  created_version INTEGER NOT NULL REFERENCES versions,
  dropped_version INTEGER REFERENCES versions,
  partition_rows INTEGER,
  compression INTEGER NOT NULL,
  next_row_id INTEGER NOT NULL,
  kind INTEGER NOT NULL DEFAULT 0,  -- TableKind.
  session_id TEXT NOT NULL DEFAULT '',  -- The SessionLock of a temporary table.
  cloned_from_table_id INTEGER REFERENCES tables,
  retention_days INTEGER NOT NULL DEFAULT 1,
  max_extension_days INTEGER NOT NULL DEFAULT 14,
  recluster_suspended INTEGER NOT NULL DEFAULT 0,
  -- The expiry horizon, which only rises: Time Travel reaches no earlier time, whatever the
  -- retention and the clock. A change of retention raises it, and so may maintenance.
  expired_micros INTEGER NOT NULL DEFAULT 0,
  -- The purge horizon, which only rises: nothing can read the table as it was before this version.
  -- Stays removed at or before it may be deleted, and so may the table's versions before the one
  -- then in force. Once it reaches dropped_version, all the table's stays may be deleted.
  purged_version INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX live_tables ON tables (schema_id, folded_name, session_id)
  WHERE dropped_version IS NULL;

CREATE TABLE clustering_keys (
  table_id INTEGER PRIMARY KEY REFERENCES tables,
  key_id INTEGER NOT NULL,
  key_text TEXT NOT NULL,
  details BLOB NOT NULL  -- Its columns' ids and its curves' boundaries.
) STRICT;

-- The fail-safe ends where Time Travel ended 7 days ago, which depends on the retention of that day.
CREATE TABLE retention_changes (
  table_id INTEGER NOT NULL REFERENCES tables,
  version INTEGER NOT NULL REFERENCES versions,
  earlier_days INTEGER NOT NULL,
  PRIMARY KEY (table_id, version)
) STRICT, WITHOUT ROWID;

-- One row for each commit that created, changed, altered, renamed or undropped the table.
CREATE TABLE table_versions (
  table_id INTEGER NOT NULL REFERENCES tables,
  version INTEGER NOT NULL REFERENCES versions,
  row_count INTEGER NOT NULL,
  partition_count INTEGER NOT NULL,
  stored_bytes INTEGER NOT NULL,
  rows_version INTEGER NOT NULL,  -- The last, up to this one, that changed its rows.
  moved_rows INTEGER NOT NULL DEFAULT 0,  -- Whether it reclustered or compacted the table.
  -- No refresh brought this version, so only some of its stays are here, and it cannot be read.
  is_absent INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (table_id, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE columns (
  table_id INTEGER NOT NULL REFERENCES tables,
  column_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  type_id INTEGER NOT NULL,
  precision INTEGER NOT NULL,
  scale INTEGER NOT NULL,
  not_null INTEGER NOT NULL,
  added_later INTEGER NOT NULL DEFAULT 0,
  changed_version INTEGER NOT NULL REFERENCES versions,  -- When it was last added or altered.
  dropped_version INTEGER REFERENCES versions,
  PRIMARY KEY (table_id, column_id)
) STRICT, WITHOUT ROWID;

-- A file's row is deleted in the same transaction as its last stay.
CREATE TABLE files (
  file_id INTEGER PRIMARY KEY AUTOINCREMENT,
  name BLOB NOT NULL,
  owner_table_id INTEGER NOT NULL REFERENCES tables,
  version INTEGER NOT NULL REFERENCES versions,
  first_row_id INTEGER NOT NULL,
  row_count INTEGER NOT NULL,
  stored_bytes INTEGER NOT NULL,
  frame BLOB NOT NULL,
  table_key_id INTEGER REFERENCES table_keys,  -- It and wrapped_key are NULL unless it is sealed.
  wrapped_key BLOB
) STRICT;

-- A stay of a file in a table, at most one for each pair. Dropping a table ends none.
CREATE TABLE table_files (
  table_id INTEGER NOT NULL REFERENCES tables,
  added_version INTEGER NOT NULL REFERENCES versions,
  file_id INTEGER NOT NULL REFERENCES files,
  removed_version INTEGER REFERENCES versions,
  PRIMARY KEY (table_id, added_version, file_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX removed_files ON table_files (table_id, removed_version)
  WHERE removed_version IS NOT NULL;
CREATE UNIQUE INDEX file_stays ON table_files (file_id, table_id);

CREATE TABLE loaded_files (
  table_id INTEGER NOT NULL REFERENCES tables,
  path TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  version INTEGER NOT NULL REFERENCES versions,
  size_bytes INTEGER NOT NULL,
  modified_nanos INTEGER NOT NULL,
  PRIMARY KEY (table_id, path, fingerprint, version)
) STRICT, WITHOUT ROWID;
)sql";

constexpr char kViewsAndStreams[] = R"sql(
CREATE TABLE views (
  view_id INTEGER PRIMARY KEY AUTOINCREMENT,
  schema_id INTEGER NOT NULL REFERENCES schemas,
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  created_version INTEGER NOT NULL REFERENCES versions,
  dropped_version INTEGER REFERENCES versions,
  query_text TEXT NOT NULL,
  context_database TEXT NOT NULL,
  context_schema TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX live_views ON views (schema_id, folded_name) WHERE dropped_version IS NULL;

CREATE TABLE view_columns (
  view_id INTEGER NOT NULL REFERENCES views,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  PRIMARY KEY (view_id, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE streams (
  stream_id INTEGER PRIMARY KEY AUTOINCREMENT,
  schema_id INTEGER NOT NULL REFERENCES schemas,
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  created_version INTEGER NOT NULL REFERENCES versions,
  dropped_version INTEGER REFERENCES versions,
  table_id INTEGER NOT NULL REFERENCES tables,
  append_only INTEGER NOT NULL,
  offset_version INTEGER NOT NULL REFERENCES versions,
  -- Until it is first consumed, it gives the table's rows at the offset.
  shows_initial_rows INTEGER NOT NULL DEFAULT 0,
  -- It goes stale the greater of its table's retention_days and max_extension_days after this.
  renewed_micros INTEGER NOT NULL,
  -- Set once it has been seen to outlast that, so that no later setting or clock revives it.
  expired INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX live_streams ON streams (schema_id, folded_name) WHERE dropped_version IS NULL;
CREATE INDEX table_streams ON streams (table_id);
)sql";

// Outside versions and Time Travel. NULL leaves a resource to the size, or to the process.
constexpr char kWarehouses[] = R"sql(
CREATE TABLE warehouses (
  warehouse_id INTEGER PRIMARY KEY AUTOINCREMENT,  -- 0 is the default one, once it is altered.
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL UNIQUE,
  created_micros INTEGER NOT NULL,
  size INTEGER,  -- Doublings from XSMALL.
  threads INTEGER,
  memory_limit_bytes INTEGER,
  disk_cache_bytes INTEGER,
  auto_suspend_seconds INTEGER NOT NULL,  -- 0 is never.
  auto_resume INTEGER NOT NULL,
  initially_suspended INTEGER NOT NULL,
  comment TEXT NOT NULL
) STRICT;
)sql";

// All are empty unless the DB is encrypted.
constexpr char kKeys[] = R"sql(
CREATE TABLE encryption (  -- One row.
  database_key_id INTEGER NOT NULL REFERENCES database_keys,  -- The current one.
  root_fingerprint TEXT NOT NULL,
  revision INTEGER NOT NULL DEFAULT 0,  -- Rises with each change of database_keys.
  rotations INTEGER NOT NULL DEFAULT 0,
  is_rekeying INTEGER NOT NULL DEFAULT 0,
  has_old_copies INTEGER NOT NULL DEFAULT 0  -- In the log or the store, that an old key opens.
) STRICT;

CREATE TABLE database_keys (
  database_key_id INTEGER PRIMARY KEY,
  wrapped_key BLOB NOT NULL  -- The current one by the root key, and the others by that one.
) STRICT;

CREATE TABLE table_keys (
  table_key_id INTEGER PRIMARY KEY,
  table_id INTEGER NOT NULL,
  database_key_id INTEGER NOT NULL REFERENCES database_keys,
  wrapped_key BLOB NOT NULL
) STRICT;
CREATE INDEX keys_of_tables ON table_keys (table_id, database_key_id);
)sql";

constexpr char kRetiredFiles[] = R"sql(
-- One row. It rises whenever a version that exists already comes to have other files.
CREATE TABLE file_generation (generation INTEGER NOT NULL, last_discard INTEGER NOT NULL) STRICT;
INSERT INTO file_generation VALUES (0, 0);

-- The files that it had before, until no reader of an earlier generation is left.
CREATE TABLE retired_files (
  name BLOB PRIMARY KEY,
  stored_bytes INTEGER NOT NULL,
  generation INTEGER NOT NULL  -- The first that lacks it.
) STRICT, WITHOUT ROWID;
)sql";

// A refresh copies none of these rows.
constexpr char kReplication[] = R"sql(
CREATE TABLE replication (  -- One row: a Role.
  lineage TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  primary_folder TEXT NOT NULL,  -- Empty in a primary.
  is_promotable INTEGER NOT NULL,
  snapshot_micros INTEGER
) STRICT;
INSERT INTO replication VALUES (lower(hex(randomblob(16))), 1, '', 1, NULL);

-- A refresh took the DB from previous_version straight to this one.
CREATE TABLE refresh_points (
  version INTEGER PRIMARY KEY REFERENCES versions,
  previous_version INTEGER NOT NULL
) STRICT;

-- A refresh undid the versions after the fork, whose numbers now stand for other commits.
CREATE TABLE discards (
  fork_version INTEGER NOT NULL,
  last_version INTEGER NOT NULL,
  time_micros INTEGER NOT NULL
) STRICT;

CREATE TABLE incoming_files (
  name TEXT PRIMARY KEY,
  until_micros INTEGER  -- NULL once it is abandoned.
) STRICT, WITHOUT ROWID;

CREATE TABLE replication_groups (
  folded_name TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  is_failover INTEGER NOT NULL,
  created_micros INTEGER NOT NULL,
  peer_folder TEXT NOT NULL UNIQUE,
  is_incoming INTEGER NOT NULL,
  schedule TEXT NOT NULL,
  is_suspended INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE group_databases (
  group_name TEXT NOT NULL REFERENCES replication_groups,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  PRIMARY KEY (group_name, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE refreshes (
  refresh_id INTEGER PRIMARY KEY AUTOINCREMENT,
  group_name TEXT NOT NULL,
  source_folder TEXT NOT NULL,
  target_folder TEXT NOT NULL,
  is_scheduled INTEGER NOT NULL,
  start_micros INTEGER NOT NULL,
  end_micros INTEGER NOT NULL,
  version INTEGER NOT NULL,
  snapshot_micros INTEGER NOT NULL,
  superseded_micros INTEGER,
  error TEXT
) STRICT;

CREATE TABLE refreshed_databases (
  refresh_id INTEGER NOT NULL REFERENCES refreshes,
  database_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  files INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  PRIMARY KEY (refresh_id, database_id)
) STRICT, WITHOUT ROWID;
)sql";

// One row, which no refresh copies: a CatalogMark.
constexpr char kCatalogWrites[] = R"sql(
CREATE TABLE catalog_writes (catalog_id INTEGER NOT NULL, writes INTEGER NOT NULL) STRICT;
INSERT INTO catalog_writes VALUES (random(), 0);
)sql";

// Version 0 is the making of the DB.
constexpr char kDefaultNames[] = R"sql(
INSERT INTO databases VALUES (1, 'MAIN', 'main', 0, NULL);
INSERT INTO schemas VALUES (1, 1, 'PUBLIC', 'public', 0, NULL);
INSERT INTO name_history VALUES (3, 1, 0, NULL, 1, 'PUBLIC', 'public');
)sql";

void CreateTables(SqliteConnection& connection) {
  connection.RunScript(kCatalogWrites);
  connection.RunScript(kKeys);
  connection.RunScript(kRetiredFiles);
  for (const char* script :
       {kVersionsAndNames, kTables, kViewsAndStreams, kWarehouses, kReplication, kDefaultNames}) {
    connection.RunScript(script);
  }
}

}  // namespace

std::unique_ptr<SqliteConnection> OpenEmptyCatalog(const std::string& path) {
  auto connection = std::make_unique<SqliteConnection>(path, SqliteAccess::kMemory);
  CreateTables(*connection);
  return connection;
}

void WriteNewCatalog(const std::string& path, Keyring* keys) {
  SqliteConnection connection(path, SqliteAccess::kReadWrite);
  connection.RunScript("PRAGMA page_size = " + std::to_string(kCatalogPageBytes));
  connection.RunScript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; BEGIN");
  connection.RunScript("PRAGMA application_id = " + std::to_string(kApplicationId));
  connection.RunScript("PRAGMA user_version = " + std::to_string(kCatalogFormatVersion));
  CreateTables(connection);
  if (keys != nullptr && keys->is_encrypted()) StoreFirstKey(connection, *keys);
  connection.Run("COMMIT");
  UseWriteAheadLog(connection);
}

void UseWriteAheadLog(SqliteConnection& connection) {
  // The switch can fail beside another connection, even with a busy timeout. Here there is none.
  SqliteRows mode = connection.Query("PRAGMA journal_mode = WAL");
  if (!mode.Next() || mode.Text(0) != "wal" || mode.Next()) {
    Fail(ErrorKind::kIo, "cannot create {}: its file system cannot hold a write-ahead log",
         connection.path());
  }
}

void CheckCatalogFormat(SqliteConnection& connection) {
  const int64_t version = connection.Integer("PRAGMA user_version").value_or(0);
  if (version < 1 || connection.Integer("PRAGMA application_id") != kApplicationId) {
    Fail(ErrorKind::kCorruption, "{} is damaged: it is not a Drumlin catalog", connection.path());
  }
  if (version > kCatalogFormatVersion) {
    Fail(ErrorKind::kUnsupported,
         "{} is from a newer Drumlin: it has catalog format version {}, and this Drumlin reads up "
         "to version {}",
         connection.path(), version, kCatalogFormatVersion);
  }
}

}  // namespace drumlin
