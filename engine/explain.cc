#include "engine/explain.h"

#include <fmt/format.h>

#include "engine/cluster/cluster_use.h"
#include "engine/cluster/split.h"
#include "exec/offload/offload.h"
#include "exec/step_delegate.h"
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

std::string Describe(const WorkerProfile& worker) {
  return fmt::format("Worker {}: {} task{} ({} stolen), {} bytes ({} from cache)", worker.address,
                     worker.tasks, worker.tasks == 1 ? "" : "s", worker.tasks_stolen,
                     worker.bytes_scanned, worker.bytes_from_cache);
}

}  // namespace

std::vector<std::string> Explain(const PlanPtr& plan, StatementRun& run) {
  // Not StatementRun::execution, which would resume the warehouse.
  Compute& compute = run.compute();
  const ExecutionOptions options{.threads = compute.capacity().threads,
                                 .memory = &compute.memory(),
                                 .pruning = run.session().settings.use_pruning,
                                 .offload = compute.offload()};
  const PlanPtr steps = Unshare(plan);
  std::optional<Split> split;
  if (run.cluster() != nullptr) split.emplace(steps, compute.memory().limit_bytes());
  const auto place = [&](const Plan& step) {
    const std::string where = split ? split->PlaceOf(step) : DescribeOffload(step, options);
    return where.empty() ? std::vector<std::string>() : std::vector{"runs " + where};
  };
  return ExplainPlan(*steps, {.pruning = options.pruning, .annotate = place});
}

std::vector<std::string> ExplainAnalyze(const PlanPtr& plan, StatementRun& run) {
  // Steps are known by their addresses, which a run on a cluster then keeps.
  const PlanPtr steps = run.cluster() != nullptr ? Unshare(plan) : plan;
  PlanRun query(run, steps);
  uint64_t rows = 0;
  while (const std::optional<Batch> batch = query.NextBatch()) rows += batch->rows;
  const std::chrono::duration<double, std::milli> elapsed =
      StatementRun::Timer::now() - run.started();

  const QueryProfile profile = query.Profile();
  const auto describe = [&](const Plan& step) {
    std::vector<std::string> work = DescribeWork(profile, step);
    if (query.delegate() != nullptr)
      work.insert(work.begin(), "ran " + query.delegate()->PlaceOf(step));
    return work;
  };
  std::vector<std::string> lines =
      ExplainPlan(*steps, {.pruning = run.session().settings.use_pruning, .annotate = describe});
  SpilledBytes spilled = run.spill().written();
  if (const ClusterUse* cluster = run.cluster()) {
    spilled.local += cluster->spilled_bytes();
    for (const WorkerProfile& worker : cluster->WorkerProfiles()) lines.push_back(Describe(worker));
  }
  if (spilled.local + spilled.remote > 0) {
    lines.push_back(fmt::format("Spilled: {} bytes to local storage, {} to remote storage",
                                spilled.local, spilled.remote));
  }
  lines.push_back(
      fmt::format("Total: {} row{} in {:.3f} ms", rows, rows == 1 ? "" : "s", elapsed.count()));
  return lines;
}

}  // namespace drumlin
