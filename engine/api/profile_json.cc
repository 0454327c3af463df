#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "drumlin/result.h"

namespace drumlin {
namespace {

// In ASCII, since some readers take U+2028 for the end of a line, and a terminal obeys controls.
std::string Quoted(const std::string& text) {
  using Json = nlohmann::json;
  return Json(text).dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

template <typename Item>
std::string Listed(const std::vector<Item>& items, std::string (*convert)(const Item&)) {
  std::string json;
  for (const Item& item : items) json += (json.empty() ? "" : ",") + convert(item);
  return "[" + json + "]";
}

std::string CountMembers(const ScanCounts& counts) {
  return fmt::format(R"("partitions_total":{},"partitions_scanned":{},)"
                     R"("partitions_from_statistics":{},"bytes_scanned":{})",
                     counts.partitions_total, counts.partitions_scanned,
                     counts.partitions_from_statistics, counts.bytes_scanned);
}

std::string PredicateJson(const PredicateProfile& predicate) {
  return fmt::format(
      R"({{"predicate":{},"partitions_pruned":{},"blocks_pruned":{},"rows_in":{},"rows_out":{}}})",
      Quoted(predicate.text), predicate.partitions_pruned, predicate.blocks_pruned,
      predicate.rows_in, predicate.rows_out);
}

std::string BatchJson(const BatchProfile& batch) {
  return fmt::format(R"({{"device":{},"reason":{},"partitions":{},"bytes":{},"bytes_copied":{}}})",
                     Quoted(batch.device), Quoted(batch.reason), batch.partitions, batch.bytes,
                     batch.bytes_copied);
}

std::string ScanJson(const TableProfile& scan) {
  return fmt::format(R"({{"table":{},{},"predicates":{},"batches":{}}})", Quoted(scan.table),
                     CountMembers(scan), Listed(scan.predicates, PredicateJson),
                     Listed(scan.batches, BatchJson));
}

std::string WorkerJson(const WorkerProfile& worker) {
  return fmt::format(R"({{"address":{},"bytes_scanned":{},"bytes_from_cache":{},"tasks":{},)"
                     R"("tasks_stolen":{},"bytes_stolen":{}}})",
                     Quoted(worker.address), worker.bytes_scanned, worker.bytes_from_cache,
                     worker.tasks, worker.tasks_stolen, worker.bytes_stolen);
}

}  // namespace

std::string ToJson(const StatementProfile& profile) {
  return fmt::format(
      R"({{{},"percentage_scanned_from_cache":{:.3f},"bytes_spilled_to_local_storage":{},)"
      R"("bytes_spilled_to_remote_storage":{},"result_reused":{},"elapsed_ms":{:.3f},)"
      R"("warehouse":{},"device":{},"simd_target":{},"scans":{}{}}})",
      CountMembers(profile), profile.percentage_scanned_from_cache,
      profile.bytes_spilled_to_local_storage, profile.bytes_spilled_to_remote_storage,
      profile.result_reused, profile.elapsed_ms, Quoted(profile.warehouse), Quoted(profile.device),
      Quoted(profile.simd_target), Listed(profile.scans, ScanJson),
      profile.on_cluster ? R"(,"workers":)" + Listed(profile.workers, WorkerJson) : "");
}

}  // namespace drumlin
