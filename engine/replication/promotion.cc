#include "engine/replication/promotion.h"

#include <algorithm>

#include "core/error.h"
#include "engine/remote/remote_maintenance.h"
#include "storage/catalog/timeline.h"
#include "storage/replication/groups.h"
#include "storage/replication/role.h"

namespace drumlin {

PromotionReport PromoteDatabase(StatementRun& run) {
  Storage& storage = run.storage();
  run.engine().RequireDatabase();
  run.BeginDdl();
  const std::unique_ptr<RemoteMaintenance> remote = RemoteMaintenance::Begin(storage);
  const Promotion promotion = PromoteSecondary(storage.catalog(), storage.clock(), run.id());
  run.MarkCommitted();
  const Role& before = promotion.before;
  const int64_t snapshot_micros = before.snapshot_micros.value_or(promotion.time_micros);
  if (remote != nullptr) {
    // Or a restore would bring back a secondary, which the former primary could overwrite.
    try {
      const MaintenanceLock lock(storage, LockMode::kExclusive, [&] { run.ThrowIfCancelled(); });
      remote->SaveCatalog(/*will_delete=*/false);
    } catch (const Error& error) {
      run.ReportNotice(
          std::string(
              "the store has no snapshot of the promotion until `drumlin maintain` runs: ") +
          error.what());
    }
  }
  return {
      .folder = CanonicalFolder(storage.catalog().folder()),
      .former_primary = before.primary,
      .epoch = before.epoch + 1,
      .version = promotion.version,
      .primary_snapshot_time = DescribeTime(snapshot_micros),
      .lag_seconds =
          static_cast<double>(std::max<int64_t>(promotion.time_micros - snapshot_micros, 0)) / 1e6};
}

}  // namespace drumlin
