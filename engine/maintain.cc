#include "engine/maintain.h"

#include <fmt/format.h>

#include <exception>
#include <utility>

#include "core/error.h"
#include "engine/encryption/old_key_copies.h"
#include "engine/recluster/statement_passes.h"
#include "engine/remote/db_store.h"
#include "engine/remote/remote_maintenance.h"
#include "engine/replication/refreshes.h"
#include "engine/results/result_cache.h"
#include "storage/db_folder.h"
#include "storage/maintenance/maintenance.h"
#include "storage/replication/role.h"
#include "storage/spill/remote_spill.h"

namespace drumlin {
namespace {

void DeleteFiles(StatementRun& run, MaintenanceReport& report) {
  const std::unique_ptr<RemoteMaintenance> remote = RemoteMaintenance::Begin(run.storage());
  std::function<void(bool)> save_catalog;
  if (remote != nullptr) {
    save_catalog = [&](bool will_delete) {
      if (const auto version = remote->SaveCatalog(will_delete)) report.snapshot_version = version;
    };
  }
  MaintenanceFindings found = MaintainDb(
      run.storage(), [&run](uint64_t done, uint64_t all) { run.ReportFraction(done, all); },
      save_catalog);
  report.files_deleted += found.files_deleted;
  report.bytes_deleted += found.bytes_deleted;
  report.orphans_deleted += found.orphans_deleted;
  report.tables_purged += found.tables_purged;
  report.files_in_use = found.files_in_use;
  report.bytes_in_use = found.bytes_in_use;
  report.foreign_files = std::move(found.foreign_files);
}

void DeleteDeadSpill(StatementRun& run, MaintenanceReport& report) {
  const DbFolder folder(run.storage().folder());
  const std::shared_ptr<Store> store = OpenSpillStore(folder.path());
  if (store == nullptr) return;
  const RemovedSpill removed =
      RemoveDeadSpill(*store, folder.leases(), [&run] { run.ThrowIfCancelled(); });
  report.files_deleted += removed.objects;
  report.bytes_deleted += removed.bytes;
  report.orphans_deleted += removed.objects;
}

std::vector<ReclusterReport> RewriteTables(StatementRun& run, std::exception_ptr& failure) {
  std::vector<ReclusterReport> rewrites;
  StatementPasses passes(run);
  for (const TableSummary& table : run.storage().ListTables()) {
    run.ThrowIfCancelled();
    if (table.clustering.suspended || table.rows == 0) continue;
    try {
      ReclusterReport report = passes.Run(table.id, Effort::kUpkeep);
      if (report.partitions_removed > 0) rewrites.push_back(std::move(report));
    } catch (const Error& error) {
      const ErrorKind kind = error.kind();
      if (kind == ErrorKind::kCancelled) throw;
      if (kind == ErrorKind::kData || kind == ErrorKind::kOutOfMemory ||
          kind == ErrorKind::kConflict) {
        run.ReportNotice(
            fmt::format("skipped table \"{}\": {}", DisplayName(table.name), error.what()));
      } else if (!failure) {
        failure = std::current_exception();
      }
    }
  }
  return rewrites;
}

}  // namespace

MaintenanceReport MaintainDatabase(StatementRun& run) {
  run.engine().RequireDatabase();
  MaintenanceReport report;
  // Deleting comes first too: it refuses a damaged catalog, and makes room on a full disk.
  DeleteFiles(run, report);
  DeleteDeadSpill(run, report);
  FinishKeyChange(run.storage(), [&run] { run.ThrowIfCancelled(); });
  report.cached_results_deleted =
      run.engine().results().store.RemoveExpired(run.context().start_time_us);
  run.engine().warehouses().SuspendIdle(run.context().start_time_us);
  if (ReadRole(run.storage().catalog()).is_secondary()) return report;
  std::exception_ptr failure;
  report.rewrites = RewriteTables(run, failure);
  // After the rewriting, whose inputs would otherwise be copied in vain.
  report.refreshes = RefreshDueGroups(run);
  if (failure) std::rethrow_exception(failure);
  if (!report.rewrites.empty()) DeleteFiles(run, report);
  return report;
}

}  // namespace drumlin
