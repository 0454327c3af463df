#include "engine/planned_scan.h"

#include <algorithm>
#include <utility>

#include "exec/scan/filter_term.h"

namespace drumlin {
namespace {

// A term that holds for every row of the partition reads nothing there.
uint64_t BytesRead(const TableSnapshot& table, size_t partition, ColumnList columns,
                   const std::deque<FilterTerm>& terms) {
  for (const FilterTerm& term : terms) {
    if (term.verdicts[partition] == Match::kEveryRow) continue;
    columns.insert(columns.end(), term.columns.begin(), term.columns.end());
  }
  uint64_t bytes = 0;
  for (const size_t column : SortedColumns(std::move(columns))) {
    bytes += table.ChunkBytes(partition, column);
  }
  return bytes;
}

void Gather(const Plan& plan, const ColumnList& outputs, bool pruning,
            std::vector<ScanForecast>& scans) {
  if (const auto* scan = std::get_if<ScanPlan>(&plan.step)) {
    scans.push_back(PruneScan(*scan, outputs, pruning));
  }
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    Gather(*plan.inputs[i], ColumnsRead(plan, outputs, i), pruning, scans);
  }
}

}  // namespace

ScanForecast PruneScan(const ScanPlan& scan, const ColumnList& outputs, bool pruning) {
  const TableSnapshot& table = *scan.table;
  const ZoneMap& zones = table.zones();
  ScanForecast pruned{.plan = {.table = table.name(), .partitions_total = zones.size()}};
  PlannedScan& plan = pruned.plan;
  std::deque<FilterTerm> terms = SplitFilter(scan.filter);
  for (FilterTerm& term : terms) {
    term.verdicts =
        pruning ? Prune(term.predicate, zones) : std::vector(zones.size(), Match::kSomeRows);
    plan.predicates.push_back({ToString(*term.predicate), static_cast<uint64_t>(std::ranges::count(
                                                              term.verdicts, Match::kNoRow))});
  }
  for (size_t partition = 0; partition < zones.size(); ++partition) {
    plan.rows_total += zones.row_counts[partition];
    const auto rules_out = [partition](const FilterTerm& term) {
      return term.verdicts[partition] == Match::kNoRow;
    };
    if (std::ranges::any_of(terms, rules_out)) continue;
    pruned.partitions.push_back(partition);
    plan.rows_scanned += zones.row_counts[partition];
    plan.bytes_scanned += BytesRead(table, partition, outputs, terms);
  }
  plan.partitions_scanned = pruned.partitions.size();
  return pruned;
}

std::vector<ScanForecast> PruneScans(const Plan& query, bool pruning) {
  std::vector<ScanForecast> scans;
  Gather(query, FirstColumns(query.schema.size()), pruning, scans);
  return scans;
}

}  // namespace drumlin
