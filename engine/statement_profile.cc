#include "engine/statement_profile.h"

#include "engine/cluster/cluster_use.h"
#include "kernels/simd_target.h"

namespace drumlin {
namespace {

void AddCounts(const ScanProfile& scan, ScanCounts& sums) {
  sums.partitions_total += scan.partitions_total;
  sums.partitions_scanned += scan.partitions_scanned;
  sums.partitions_from_statistics += scan.partitions_from_statistics;
  sums.bytes_scanned += scan.bytes_scanned;
  sums.bytes_from_cache += scan.bytes_from_cache;
}

TableProfile Publish(const ScanProfile& scan) {
  TableProfile table;
  table.table = scan.table;
  AddCounts(scan, table);
  for (const FilterProfile& filter : scan.filters) {
    table.predicates.push_back({.text = filter.text,
                                .partitions_pruned = filter.partitions_pruned,
                                .blocks_pruned = filter.blocks_pruned,
                                .rows_in = filter.rows_in,
                                .rows_out = filter.rows_out});
  }
  for (const Placement& batch : scan.batches) {
    table.batches.push_back({.device = batch.device,
                             .reason = batch.reason,
                             .partitions = batch.partitions,
                             .bytes = batch.bytes,
                             .bytes_copied = batch.bytes_copied});
  }
  return table;
}

std::string DeviceUsed(const std::vector<TableProfile>& scans) {
  const std::string_view cpu = NameOf(Device::kCpu);
  for (const TableProfile& scan : scans) {
    for (const BatchProfile& batch : scan.batches) {
      if (batch.device != cpu) return batch.device;
    }
  }
  return std::string(cpu);
}

}  // namespace

StatementProfile ProfileOf(const StatementRun& run, StatementRun::Timer::duration elapsed) {
  StatementProfile profile =
      ProfileOf(run.query_profile(), run.spill().written(), run.warehouse_name(), elapsed);
  profile.result_reused = run.result_reused();
  if (const ClusterUse* cluster = run.cluster()) {
    profile.on_cluster = true;
    profile.workers = cluster->WorkerProfiles();
    profile.bytes_spilled_to_local_storage += cluster->spilled_bytes();
  }
  return profile;
}

StatementProfile ProfileOf(const QueryProfile& query, SpilledBytes spilled, std::string warehouse,
                           StatementRun::Timer::duration elapsed) {
  StatementProfile profile;
  for (const ScanProfile& scan : query.scans) {
    AddCounts(scan, profile);
    profile.scans.push_back(Publish(scan));
  }
  if (profile.bytes_scanned > 0) {
    profile.percentage_scanned_from_cache = 100 * static_cast<double>(profile.bytes_from_cache) /
                                            static_cast<double>(profile.bytes_scanned);
  }
  profile.bytes_spilled_to_local_storage = spilled.local;
  profile.bytes_spilled_to_remote_storage = spilled.remote;
  profile.elapsed_ms = std::chrono::duration<double, std::milli>(elapsed).count();
  profile.warehouse = std::move(warehouse);
  profile.device = DeviceUsed(profile.scans);
  profile.simd_target = SimdTargetName();
  return profile;
}

}  // namespace drumlin
