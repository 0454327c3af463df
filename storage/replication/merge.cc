#include "storage/replication/merge.h"

#include <fmt/format.h>

#include "core/error.h"
#include "storage/catalog/consistency.h"
#include "storage/catalog/file_generation.h"
#include "storage/catalog/key_changes.h"
#include "storage/catalog/timeline.h"

namespace drumlin {
namespace {

// In the scripts, {fork} is the last version in common, and {version} is the refresh point.

// What the purge horizons say is recorded for each version, so that they can be lowered.
constexpr char kMarkPurged[] = R"sql(
UPDATE main.table_versions AS v SET is_absent = 1
WHERE NOT is_absent AND (
  SELECT purged_version >= dropped_version
      OR v.version < (SELECT max(version) FROM main.table_versions
                      WHERE table_id = t.table_id AND version <= purged_version)
  FROM main.tables t WHERE table_id = v.table_id);
)sql";

// Whatever else those commits altered is copied from the source afterwards, or is hollowed out.
constexpr char kRewind[] = R"sql(
DELETE FROM main.table_files WHERE added_version > {fork};
UPDATE main.table_files SET removed_version = NULL WHERE removed_version > {fork};
DELETE FROM main.files WHERE version > {fork};
DELETE FROM main.table_versions WHERE version > {fork};
DELETE FROM main.loaded_files WHERE version > {fork};
DELETE FROM main.name_history WHERE from_version > {fork};
UPDATE main.name_history SET until_version = NULL WHERE until_version > {fork};
DELETE FROM main.tables WHERE created_version > {fork};
DELETE FROM main.views WHERE created_version > {fork};
DELETE FROM main.streams WHERE created_version > {fork};
DELETE FROM main.schemas WHERE created_version > {fork};
DELETE FROM main.databases WHERE created_version > {fork};
DELETE FROM held WHERE created_version > {fork};
DELETE FROM main.columns WHERE table_id NOT IN (SELECT table_id FROM main.tables);
DELETE FROM main.clustering_keys WHERE table_id NOT IN (SELECT table_id FROM main.tables);
DELETE FROM main.retention_changes WHERE version > {fork};
DELETE FROM main.view_columns WHERE view_id NOT IN (SELECT view_id FROM main.views);
UPDATE main.columns
SET changed_version = min(changed_version, {fork}), dropped_version = min(dropped_version, {fork})
WHERE changed_version > {fork} OR dropped_version > {fork};
UPDATE main.tables SET purged_version = {fork} WHERE purged_version > {fork};
UPDATE main.tables SET schema_id = 1 WHERE schema_id NOT IN (SELECT schema_id FROM main.schemas);
UPDATE main.schemas SET dropped_version = NULL WHERE schema_id = 1 AND dropped_version > {fork};
UPDATE main.databases SET dropped_version = NULL WHERE database_id = 1 AND dropped_version > {fork};
DELETE FROM main.refresh_points WHERE version > {fork};
DELETE FROM main.statements WHERE version > {fork};
DELETE FROM main.versions WHERE version > {fork};
)sql";

// A stay that the source has purged ended no sooner than its table's first change after the fork,
// and before any version that the source can still send.
constexpr char kEndStays[] = R"sql(
UPDATE main.table_files AS f
SET removed_version = max(first_change, coalesce(
  (SELECT removed_version FROM source.table_files
   WHERE file_id = f.file_id AND table_id = f.table_id), 0))
FROM (SELECT table_id, min(version) AS first_change FROM source.table_versions
      WHERE version > {fork} GROUP BY table_id) AS changed
WHERE f.table_id = changed.table_id AND removed_version IS NULL
  AND NOT EXISTS (SELECT 1 FROM source.table_files
                  WHERE file_id = f.file_id AND table_id = f.table_id AND removed_version IS NULL);
)sql";

// Then `copied` has the objects whose rows are the source's, and `horizons` the target's own.
constexpr char kChooseCopied[] = R"sql(
CREATE TEMP TABLE copied (kind INTEGER, id INTEGER, PRIMARY KEY (kind, id)) WITHOUT ROWID;
INSERT INTO copied SELECT kind, id FROM source.objects s
WHERE is_sent OR is_referenced AND NOT EXISTS (SELECT 1 FROM held h
                                               WHERE h.kind = s.kind AND h.id = s.id AND is_own);
CREATE TEMP TABLE horizons (table_id INTEGER PRIMARY KEY, purged_version, expired_micros);
INSERT INTO horizons SELECT table_id, purged_version, expired_micros FROM main.tables;
)sql";

struct RowsOfObject {
  const char* table;
  const char* object;  // Its kind and id, from a row.
};

constexpr RowsOfObject kCopiedRows[] = {
    {"databases", "4, database_id"},     {"schemas", "3, schema_id"},
    {"tables", "0, table_id"},           {"columns", "0, table_id"},
    {"clustering_keys", "0, table_id"},  {"retention_changes", "0, table_id"},
    {"loaded_files", "0, table_id"},     {"views", "1, view_id"},
    {"view_columns", "1, view_id"},      {"streams", "2, stream_id"},
    {"name_history", "kind, object_id"},
};

constexpr char kCopyHistory[] = R"sql(
INSERT INTO main.versions SELECT * FROM source.versions WHERE version > {fork};
INSERT INTO main.statements SELECT * FROM source.statements WHERE version > {fork};
INSERT INTO main.table_versions SELECT * FROM source.table_versions WHERE (0, table_id) IN copied
ON CONFLICT DO UPDATE SET is_absent = 0 WHERE is_absent AND NOT excluded.is_absent;
INSERT INTO main.table_files SELECT * FROM source.wanted_stays WHERE true
ON CONFLICT DO UPDATE SET removed_version = excluded.removed_version
WHERE removed_version < coalesce(excluded.removed_version, 0x7FFFFFFFFFFFFFFF);

UPDATE main.tables AS t SET
  expired_micros = max(expired_micros,
                       coalesce((SELECT expired_micros FROM horizons WHERE table_id = t.table_id), 0)),
  purged_version = iif(
    EXISTS (SELECT 1 FROM main.table_versions WHERE table_id = t.table_id AND NOT is_absent),
    min(coalesce((SELECT purged_version FROM horizons WHERE table_id = t.table_id), 0),
        coalesce((SELECT min(version) FROM source.wanted_versions WHERE table_id = t.table_id),
                 {version})),
    coalesce(dropped_version, 0))
WHERE (0, table_id) IN copied;

-- No id that the source has used, also for what it did not send, is given out after a promotion.
DELETE FROM main.sqlite_sequence
WHERE name IN ('databases', 'schemas', 'tables', 'views', 'streams', 'files');
INSERT INTO main.sqlite_sequence SELECT * FROM source.sqlite_sequence
WHERE name IN ('databases', 'schemas', 'tables', 'views', 'streams', 'files');
)sql";

// Leaves only a placeholder of each object in `hollow`. Maintenance then frees a table's files,
// once its readers have ended.
constexpr char kHollowOut[] = R"sql(
DELETE FROM main.name_history WHERE (kind, object_id) IN hollow;
DELETE FROM main.view_columns WHERE (1, view_id) IN hollow;
DELETE FROM main.views WHERE (1, view_id) IN hollow;
DELETE FROM main.streams WHERE (2, stream_id) IN hollow;
UPDATE main.schemas SET dropped_version = created_version WHERE (3, schema_id) IN hollow;
UPDATE main.databases SET dropped_version = created_version WHERE (4, database_id) IN hollow;
UPDATE main.tables
SET dropped_version = created_version, purged_version = {version}, retention_days = 0
WHERE (0, table_id) IN hollow;
UPDATE main.table_files SET removed_version = {version}
WHERE (0, table_id) IN hollow AND removed_version IS NULL;
DELETE FROM main.table_versions AS v WHERE (0, table_id) IN hollow
  AND version > (SELECT created_version FROM main.tables WHERE table_id = v.table_id);
UPDATE main.table_versions SET is_absent = 1 WHERE (0, table_id) IN hollow;
DELETE FROM main.clustering_keys WHERE (0, table_id) IN hollow;
DELETE FROM main.retention_changes WHERE (0, table_id) IN hollow;
DELETE FROM main.loaded_files WHERE (0, table_id) IN hollow;
DROP TABLE temp.hollow;
)sql";

class Merge {
 public:
  Merge(const Comparison& comparison, int64_t now_micros)
      : comparison_(comparison), now_micros_(now_micros) {}

  void Run(const PartitionRecords& new_files);

 private:
  void RunScript(std::string_view script) const {
    sql_.RunScript(fmt::format(fmt::runtime(script), fmt::arg("fork", comparison_.fork()),
                               fmt::arg("version", source_.version())));
  }
  void Discard() const;
  void HollowOut(std::string_view objects) const;
  void CopyObjects() const;
  void AddFile(const PartitionRecord& file) const;
  void RequireSound() const;

  const Comparison& comparison_;
  const int64_t now_micros_;
  const SourceCopy& source_ = comparison_.source();
  SqliteConnection& sql_ = comparison_.target();
};

void Merge::Run(const PartitionRecords& new_files) {
  ShareKeys(source_.sql(), sql_);
  const int64_t previous_point = RefreshPointAt(sql_, comparison_.fork());
  RunScript(kMarkPurged);
  if (comparison_.fork() < comparison_.target_version()) Discard();
  RunScript(kEndStays);
  // First, as what is sent may have the name of something that no longer is.
  HollowOut(R"(SELECT kind, id FROM held WHERE is_real AND NOT is_own
               EXCEPT SELECT kind, id FROM source.objects WHERE is_sent)");
  for (const auto& file : new_files) AddFile(*file);
  CopyObjects();
  if (source_.version() > previous_point) {
    sql_.Run("INSERT OR REPLACE INTO main.refresh_points (version, previous_version) VALUES (?, ?)",
             source_.version(), previous_point);
  }
  RequireSound();
}

void Merge::Discard() const {
  sql_.Run("INSERT INTO discards (fork_version, last_version, time_micros) VALUES (?, ?, ?)",
           comparison_.fork(), comparison_.target_version(), now_micros_);
  BeginFileGeneration(sql_, FileChange::kDiscarded);
  for (SqliteRows files = sql_.Query("SELECT name, stored_bytes FROM main.files WHERE version > ?",
                                     comparison_.fork());
       files.Next();) {
    RetireFile(sql_, ReadFileId(sql_, files.Blob(0)), files.Count(1));
  }
  RunScript(kRewind);
}

void Merge::HollowOut(std::string_view objects) const {
  sql_.RunScript(fmt::format("CREATE TEMP TABLE hollow AS {}", objects));
  RunScript(kHollowOut);
}

void Merge::CopyObjects() const {
  RunScript(kChooseCopied);
  // All go before any comes, as two may have swapped their names.
  for (const RowsOfObject& rows : kCopiedRows) {
    sql_.RunScript(
        fmt::format("DELETE FROM main.{} WHERE ({}) IN copied", rows.table, rows.object));
  }
  for (const RowsOfObject& rows : kCopiedRows) {
    sql_.RunScript(
        fmt::format("INSERT INTO main.{0} SELECT * FROM source.{0} WHERE ({1}) IN copied",
                    rows.table, rows.object));
  }
  RunScript(kCopyHistory);
  HollowOut("SELECT kind, id FROM copied JOIN source.objects USING (kind, id) WHERE NOT is_sent");
  sql_.RunScript("DROP TABLE temp.copied; DROP TABLE temp.horizons");
}

// The target has its row already if it had lost only the file, which a rekey may have renamed.
void Merge::AddFile(const PartitionRecord& file) const {
  const auto& name = file.frame.id().bytes;
  if (sql_.Integer("SELECT name <> ? FROM main.files WHERE file_id = ?", name, file.file_id) == 1) {
    BeginFileGeneration(sql_, FileChange::kRenamed);
  }
  sql_.Run("INSERT OR REPLACE INTO main.files SELECT * FROM source.files WHERE file_id = ?",
           file.file_id);
  // An earlier refresh may have discarded the very commit that wrote it.
  sql_.Run("DELETE FROM main.retired_files WHERE name = ?", name);
}

void Merge::RequireSound() const {
  RequireConsistentCatalog(sql_, sql_.path(), "nothing was refreshed");
}

}  // namespace

void MergeCatalog(const Comparison& comparison, const PartitionRecords& new_files,
                  int64_t now_micros) {
  Merge(comparison, now_micros).Run(new_files);
}

}  // namespace drumlin
