#include "exec/offload/offloaded_steps.h"

#include <algorithm>

#include "exec/projection.h"
#include "exec/sort/top_k.h"

namespace drumlin {
namespace {

// Null if the query has no device that works, or more than projections lie above the scan.
Scan* ScanFor(Operator& input) {
  const Offload* offload = input.options().offload;
  Scan* scan = offload != nullptr ? BelowProjections(input).AsScan() : nullptr;
  if (scan == nullptr) return nullptr;
  std::string failure = offload->state().failure;
  if (failure.empty() && scan->CutsPartitions()) failure = "the split has a part of a partition";
  if (failure.empty()) return scan;
  scan->KeepOnCpu(std::move(failure));
  return nullptr;
}

PrunedScan Describe(Scan& scan) {
  return {scan.table(), scan.terms(), scan.partitions(),
          [&scan](size_t partition, size_t column) { return scan.ReadChunk(partition, column); },
          scan.options()};
}

std::unique_ptr<Lowering> Accepted(Lowered<std::unique_ptr<Lowering>> lowered, Scan& scan) {
  if (auto* refusal = std::get_if<Refusal>(&lowered)) {
    scan.KeepOnCpu(std::move(refusal->reason));
    return nullptr;
  }
  return std::get<std::unique_ptr<Lowering>>(std::move(lowered));
}

// The filter's columns without its constants, which an application varies from query to query.
std::string FilterText(const Scan& scan) {
  std::string text;
  for (const FilterTerm& term : scan.terms()) {
    for (const size_t column : term.columns) text += std::to_string(column) + ",";
  }
  return text;
}

}  // namespace

std::unique_ptr<DevicePlacer> OffloadGroups(const Plan& plan, Operator& input,
                                            const AggregateLayout& layout,
                                            const std::optional<WantedRows>& wanted,
                                            std::function<void(const Batch& partials)> merge) {
  Scan* scan = ScanFor(input);
  if (scan == nullptr || scan->partitions().empty()) return nullptr;
  DeviceWork work{.lowering = Accepted(Lowering::OfGroups(plan, layout, Describe(*scan)), *scan),
                  .text = FilterText(*scan),
                  .expected_results = static_cast<uint64_t>(
                      std::min<UInt128>(layout.keys.domain_size(), scan->MaxRows().rows)),
                  .merge = std::move(merge)};
  if (work.lowering == nullptr) return nullptr;
  const auto& step = std::get<AggregatePlan>(plan.step);
  for (const ExpressionPtr& key : step.keys) work.text += ToString(*key) + ",";
  for (const AggregateCall& call : step.aggregates) work.text += ToString(call) + ",";
  if (!step.keys.empty()) work.wanted_groups = wanted;
  return std::make_unique<DevicePlacer>(*scan, std::move(work));
}

std::unique_ptr<DevicePlacer> OffloadTopRows(const Plan& plan, Operator& input) {
  Scan* scan = ScanFor(input);
  if (scan == nullptr || scan->partitions().empty()) return nullptr;
  const auto& step = std::get<SortPlan>(plan.step);
  DeviceWork work{.lowering = Accepted(Lowering::OfTopRows(plan, Describe(*scan)), *scan),
                  .text = FilterText(*scan) + "top " + input.schema()[step.keys[0].column].name,
                  .expected_results = step.limit.value_or(0)};
  if (work.lowering == nullptr) return nullptr;
  return std::make_unique<DevicePlacer>(*scan, std::move(work));
}

std::string DescribeOffload(const Plan& step, const ExecutionOptions& options) {
  const auto* sort = std::get_if<SortPlan>(&step.step);
  const bool is_candidate =
      sort != nullptr ? IsTopK(*sort) : std::holds_alternative<AggregatePlan>(step.step);
  if (options.offload == nullptr || !is_candidate) return {};
  const std::string on_cpu = "on " + std::string(kCpuLabel) + ": ";
  if (ScanBelow(step) == nullptr) return on_cpu + "its input is not a table scan";
  const std::string failure = options.offload->state().failure;
  if (!failure.empty()) return on_cpu + failure;
  if (const std::optional<Refusal> refusal = WhyNotLowered(step, options.pruning)) {
    return on_cpu + refusal->reason;
  }
  const bool is_auto = options.offload->mode() == OffloadMode::kAuto;
  return "on " + options.offload->label() + (is_auto ? " or cpu, by cost" : "");
}

}  // namespace drumlin
