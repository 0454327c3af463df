#include "engine/statement_run.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/cancellation.h"
#include "core/error.h"
#include "core/limits.h"
#include "engine/cluster/cluster_use.h"
#include "engine/lookup.h"
#include "engine/statement_id.h"
#include "layout/sort/sorted_write.h"
#include "planner/syntax/parser.h"
#include "storage/replication/role.h"
#include "storage/snapshot/version_purged.h"

namespace drumlin {
namespace {

// LAST_QUERY_ID looks no further back, so that a long-lived connection stays small.
constexpr size_t kRememberedStatements = 10'000;

// Unwinds a statement, to begin it again. It is no Error, so that no handler takes it for one.
struct Restart : std::exception {
  explicit Restart(std::optional<TableSummary> table = {}) : awaited(std::move(table)) {}
  std::optional<TableSummary> awaited;  // Whose lock is to be taken first, outside the arena.
};

// Reports the rows as they are read.
class CountedSource final : public TableSource {
 public:
  CountedSource(TableSource& source, StatementRun& run) : source_(source), run_(run) {}

  uint64_t rows() {
    const std::scoped_lock lock(mutex_);
    return rows_;
  }

  const Schema& schema() const override { return source_.schema(); }
  Task Next() override {
    Task task = source_.Next();
    if (!task) return {};
    return [this, task = std::move(task)] {
      Batch batch = task();
      const std::scoped_lock lock(mutex_);
      run_.ReportRows(rows_ += batch.rows);
      return batch;
    };
  }

 private:
  TableSource& source_;
  StatementRun& run_;
  std::mutex mutex_;
  uint64_t rows_ = 0;
};

std::shared_ptr<Warehouse> FollowWarehouse(Session& session, int64_t now_micros) {
  return session.warehouse = session.engine->warehouses().Follow(session.warehouse, now_micros);
}

}  // namespace

StatementRun::StatementRun(std::shared_ptr<Session> session)
    : session_(std::move(session)),
      id_(NewStatementId()),
      context_{.start_time_us = session_->engine->clock().NowMicros(), .functions = &functions_},
      warehouse_(FollowWarehouse(*session_, context_.start_time_us), context_.start_time_us) {
  if (session_->statement_ids.size() > kRememberedStatements) session_->statement_ids.pop_front();
  session_->statement_ids.push_back(id_);
  ++session_->statement_count;
  if (session_->cluster != nullptr)
    cluster_ = std::make_shared<ClusterUse>(session_->cluster, *this);
}

StatementRun::~StatementRun() { EndQuery(); }

void StatementRun::Execute(const std::function<void()>& work) {
  Transaction& transaction = session_->transaction;
  const bool was_open = transaction.is_open();
  const Transaction::Savepoint start = transaction.savepoint();
  // Memory can still run out after the statement has given its changes to the transaction.
  const auto undo = [&] {
    EndExecution(/*succeeded=*/false);
    if (transaction.is_open()) was_open ? transaction.RollbackTo(start) : transaction.Rollback();
  };
  inherited_locks_ = start.locks;
  can_restart_ = true;
  try {
    RunUntilUnblocked(work);
    EndExecution(/*succeeded=*/true);
  } catch (const Error& error) {
    undo();
    throw views_.Locate(error);
  } catch (...) {
    undo();
    throw;
  }
}

void StatementRun::EndExecution(bool succeeded) {
  can_restart_ = false;
  CloseView();
  joined_.clear();
  Transaction& transaction = session_->transaction;
  if (succeeded && transaction.is_open()) {
    transaction.AddStatement(id_);
  } else {
    transaction.locks().KeepFirst(inherited_locks_);
  }
}

bool StatementRun::CanRestartOnNewerVersion() {
  return can_restart_ && view_ && Storage::View(storage()).version() > view_->version();
}

void StatementRun::RunUntilUnblocked(const std::function<void()>& work) {
  while (true) {
    std::optional<TableSummary> awaited;
    try {
      compute().Run(work);
      return;
    } catch (const Restart& restart) {
      awaited = restart.awaited;
    } catch (const VersionPurged&) {
      // As when another consumer has moved a stream on, and so let go of the version at its offset.
      if (!CanRestartOnNewerVersion()) throw;
    }
    joined_.clear();
    ended_profile_ = {};
    if (cluster_ != nullptr) cluster_->ForgetWork();
    CloseView();
    if (awaited) AwaitLock(*awaited);
  }
}

QualifiedName StatementRun::Qualify(const syntax::TableName& name) const {
  return views_.Qualify(name, {{}, session_->schema, session_->database});
}

QualifiedName StatementRun::QualifyArgument(std::string_view name) const {
  if (name.empty()) Fail(ErrorKind::kUsage, "the table's name is empty");
  if (name.find_first_of("./\"") == std::string_view::npos) {
    CheckName("the table's name", name);
    return Qualify({{std::string(name)}});
  }
  try {
    return Qualify(syntax::ParseTableName(name));
  } catch (const Error& error) {
    // Most often this is a file, which stands where a forgotten table's name should.
    Fail(ErrorKind::kUsage, "expected a table's name, but got \"{}\": {}", name, error.what());
  }
}

const Storage::View& StatementRun::view() {
  if (!view_) {
    seen_version_ =
        view_.emplace(storage(), &session_->transaction.owner(), compute().cache()).version();
    // After the view is made, which may show what maintenance did for want of the lease.
    session_->transaction.owner().RequireIntact();
    if (first_epoch_ == 0) first_epoch_ = view_->epoch();
  }
  return *view_;
}

void StatementRun::CloseView() {
  view_.reset();
  tables_.clear();
}

std::shared_ptr<const StoredTable> StatementRun::FindTable(const QualifiedName& name) {
  for (const PinnedTable& pinned : tables_) {
    if (SameName(pinned.name, name)) return pinned.table;
  }
  std::shared_ptr<const StoredTable> table;
  try {
    table = view().FindTable(name);
  } catch (const Error& error) {
    // Since the view was made, maintenance has purged its version or a refresh has discarded it. As
    // a Restart, this passes the handlers that reword errors.
    if (error.kind() == ErrorKind::kConflict && CanRestartOnNewerVersion()) throw Restart();
    throw;
  }
  const std::span<const TableChange> pending = session_->transaction.changes();
  if (table != nullptr && !pending.empty()) table = Storage::WithChanges(std::move(table), pending);
  tables_.push_back({name, table});
  return table;
}

std::shared_ptr<const StoredTable> StatementRun::RequireTable(const QualifiedName& name,
                                                              Position at) {
  if (auto table = FindTable(name)) return table;
  FailMissing(*this, ObjectKind::kTable, name, at);
}

std::shared_ptr<const StoredTable> StatementRun::LockTable(const QualifiedName& name, Position at) {
  // By the time that a lock is held, the name may have passed to another table.
  while (true) {
    std::shared_ptr<const StoredTable> table = RequireTable(name, at);
    if (session_->transaction.locks().Holds(table->summary().id)) return table;
    Lock(table->summary());
  }
}

void StatementRun::Lock(const TableSummary& table) {
  TableLocks& locks = session_->transaction.locks();
  if (locks.Holds(table.id)) return;
  RequirePrimary(storage().catalog());
  if (!locks.TryTake(table.id)) {
    if (can_restart_) throw Restart(table);
    AwaitLock(table);
  }
  CloseView();
}

void StatementRun::AwaitLock(const TableSummary& table) {
  Transaction& transaction = session_->transaction;
  const std::chrono::milliseconds timeout = session_->settings.lock_timeout;
  switch (transaction.locks().Take(table.id, timeout, [this] { ThrowIfCancelled(); })) {
    case TableLocks::Wait::kTaken:
      return;
    case TableLocks::Wait::kTimedOut:
      Fail(ErrorKind::kConflict,
           "timed out after {} s waiting for the lock on table \"{}\", which another transaction "
           "holds; ALTER SESSION SET LOCK_TIMEOUT = seconds changes the wait",
           std::chrono::duration<double>(timeout).count(), DisplayName(table.name));
    case TableLocks::Wait::kDeadlock:
      Fail(ErrorKind::kConflict,
           "deadlock: the lock on table \"{}\" is held by a transaction that is waiting for one of "
           "this one's locks; {}",
           DisplayName(table.name),
           transaction.is_open() ? "ROLLBACK, and run the transaction again"
                                 : "run the statement again");
  }
}

void StatementRun::BeginDdl() {
  if (!session_->transaction.is_open()) return;
  ThrowIfCancelled();
  CloseView();
  inherited_locks_ = 0;
  session_->transaction.Commit();
}

void StatementRun::JoinCommit(TableChange change) { joined_.push_back(std::move(change)); }

WriteOptions StatementRun::BeginWrite(TableDefinition& definition) {
  RequirePrimary(storage().catalog());
  can_restart_ = false;
  const SessionSettings& settings = session_->settings;
  if (!definition.options.partition_rows) {
    definition.options.partition_rows = settings.default_partition_rows;
  }
  return {.forced_encoding = settings.force_encoding,
          .memory = &memory(),
          .cache = cache(),
          .cancelled = &cancelled()};
}

StagedRows StatementRun::Write(TableDefinition definition, TableSource& source, WriteShape shape) {
  WriteOptions options = BeginWrite(definition);
  options.cut_after_each_batch = shape.cut_after_each_batch;
  options.ranges = RecorderOf(definition);
  options.on_progress = [this](const WriteProgress& written) { ReportRows(written.rows); };
  return shape.with_lineage ? storage().WriteWithLineage(definition, source, options)
                            : storage().Write(definition, source, options);
}

StagedRows StatementRun::WriteSorted(TableDefinition& definition, const ClusteringKey& key,
                                     TableSource& source) {
  TableDefinition with_defaults = definition;
  SortedWriteOptions options{
      .write = BeginWrite(with_defaults), .spill = &spill(), .threads = threads()};
  CountedSource counted(source, *this);
  options.write.on_progress = [&](const WriteProgress& written) {
    const uint64_t read = counted.rows();
    ReportFraction(read + written.rows, 2 * read);
  };
  StagedRows rows = WriteUnderNewKey(storage(), with_defaults, key, counted, options);
  definition.clustering.key = with_defaults.clustering.key;
  return rows;
}

bool StatementRun::Apply(std::vector<TableChange> changes) {
  ThrowIfCancelled();
  can_restart_ = false;
  // Streams move first, since the statement may replace the table of one.
  std::ranges::move(std::exchange(joined_, {}), std::inserter(changes, changes.begin()));
  // An open view would keep the catalog's log from ever starting afresh.
  CloseView();
  Transaction& transaction = session_->transaction;
  if (transaction.is_open()) {
    transaction.Add(std::move(changes));
    return true;
  }
  if (changes.empty()) return false;
  transaction.locks().RequireIntact();
  if (!storage().Commit(changes, Committer{{id_}, &transaction.owner(), first_epoch_}))
    return false;
  MarkCommitted();
  return true;
}

bool StatementRun::Apply(TableChange change) {
  std::vector<TableChange> changes;
  changes.push_back(std::move(change));
  return Apply(std::move(changes));
}

void StatementRun::ReportRows(uint64_t rows) {
  ThrowIfCancelled();
  const std::scoped_lock lock(report_mutex_);
  progress_.rows = rows;
  session_->callbacks.Report(progress_);
}

void StatementRun::ReportFraction(uint64_t done, uint64_t total) {
  ThrowIfCancelled();
  if (total == 0) return;
  const std::scoped_lock lock(report_mutex_);
  progress_.fraction = static_cast<double>(std::min(done, total)) / static_cast<double>(total);
  session_->callbacks.Report(progress_);
}

void StatementRun::ReportNotice(std::string_view message) { session_->callbacks.Report(message); }

void StatementRun::ThrowIfCancelled() const { drumlin::ThrowIfCancelled(&cancelled()); }

}  // namespace drumlin
