#include "drumlin/connection.h"

#include <fmt/format.h>

#include <utility>

#include "core/error.h"
#include "engine/api/handle_guard.h"
#include "engine/dml/repeated_statement.h"
#include "engine/maintain.h"
#include "engine/recluster/recluster_statement.h"
#include "engine/repair/database_check.h"
#include "engine/repair/table_recovery.h"
#include "engine/repair/table_repair.h"
#include "engine/replication/promotion.h"
#include "engine/replication/refreshes.h"
#include "engine/statement_cursor.h"
#include "engine/stream_relay.h"
#include "engine/table_export.h"
#include "engine/table_load.h"
#include "engine/warehouses/own_arena.h"
#include "io/spooled_pipes.h"

namespace drumlin {
namespace {

// Gives what `work` returns within the database's arena.
template <typename Work>
auto Executing(StatementRun& run, Work work) {
  decltype(work()) report;
  run.Execute([&] { report = work(); });
  return report;
}

// `source` says in the query history where the rows are from.
template <typename Load>
LoadReport RunLoad(const std::shared_ptr<Session>& session, std::string_view table,
                   std::string_view source, Load load) {
  const std::string text = fmt::format("LOAD {} FROM {}", table, source);
  return RunRecorded(session, text, [&](StatementRun& run, StatementRecord& record) {
    LoadReport report = load(run);
    record.rows_inserted = report.rows;
    return report;
  });
}

void Release(ArrowArrayStream* stream) { stream->release(stream); }

}  // namespace

Connection::Connection(std::shared_ptr<Session> session) : session_(std::move(session)) {}
Connection::Connection(Connection&&) noexcept = default;

Connection& Connection::operator=(Connection&& other) noexcept {
  if (IsUsable(session_) && session_ != other.session_) session_->Close();
  session_ = std::move(other.session_);
  return *this;
}

Connection::~Connection() {
  if (IsUsable(session_)) session_->Close();
}

Result Connection::Execute(std::string_view sql, const Parameters& parameters) {
  return Result(MakeHandleState<StatementCursor>(Usable(session_), sql, parameters));
}

uint64_t Connection::ExecuteMany(std::string_view sql,
                                 const std::vector<Parameters>& parameter_sets) {
  StatementRun run(Usable(session_));
  HistoryEntry entry(run, sql, parameter_sets.empty() ? Parameters() : parameter_sets.front());
  try {
    return RunForEachSet(run, entry, sql, parameter_sets);
  } catch (...) {
    entry.FailWithCurrentError();
  }
}

LoadReport Connection::LoadFiles(std::string_view table, const std::vector<std::string>& paths,
                                 const LoadSettings& settings) {
  std::string source;
  for (const std::string& path : paths) source += (source.empty() ? "'" : ", '") + path + "'";
  return RunLoad(Usable(session_), table, source, [&](StatementRun& run) {
    // Before the statement holds a thread or a lock, and because it may start over.
    const SpooledPipes pipes(paths, [&] { run.ThrowIfCancelled(); });
    return Executing(run, [&] { return TableLoad(run, table, settings).FromFiles(paths, pipes); });
  });
}

LoadReport Connection::LoadStream(std::string_view table, ArrowArrayStream* stream,
                                  const LoadSettings& settings) {
  if (stream == nullptr || stream->release == nullptr) {
    Fail(ErrorKind::kUsage, "the Arrow stream has been released already");
  }
  ArrowArrayStream taken = *stream;
  stream->release = nullptr;
  const std::unique_ptr<ArrowArrayStream, void (*)(ArrowArrayStream*)> guard(&taken, Release);
  return RunLoad(Usable(session_), table, "ARROW STREAM", [&](StatementRun& run) {
    LoadReport report;
    RelayStream(taken, [&](ArrowArrayStream* relayed) {
      // The load waits for the producer, which may be reading from this very database.
      wants_own_arena = true;
      run.Execute([&] { report = TableLoad(run, table, settings).FromStream(relayed); });
    });
    return report;
  });
}

ExportReport Connection::Export(std::string_view table, const std::string& path,
                                const ExportSettings& settings) {
  const std::string text = fmt::format("EXPORT {} TO '{}'", table, path);
  return RunRecorded(Usable(session_), text, [&](StatementRun& run, StatementRecord& record) {
    const ExportReport report =
        Executing(run, [&] { return ExportTable(run, table, path, settings); });
    record.rows_produced = report.rows;
    return report;
  });
}

CheckReport Connection::Check() {
  return RunRecorded(Usable(session_), "CHECK", [](StatementRun& run, StatementRecord& /*record*/) {
    return CheckDatabase(run);
  });
}

// It may wait for another run, so it stays out of the arena, whose threads queries need.
MaintenanceReport Connection::Maintain() {
  return RunRecorded(
      Usable(session_), "MAINTAIN",
      [](StatementRun& run, StatementRecord& /*record*/) { return MaintainDatabase(run); });
}

// It waits for locks and stores, so it stays out of the arena too.
RefreshReport Connection::Replicate(const std::string& target, const RefreshSettings& settings) {
  const std::string text = fmt::format("REPLICATE TO '{}'{}{}", target,
                                       settings.discard_diverged ? " DISCARD DIVERGED" : "",
                                       settings.dry_run ? " DRY RUN" : "");
  return RunRecorded(Usable(session_), text, [&](StatementRun& run, StatementRecord& /*record*/) {
    return ReplicateTo(run, target, settings);
  });
}

PromotionReport Connection::Promote() {
  return RunRecorded(
      Usable(session_), "PROMOTE",
      [](StatementRun& run, StatementRecord& /*record*/) { return PromoteDatabase(run); });
}

ReclusterReport Connection::Recluster(std::string_view table, const ReclusterSettings& settings) {
  std::string text = fmt::format("RECLUSTER {}", table);
  if (settings.budget_bytes) text += fmt::format(" BUDGET {}", *settings.budget_bytes);
  return RunExecuted(Usable(session_), text, [&](StatementRun& run) {
    return ReclusterTable(run, run.QualifyArgument(table), settings);
  });
}

RecoveryReport Connection::Recover(std::string_view table, std::string_view time,
                                   std::string_view new_table) {
  const std::string text = fmt::format("RECOVER {} AT '{}' AS {}", table, time, new_table);
  return RunExecuted(Usable(session_), text,
                     [&](StatementRun& run) { return RecoverTable(run, table, time, new_table); });
}

RepairReport Connection::Repair(std::string_view table, std::string_view statement_id,
                                const RepairSettings& settings) {
  const std::string text = fmt::format("REPAIR {} STATEMENT '{}'{}", table, statement_id,
                                       settings.apply ? " APPLY" : "");
  return RunExecuted(Usable(session_), text, [&](StatementRun& run) {
    return RepairTable(run, table, statement_id, settings);
  });
}

bool Connection::in_transaction() const { return Usable(session_)->transaction.is_open(); }

void Connection::UseCluster(std::shared_ptr<Cluster> cluster) {
  Usable(session_)->cluster = std::move(cluster);
}

void Connection::OnProgress(std::function<void(const Progress&)> callback) {
  Usable(session_)->callbacks.OnProgress(std::move(callback));
}

void Connection::OnNotice(std::function<void(std::string_view)> callback) {
  Usable(session_)->callbacks.OnNotice(std::move(callback));
}

void Connection::Cancel() noexcept {
  if (IsUsable(session_)) session_->running.CancelAll();
}

}  // namespace drumlin
