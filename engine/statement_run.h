// One statement, load, export or check while it runs: its id, its clock, the versions of the tables
// that it sees, its locks and the work that it has done. One thread at a time, but for the Report
// calls. A statement that changes rows goes like this:
//
//   run.BeginDml();
//   const auto table = run.LockTable(statement.table);  // An append uses RequireTable.
//   PlanRun rows(run, PlanQuery(query, run, run.context()));
//   run.Apply(AppendChange{table->summary().id, run.Write(table->definition(), rows)});
//   return Outcome::Counts(...);
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "drumlin/profile.h"
#include "engine/engine_functions.h"
#include "engine/plan_run.h"
#include "engine/results/query_inputs.h"
#include "engine/session.h"
#include "engine/view_planner.h"
#include "exec/query.h"
#include "planner/planner.h"

namespace drumlin {

class ClusteringKey;
class ClusterUse;

struct WriteShape {
  bool with_lineage = false;          // As Storage::WriteWithLineage.
  bool cut_after_each_batch = false;  // As in WriteOptions.
};

class StatementRun : public TableResolver {
 public:
  using Timer = std::chrono::steady_clock;

  explicit StatementRun(std::shared_ptr<Session> session);
  ~StatementRun() override;

  // Calls `work` within the warehouse's arena, and then ends the statement but for the reading of
  // its query: the view is closed, and so are its locks unless a transaction keeps them.
  //
  // A thread that slept in the arena could keep a lock's holder out of it. So where a lock is
  // busy, `work` is unwound, and called again from its start once the lock is held. It must
  // therefore take its locks before it has any effect.
  void Execute(const std::function<void()>& work);

  const std::string& id() const { return id_; }
  const StatementContext& context() const { return context_; }
  Timer::time_point started() const { return started_; }
  Session& session() const { return *session_; }
  Engine& engine() const { return *session_->engine; }
  Storage& storage() const { return engine().storage(); }

  // The session's when the statement began. Empty if that had been dropped.
  const std::string& warehouse_name() const { return warehouse_.name(); }
  // A statement that touches no table's rows, such as SHOW, leaves a suspended warehouse alone. Any
  // other calls this or one of the next three. It throws if the warehouse cannot be used.
  void StartWarehouse() const { warehouse_.Start(); }

  // What the statement works with.
  size_t threads() const { return StartedCompute().capacity().threads; }
  MemoryBudget& memory() const { return StartedCompute().memory(); }
  const std::shared_ptr<DataCache>& cache() const { return StartedCompute().cache(); }
  SpillSpace& spill() const { return *spill_; }
  // Null unless the session had a cluster when the statement began.
  ClusterUse* cluster() const { return cluster_.get(); }
  // For a plan, under the session's settings.
  ExecutionOptions execution() const;
  // The same warehouse's, without starting it.
  Compute& compute() const { return warehouse_.compute(); }
  // From now on, the statement does not count as running.
  void LeaveWarehouse(int64_t now_micros) noexcept { warehouse_.End(now_micros); }

  // Fills in the session's database and schema, or those of the view that is being planned.
  // Whether they exist is not checked.
  QualifiedName Qualify(const syntax::TableName& name) const;
  // For a name that is no part of any SQL text: an argument, or a string given to a function.
  QualifiedName QualifyArgument(std::string_view name) const;

  ViewPlanner& views() { return views_; }

  QueryInputs& inputs() { return inputs_; }
  void MarkResultReused() { result_reused_ = true; }
  bool result_reused() const { return result_reused_; }

  // What was committed when the statement first looked, or when it last took a lock. The
  // reference lasts until the next lock or commit.
  const Storage::View& view();
  // Of the last view(), or 0.
  int64_t seen_version() const { return seen_version_; }

  // As in view(), plus the work of the open transaction. Null if there is no such table.
  std::shared_ptr<const StoredTable> FindTable(const QualifiedName& name);
  // Never null: a missing table, schema or database is an error that suggests another.
  std::shared_ptr<const StoredTable> RequireTable(const QualifiedName& name, Position at = {});
  std::shared_ptr<const StoredTable> RequireTable(const syntax::TableName& name) {
    return RequireTable(Qualify(name), name.position);
  }
  // In table_resolution.cc, with views and every other thing that FROM can name.
  PlanPtr Resolve(const TableRequest& request) override;
  std::vector<Value> RunSubquery(const PlanPtr& plan) override;
  // The second gives the plans that RunSubquery has run since the first, in order.
  void KeepSubqueries() { subqueries_.emplace(); }
  std::vector<PlanPtr> TakeSubqueries() { return *std::exchange(subqueries_, std::nullopt); }

  // Takes the table's write lock, held until the commit, then moves view() up to now and gives the
  // table as RequireTable does. Call it before reading any table. A timeout or a deadlock is a
  // kConflict.
  std::shared_ptr<const StoredTable> LockTable(const QualifiedName& name, Position at = {});
  std::shared_ptr<const StoredTable> LockTable(const syntax::TableName& name) {
    return LockTable(Qualify(name), name.position);
  }
  // Only the lock, for a table that has been found in view().
  void Lock(const TableSummary& table);

  // Says, before planning, that the statement changes rows, so that reading a stream consumes it.
  void BeginDml() { is_dml_ = true; }
  bool is_dml() const { return is_dml_; }
  // Commits an open transaction, as every DDL statement does first.
  void BeginDdl();
  // Adds a change, such as the move of a stream's offset, to this statement's coming Apply. It is
  // dropped if the statement fails.
  void JoinCommit(TableChange change);
  std::span<const TableChange> joined() const { return joined_; }

  // Writes partitions under the session's settings, and reports their rows as progress. The rows
  // keep their order, and each partition records its range under any key of the table.
  StagedRows Write(TableDefinition definition, TableSource& source, WriteShape shape = {});
  // The same in the order of `key`, which becomes that of `definition`. If it needs ranks, the rows
  // give them. Writing is reported as the second half of the job.
  StagedRows WriteSorted(TableDefinition& definition, const ClusteringKey& key,
                         TableSource& source);
  // Commits the changes and those that joined as one version, or keeps them in the open
  // transaction. Call it once, as the statement's last step that can fail, and also with no change.
  // False if a commit changed nothing.
  bool Apply(std::vector<TableChange> changes);
  bool Apply(TableChange change);
  // Says that the statement's change stands, whatever goes wrong from here on.
  void MarkCommitted() { has_committed_ = true; }
  bool has_committed() const { return has_committed_; }

  // The query whose rows are the statement's result. Its scans report progress. Call these within
  // the warehouse's arena.
  void StartQuery(PlanPtr plan);
  std::optional<Batch> NextBatch();
  std::optional<PackedBatch> NextPackedBatch();
  // Frees the query's memory and keeps its profile.
  void EndQuery() { query_.reset(); }
  // The scans of the result's query so far, and of every PlanRun that has ended, without plans.
  QueryProfile query_profile() const;
  // Adds to the scan that ended last some partitions that the statement settled without reading.
  void CountUnreadPartitions(uint64_t count);

  // Safe from any thread. Progress throws kCancelled once the run has been cancelled.
  void ReportRows(uint64_t rows);
  void ReportFraction(uint64_t done, uint64_t total);
  void ReportNotice(std::string_view message);
  void ThrowIfCancelled() const;
  // This run's own, which the connection's Cancel raises too.
  std::atomic<bool>& cancelled() const { return cancellation_.flag(); }

 private:
  friend class PlanRun;

  struct PinnedTable {
    QualifiedName name;
    std::shared_ptr<const StoredTable> table;
  };

  Compute& StartedCompute() const {
    StartWarehouse();
    return compute();
  }
  // Starts the warehouse unless `plan` is known to read no table.
  ExecutionOptions ExecutionFor(const Plan* plan, ProgressMeter* progress = nullptr) const;
  template <typename Rows>
  std::optional<Rows> AdvanceQuery(std::optional<Rows> (PlanRun::*next)());
  // Gives `definition` the session's defaults.
  WriteOptions BeginWrite(TableDefinition& definition);
  void CloseView();
  void EndExecution(bool succeeded);
  bool CanRestartOnNewerVersion();
  void RunUntilUnblocked(const std::function<void()>& work);
  void AwaitLock(const TableSummary& table);

  Timer::time_point started_ = Timer::now();
  std::shared_ptr<Session> session_;
  CancelGroup::Member cancellation_{session_->running};
  std::unique_ptr<SpillSpace> spill_ = engine().NewSpillSpace();
  std::string id_;
  EngineFunctions functions_{*this};
  StatementContext context_;
  mutable WarehouseUse warehouse_;
  ViewPlanner views_{*this, context_};
  QueryInputs inputs_;
  std::optional<std::vector<PlanPtr>> subqueries_;
  bool result_reused_ = false;

  std::optional<Storage::View> view_;
  int64_t seen_version_ = 0;
  int64_t first_epoch_ = 0;  // Of its first view().
  std::vector<PinnedTable> tables_;
  size_t inherited_locks_ = 0;  // Those of the transaction's earlier statements.
  bool can_restart_ = false;    // Within Execute, until the statement has an effect.
  bool is_dml_ = false;
  bool has_committed_ = false;
  std::vector<TableChange> joined_;

  std::shared_ptr<ClusterUse> cluster_;
  QueryProfile ended_profile_;
  std::shared_ptr<ProgressMeter> query_progress_;
  std::optional<PlanRun> query_;

  std::mutex report_mutex_;
  Progress progress_;
};

}  // namespace drumlin
