#include "engine/explain.h"

#include <fmt/format.h>

#include "exec/offload/offload.h"
#include "planner/explain.h"

namespace drumlin {
namespace {

std::vector<std::string> DescribeWork(const QueryProfile& profile, const Plan& plan) {
  std::vector<std::string> lines;
  for (const ScanProfile& scan : profile.scans) {
    if (scan.plan != &plan) continue;
    lines.push_back(fmt::format("scanned: {} of {} partitions ({} from statistics), {} bytes",
                                scan.partitions_scanned, scan.partitions_total,
                                scan.partitions_from_statistics, scan.bytes_scanned));
    for (const FilterProfile& filter : scan.filters) {
      lines.push_back(fmt::format("{}: pruned {} partitions and {} blocks, kept {} of {} rows",
                                  filter.text, filter.partitions_pruned, filter.blocks_pruned,
                                  filter.rows_out, filter.rows_in));
    }
    for (const Placement& batch : scan.batches) {
      lines.push_back(fmt::format("batch on {}: {} partition{}, {} bytes, {} copied ({})",
                                  batch.device, batch.partitions, batch.partitions == 1 ? "" : "s",
                                  batch.bytes, batch.bytes_copied, batch.reason));
    }
  }
  for (const StepProfile& step : profile.steps) {
    if (step.plan != &plan) continue;
    if (!step.method.empty()) lines.push_back("method: " + step.method);
    lines.push_back(fmt::format("rows: {}", step.rows));
  }
  return lines;
}

}  // namespace

std::vector<std::string> Explain(const Plan& plan, StatementRun& run) {
  // Not StatementRun::execution, which would resume the warehouse.
  Compute& compute = run.compute();
  const ExecutionOptions options{.threads = compute.capacity().threads,
                                 .memory = &compute.memory(),
                                 .pruning = run.session().settings.use_pruning,
                                 .offload = compute.offload()};
  const auto place = [&options](const Plan& step) {
    const std::string where = DescribeOffload(step, options);
    return where.empty() ? std::vector<std::string>() : std::vector{"runs " + where};
  };
  return ExplainPlan(plan, {.pruning = options.pruning, .annotate = place});
}

std::vector<std::string> ExplainAnalyze(const PlanPtr& plan, StatementRun& run) {
  PlanRun query(run, plan);
  uint64_t rows = 0;
  while (const std::optional<Batch> batch = query.NextBatch()) rows += batch->rows;
  const std::chrono::duration<double, std::milli> elapsed =
      StatementRun::Timer::now() - run.started();

  const QueryProfile profile = query.Profile();
  std::vector<std::string> lines = ExplainPlan(
      *plan, {.pruning = run.session().settings.use_pruning,
              .annotate = [&profile](const Plan& step) { return DescribeWork(profile, step); }});
  if (const SpilledBytes spilled = run.spill().written(); spilled.local + spilled.remote > 0) {
    lines.push_back(fmt::format("Spilled: {} bytes to local storage, {} to remote storage",
                                spilled.local, spilled.remote));
  }
  lines.push_back(
      fmt::format("Total: {} row{} in {:.3f} ms", rows, rows == 1 ? "" : "s", elapsed.count()));
  return lines;
}

}  // namespace drumlin
