#include "engine/replication/refreshes.h"

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "engine/encryption/old_key_copies.h"
#include "engine/remote/remote_maintenance.h"
#include "engine/replication/diverged_commits.h"
#include "engine/replication/schedule.h"
#include "storage/catalog/timeline.h"
#include "storage/replication/refresh.h"

namespace drumlin {
namespace {

struct Request {
  std::string peer;  // In canonical form.
  bool is_incoming = false;
  std::string group;
  bool is_scheduled = false;
  RefreshSettings settings;
};

std::string OwnFolder(const StatementRun& run) {
  return CanonicalFolder(run.storage().catalog().folder());
}

// The log must not turn a refresh into a failure, nor hide why one failed.
void TryToLog(Storage& storage, const RefreshRecord& record) {
  try {
    if (!storage.Exists()) return;
    CatalogFile::Transaction transaction = storage.catalog().BeginWrite();
    AppendRefresh(transaction.sql(), record);
    transaction.Commit();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A read-only DB can be replicated.
  }
}

class RefreshJob {
 public:
  RefreshJob(StatementRun& run, Request request);

  void Run();
  RefreshReport Report() const;

 private:
  Engine& source() const { return request_.is_incoming ? *peer_ : run_.engine(); }
  Engine& target() const { return request_.is_incoming ? run_.engine() : *peer_; }
  int64_t NowMicros() const { return run_.engine().clock().NowMicros(); }

  void OpenPeer();
  void Refresh();
  void SaveTargetCatalog(RemoteMaintenance& remote);

  StatementRun& run_;
  const Request request_;
  std::unique_ptr<Engine> peer_;
  RefreshFindings findings_;
  RefreshRecord& record_ = findings_.record;
  std::vector<DivergedCommit> diverged_;
  bool snapshot_uploaded_ = false;
};

RefreshJob::RefreshJob(StatementRun& run, Request request)
    : run_(run), request_(std::move(request)) {
  record_ = {.group = request_.group,
             .source = request_.is_incoming ? request_.peer : OwnFolder(run),
             .target = request_.is_incoming ? OwnFolder(run) : request_.peer,
             .is_scheduled = request_.is_scheduled,
             .start_micros = NowMicros()};
}

void RefreshJob::Run() {
  try {
    OpenPeer();
    Refresh();
  } catch (const Error& error) {
    if (findings_.is_committed) {
      TryToLog(source().storage(), record_);
    } else if (!request_.settings.dry_run) {
      record_.error = error.what();
      record_.end_micros = std::max(record_.start_micros, NowMicros());
      TryToLog(run_.storage(), record_);
    }
    throw;
  }
  if (findings_.is_committed) TryToLog(source().storage(), record_);
  for (const QualifiedName& stream : findings_.streams_left_behind) {
    run_.ReportNotice("stream \"" + DisplayName(stream) +
                      "\" stays behind, as its table is temporary or outside the group");
  }
}

// Only its storage and its history are used.
void RefreshJob::OpenPeer() {
  peer_ = std::make_unique<Engine>(
      request_.peer, DatabaseOptions{.threads = 1, .clock = run_.engine().options().clock},
      &run_.storage().catalog().keys());
  if (source().storage().Exists()) return;
  Fail(ErrorKind::kIo, "there is no database at {}, so nothing was refreshed", record_.source);
}

void RefreshJob::Refresh() {
  const RefreshSettings& settings = request_.settings;
  // This refuses a folder that does not own its store, before anything is copied.
  const std::unique_ptr<RemoteMaintenance> remote =
      settings.dry_run ? nullptr : RemoteMaintenance::Begin(target().storage());
  const RefreshOptions options{
      .group = request_.group,
      .dry_run = settings.dry_run,
      .memory = &run_.memory(),
      .on_progress = [this](uint64_t done, uint64_t all) { run_.ReportFraction(done, all); },
      .on_diverged =
          [&](const std::vector<UnmatchedCommit>& commits) {
            diverged_ = DescribeCommits(commits, target().history());
            if (settings.discard_diverged || settings.dry_run) return;
            FailDiverged(record_.source, record_.target, diverged_);
          },
      .after_commit =
          [&] {
            if (!request_.is_scheduled) run_.MarkCommitted();
            if (remote != nullptr) SaveTargetCatalog(*remote);
          }};
  RefreshTarget(source().storage(), target().storage(), options, findings_);
  if (!settings.dry_run) FinishKeyChange(target().storage(), [this] { run_.ThrowIfCancelled(); });
}

void RefreshJob::SaveTargetCatalog(RemoteMaintenance& remote) {
  try {
    snapshot_uploaded_ = remote.SaveCatalog(/*will_delete=*/false).has_value();
  } catch (const Error& error) {
    Fail(error.kind(), "{} was refreshed, but its store has no snapshot of that yet: {}",
         record_.target, error.what());
  }
}

RefreshReport RefreshJob::Report() const {
  const bool has_point = record_.snapshot_micros != 0;
  RefreshReport report{
      .source = record_.source,
      .target = record_.target,
      .group = record_.group,
      .epoch = findings_.epoch,
      .version = record_.version,
      .primary_snapshot_time = has_point ? DescribeTime(record_.snapshot_micros) : "",
      .commits = findings_.commits,
      .tables = findings_.tables,
      .files_resumed = findings_.files_resumed,
      .files_present = findings_.files_present,
      .failed_back = findings_.failed_back,
      .diverged = diverged_,
      .snapshot_uploaded = snapshot_uploaded_};
  for (const DatabaseTransfer& database : record_.databases) {
    report.files_copied += database.files;
    report.bytes_copied += database.bytes;
  }
  return report;
}

RefreshReport RunJob(StatementRun& run, Request request) {
  RefreshJob job(run, std::move(request));
  job.Run();
  return job.Report();
}

}  // namespace

std::string ResolveTarget(const StatementRun& run, const std::string& path) {
  const std::string own = OwnFolder(run);
  std::string target = CanonicalFolder(DbFolder(path));
  if ((target + '/').starts_with(own + '/')) {
    Fail(ErrorKind::kUsage, "the target {} {} the database itself; name another folder", path,
         target == own ? "is" : "lies within");
  }
  return target;
}

RefreshReport ReplicateTo(StatementRun& run, const std::string& target,
                          const RefreshSettings& settings) {
  run.engine().RequireDatabase();
  RequireReplicable(ReadRole(run.storage().catalog()), OwnFolder(run));
  return RunJob(run, {.peer = ResolveTarget(run, target), .settings = settings});
}

RefreshReport RefreshGroup(StatementRun& run, const ReplicationGroup& group) {
  return RunJob(run, {.peer = group.peer, .is_incoming = group.is_incoming, .group = group.name});
}

std::optional<int64_t> NextRefreshMicros(SqliteConnection& sql, const ReplicationGroup& group,
                                         int64_t now_micros) {
  if (group.schedule.empty() || group.is_suspended || ReadRole(sql).is_secondary()) {
    return std::nullopt;
  }
  return Schedule(group.schedule).NextMicros(LastRefreshMicros(sql, group.peer), now_micros);
}

std::vector<RefreshReport> RefreshDueGroups(StatementRun& run) {
  std::vector<ReplicationGroup> due;
  if (const auto transaction = run.storage().catalog().BeginRead()) {
    const int64_t now_micros = run.engine().clock().NowMicros();
    for (const ReplicationGroup& group : ReadGroups(transaction->sql())) {
      if (NextRefreshMicros(transaction->sql(), group, now_micros) == now_micros) {
        due.push_back(group);
      }
    }
  }
  std::vector<RefreshReport> reports;
  for (const ReplicationGroup& group : due) {
    RefreshJob job(run, {.peer = group.peer, .group = group.name, .is_scheduled = true});
    try {
      job.Run();
      reports.push_back(job.Report());
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      reports.emplace_back(job.Report()).error = error.what();
    }
  }
  return reports;
}

}  // namespace drumlin
