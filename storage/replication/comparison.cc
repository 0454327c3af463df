#include "storage/replication/comparison.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "drumlin/plain_text.h"
#include "storage/catalog/records.h"
#include "storage/catalog/timeline.h"

namespace drumlin {
namespace {

// MAIN and MAIN.PUBLIC, which have the id 1, stay even where they are not sent.
constexpr char kMarkOwn[] = R"sql(
UPDATE held SET is_own =
  iif(kind >= 3 AND id = 1,
      NOT (SELECT is_sent FROM source.objects s WHERE s.kind = held.kind AND s.id = 1),
      is_real AND NOT is_temporary AND created_version <= ?1 AND coalesce(dropped_version, 0) <= ?1
        AND NOT EXISTS (SELECT 1 FROM source.objects s
                        WHERE s.kind = held.kind AND s.id = held.id AND s.is_real))
)sql";

// What lies outside the source, and has changed or been made since the fork.
constexpr char kChangedOutside[] = R"sql(
SELECT kind, name FROM held h
WHERE dropped_version IS NULL AND NOT is_temporary AND iif(
  created_version <= ?1,
  is_own AND (kind = 0 AND (SELECT max(version) FROM main.table_versions WHERE table_id = id) > ?1
              OR kind = 2 AND (SELECT offset_version FROM main.streams WHERE stream_id = id) > ?1),
  iif(kind = 4,
      EXISTS (SELECT 1 FROM source.scope) AND folded_name NOT IN source.scope,
      (SELECT is_own FROM held p WHERE p.kind = max(h.kind + 1, 3) AND p.id = h.parent_id))
    OR EXISTS (SELECT 1 FROM held r
               WHERE r.parent_id = h.parent_id AND r.folded_name = h.folded_name AND r.kind = h.kind
                 AND r.created_version <= ?1 AND r.dropped_version > ?1 AND NOT r.is_temporary
                 AND NOT EXISTS (SELECT 1 FROM source.objects s
                                 WHERE s.kind = r.kind AND s.id = r.id AND s.is_real)))
ORDER BY kind
)sql";

// The target's own objects whose name the source has given away, or whose place it has dropped.
constexpr char kDisplaced[] = R"sql(
SELECT kind, name FROM held h
WHERE is_own AND dropped_version IS NULL AND (
  EXISTS (SELECT 1 FROM source.objects s
          WHERE s.parent_id = h.parent_id AND s.folded_name = h.folded_name
            AND max(s.kind, 2) = max(h.kind, 2) AND s.is_sent AND s.dropped_version IS NULL)
  OR EXISTS (SELECT 1 FROM held p JOIN source.objects s USING (kind, id)
             WHERE kind = max(h.kind + 1, 3) AND id = h.parent_id AND NOT p.is_own
               AND (NOT s.is_sent OR s.dropped_version IS NOT NULL)))
ORDER BY kind
)sql";

std::string DescribeObject(const SqliteRows& row) {
  return std::string(NounOf(static_cast<ObjectKind>(row.Integer(0)))) + " \"" + row.Text(1) + '"';
}

}  // namespace

void RequireOpenTo(const Role& from, const std::string& source, SqliteConnection& target,
                   const std::string& folder) {
  if (LastCommit(target).version == 0) return;
  const Role to = ReadRole(target);
  if (to.lineage != from.lineage) {
    Fail(ErrorKind::kIo,
         "{} holds another database, which is no secondary of {}; name a new or empty folder",
         folder, source);
  }
  if (to.epoch > from.epoch) {
    const std::string& primary = to.is_secondary() ? to.primary : folder;
    Fail(ErrorKind::kConflict,
         "{0} can no longer be refreshed from {1}: {2} has been promoted to epoch {3}, and {1} is "
         "still at epoch {4}. To fail back, run `drumlin replicate {5} {6}`",
         folder, source, primary, to.epoch, from.epoch, ShellWord(primary), ShellWord(source));
  }
  if (to.epoch == from.epoch && !to.is_secondary()) {
    Fail(ErrorKind::kConflict,
         "{} and {} are both primaries of epoch {}, as after a copy of the folder or two "
         "promotions, so neither may overwrite the other; name a new or empty folder",
         source, folder, to.epoch);
  }
}

Comparison::Comparison(const SourceCopy& source, SqliteConnection& target, std::string folder)
    : source_(source),
      target_(target),
      folder_(std::move(folder)),
      target_role_(ReadRole(target)),
      target_version_(LastCommit(target).version) {
  RequireOpenTo(source.role(), source.folder(), target, folder_);
  FindFork();
  target.Run("ATTACH ? AS source", source.path());
  try {
    target.RunScript(std::string("CREATE TEMP TABLE held AS SELECT *, 0 AS is_own FROM (") +
                     kObjectRows + R"();
                     CREATE UNIQUE INDEX held_ids ON held (kind, id);
                     CREATE INDEX held_names ON held (parent_id, folded_name);)");
    target.Run(kMarkOwn, fork_);
  } catch (...) {
    Detach();
    throw;
  }
}

Comparison::~Comparison() { Detach(); }

void Comparison::Detach() noexcept {
  try {
    if (target_.in_transaction()) target_.Run("ROLLBACK");
    target_.RunScript("DROP TABLE IF EXISTS temp.held; DETACH source");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The connection has failed, which its next use reports.
  }
}

// Statement ids are random, so two histories that share one also share all before it. A commit
// without a statement has only its time to tell by.
void Comparison::FindFork() {
  fork_ = std::min(target_version_, source_.version());
  for (int64_t version = fork_; version > 0; --version) {
    const std::optional<CommitRecord> ours = FindCommit(target_, version);
    const std::optional<CommitRecord> theirs = FindCommit(source_.sql(), version);
    if (!ours || !theirs || ours->time_micros != theirs->time_micros ||
        ours->statement_id != theirs->statement_id) {
      fork_ = version - 1;
    } else if (!ours->statement_id.empty()) {
      return;
    }
  }
}

std::vector<UnmatchedCommit> Comparison::Diverged() const {
  std::vector<UnmatchedCommit> commits;
  if (fork_ == target_version_) return commits;
  for (int64_t version = fork_ + 1; version <= target_version_; ++version) {
    commits.push_back({FindCommit(target_, version).value_or(CommitRecord{version})});
  }
  SqliteRows rows = target_.Query(
      R"(SELECT version, table_id FROM main.table_versions WHERE version > ?1
         UNION SELECT dropped_version, table_id FROM main.tables WHERE dropped_version > ?1)",
      fork_);
  while (rows.Next()) {
    std::vector<std::string>& tables = commits.at(rows.Integer(0) - fork_ - 1).tables;
    std::string name = DisplayName(ReadSummary(target_, rows.Integer(1)).name);
    if (std::ranges::find(tables, name) == tables.end()) tables.push_back(std::move(name));
  }
  return commits;
}

void Comparison::RequireOwnObjectsSafe() const {
  if (SqliteRows row = target_.Query(kChangedOutside, fork_); row.Next()) {
    Fail(
        ErrorKind::kConflict,
        "{0} cannot become a secondary of {1}: its {2} was never replicated, and has changed since "
        "the two parted at version {3}. That can be neither kept nor undone; replicate into a new "
        "folder, or drop it from {0}",
        folder_, source_.folder(), DescribeObject(row), fork_);
  }
  if (SqliteRows row = target_.Query(kDisplaced); row.Next()) {
    Fail(ErrorKind::kConflict,
         "{0} cannot be refreshed from {1}: its {2} was never replicated, and {1} has since used "
         "that name or dropped its place; change that, or replicate into a new folder",
         folder_, source_.folder(), DescribeObject(row));
  }
}

}  // namespace drumlin
