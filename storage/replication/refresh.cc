#include "storage/replication/refresh.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <unordered_set>

#include "core/error.h"
#include "storage/catalog/records.h"
#include "storage/catalog/schema.h"
#include "storage/maintenance/maintenance.h"
#include "storage/replication/file_copy.h"
#include "storage/replication/incoming_files.h"
#include "storage/replication/merge.h"
#include "storage/replication/refresh_files.h"
#include "storage/system_temporary_folder.h"

namespace drumlin {
namespace {

constexpr std::chrono::milliseconds kLockRetry{10};

class Refresh {
 public:
  Refresh(Storage& source, Storage& target, const RefreshOptions& options,
          RefreshFindings& findings)
      : source_(source), target_(target), options_(options), findings_(findings) {}
  Refresh(const Refresh&) = delete;
  Refresh& operator=(const Refresh&) = delete;

  void Run();
  void DryRun();

 private:
  void RequireAllowed() const;
  void ReadSource(const std::string& scratch);
  void Review(const Comparison& comparison);
  void Plan(SqliteConnection& target);
  void Announce();
  void CopyFiles();
  void CountCopied(size_t file);
  void Commit();
  Role SecondaryRole() const;
  void ReceiveGroup(SqliteConnection& target) const;

  Storage& source_;
  Storage& target_;
  const RefreshOptions& options_;
  RefreshFindings& findings_;
  RefreshRecord& record_ = findings_.record;
  const std::function<void()> interrupt_ = [this] { options_.on_progress(0, 0); };

  std::optional<PosixFile> turn_;  // It outlasts the copy, whose path the next refresh uses too.
  std::optional<SourceCopy> copy_;
  std::unordered_set<std::string> stored_;  // The names in the target's store.
  // The wanted files that the target lacks, and the database for which each counts.
  PartitionRecords missing_;
  std::vector<int64_t> database_ids_;
};

void Refresh::Run() {
  const DbFolder& folder = target_.catalog().folder();
  RequireAllowed();
  target_.catalog().PrepareForWriting();
  // Refreshes take turns, so that an older point never follows a newer one.
  turn_.emplace(PosixFile::Open(RefreshLockPath(folder), O_RDONLY | O_CREAT));
  while (!turn_->TryLock(LockMode::kExclusive)) {
    interrupt_();
    std::this_thread::sleep_for(kLockRetry);
  }
  ReadSource(RefreshScratchPath(folder));
  // The files that the target has must stay until the commit.
  const MaintenanceLock lock(target_, LockMode::kShared, interrupt_);
  Plan(target_.catalog().BeginRead()->sql());
  Announce();
  CopyFiles();
  Commit();
  options_.after_commit();
}

// The commit decides in the end. This spares work in vain, and leaves a wrong target untouched.
void Refresh::RequireAllowed() const {
  const Role role = ReadRole(source_.catalog());
  RequireReplicable(role, record_.source);
  if (const auto transaction = target_.catalog().BeginRead()) {
    RequireOpenTo(role, record_.source, transaction->sql(), record_.target);
  }
}

void Refresh::DryRun() {
  ReadSource(DbFolder(SystemTemporaryFolder()).path() + "/drumlin-" + FileId::Random().Hex());
  const std::optional<CatalogFile::Transaction> transaction = target_.catalog().BeginRead();
  Plan(transaction ? transaction->sql() : *OpenEmptyCatalog(target_.catalog().folder().catalog()));
  for (size_t i = 0; i < missing_.size(); ++i) {
    if (stored_.contains(missing_[i]->frame.id().PartitionName())) {
      ++findings_.files_resumed;
    } else {
      CountCopied(i);
    }
  }
}

void Refresh::ReadSource(const std::string& scratch) {
  const auto choose_group = [this](SqliteConnection& sql) {
    if (options_.group.empty()) return FindGroupWithPeer(sql, record_.target);
    std::optional<ReplicationGroup> group = FindGroup(sql, options_.group);
    if (!group) {
      Fail(ErrorKind::kBinding, "{} no longer has a group \"{}\"", record_.source, options_.group);
    }
    return group;
  };
  const SourceCopy& copy = copy_.emplace(source_, scratch, choose_group, interrupt_);
  if (copy.group()) record_.group = copy.group()->name;
  record_.version = copy.version();
  record_.snapshot_micros = copy.snapshot_micros();
  record_.databases.clear();
  SqliteRows rows = copy.sql().Query(
      "SELECT id, name FROM objects WHERE kind = 4 AND is_sent AND dropped_version IS NULL");
  while (rows.Next()) record_.databases.push_back({rows.Integer(0), rows.Text(1)});
  findings_.epoch = copy.role().epoch;
  findings_.tables = copy.CountTables();
  findings_.streams_left_behind = copy.StreamsLeftBehind();
}

void Refresh::Review(const Comparison& comparison) {
  comparison.RequireOwnObjectsSafe();
  if (const std::vector<UnmatchedCommit> diverged = comparison.Diverged(); !diverged.empty()) {
    options_.on_diverged(diverged);
  }
  findings_.commits = copy_->version() - comparison.fork();
  findings_.failed_back =
      comparison.target_version() > 0 && !comparison.target_role().is_secondary();
}

// Up to the fork, an id stands for the same rows on both sides, also where a rekey has given the
// file another name.
void Refresh::Plan(SqliteConnection& target) {
  const Comparison comparison(*copy_, target, record_.target);
  Review(comparison);
  for (std::string& name : target_.store().List()) stored_.insert(std::move(name));
  SqliteRows rows = target.Query(
      R"(SELECT w.file_id, database_id, name FROM source.wanted_files w
           LEFT JOIN main.files f ON f.file_id = w.file_id AND version <= ?)",
      comparison.fork());
  while (rows.Next()) {
    if (!rows.IsNull(2) && stored_.contains(ReadFileId(target, rows.Blob(2)).PartitionName())) {
      ++findings_.files_present;
      continue;
    }
    missing_.push_back(ReadPartition(copy_->sql(), source_.store(), {rows.Integer(0)}));
    database_ids_.push_back(rows.Integer(1));
    if (missing_.back() != nullptr) continue;
    Fail(ErrorKind::kCorruption, "the catalog of {} is damaged: it has lost file id {}",
         record_.source, rows.Integer(0));
  }
}

// An empty target becomes a secondary now, so that nobody takes it for a DB to write to.
void Refresh::Announce() {
  std::vector<std::string> names;
  for (const auto& file : missing_) names.push_back(file->frame.id().PartitionName());
  CatalogFile::Transaction transaction = target_.catalog().BeginWrite();
  SqliteConnection& sql = transaction.sql();
  RequireOpenTo(copy_->role(), record_.source, sql, record_.target);
  if (!sql.Integer("SELECT 1 FROM versions")) WriteRole(sql, SecondaryRole());
  AnnounceIncomingFiles(sql, names, stored_, target_.clock().NowMicros());
  transaction.Commit();
}

void Refresh::CopyFiles() {
  uint64_t total_bytes = 0;
  std::vector<std::string> names;
  for (const auto& file : missing_) {
    total_bytes += file->frame.file_bytes();
    names.push_back(file->frame.id().PartitionName());
  }
  uint64_t done_bytes = 0;
  CopyPartitionFiles(source_.store(), target_.store(), missing_, stored_, *options_.memory,
                     [&](size_t file, Arrival arrival) {
                       if (arrival == Arrival::kCopied) CountCopied(file);
                       if (arrival == Arrival::kFoundWhole) ++findings_.files_resumed;
                       options_.on_progress(done_bytes += missing_[file]->frame.file_bytes(),
                                            total_bytes);
                       RequireAllowed();
                     });
  target_.store().Sync(names);
}

void Refresh::CountCopied(size_t file) {
  const auto database =
      std::ranges::find(record_.databases, database_ids_[file], &DatabaseTransfer::id);
  Invariant(database != record_.databases.end(), "a wanted file lies in a live database");
  ++database->files;
  database->bytes += missing_[file]->frame.file_bytes();
}

void Refresh::Commit() {
  interrupt_();
  CatalogFile::Transaction transaction = target_.catalog().BeginWrite();
  SqliteConnection& sql = transaction.sql();
  const Comparison comparison(*copy_, sql, record_.target);
  Review(comparison);
  MergeCatalog(comparison, missing_, target_.clock().NowMicros());
  Role role = SecondaryRole();
  role.snapshot_micros = copy_->snapshot_micros();
  WriteRole(sql, role);
  ReceiveGroup(sql);
  ForgetArrivedFiles(sql);
  record_.end_micros = std::max(record_.snapshot_micros, target_.clock().NowMicros());
  SupersedeRefreshes(sql, record_.end_micros);
  AppendRefresh(sql, record_);
  transaction.Commit();
  findings_.is_committed = true;
}

Role Refresh::SecondaryRole() const {
  return {.lineage = copy_->role().lineage,
          .epoch = copy_->role().epoch,
          .primary = record_.source,
          .is_promotable = !copy_->group() || copy_->group()->is_failover};
}

// A former primary keeps its groups for other targets, which wait for its promotion.
void Refresh::ReceiveGroup(SqliteConnection& target) const {
  for (const ReplicationGroup& old : ReadGroups(target)) {
    if (old.is_incoming || old.peer == record_.source) DeleteGroup(target, old.name);
  }
  std::optional<ReplicationGroup> group = copy_->group();
  if (!group) return;
  group->peer = record_.source;
  group->is_incoming = true;
  DeleteGroup(target, group->name);
  InsertGroup(target, *group);
}

}  // namespace

void RefreshTarget(Storage& source, Storage& target, const RefreshOptions& options,
                   RefreshFindings& findings) {
  Refresh refresh(source, target, options, findings);
  if (options.dry_run) {
    refresh.DryRun();
  } else {
    refresh.Run();
  }
}

}  // namespace drumlin
