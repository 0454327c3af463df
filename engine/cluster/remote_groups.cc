#include "engine/cluster/remote_groups.h"

#include "engine/cluster/fragment_job.h"

namespace drumlin {
namespace {

std::vector<Buffer> PartialsFromStatistics(FragmentRun& run, const AggregatePlan& aggregate) {
  PartialWriter writer(aggregate, 1, HashOn::kGroupKeys, run.options().threads);
  for (Branch* branch : run.outputs()) {
    branch->TakeStatistics([&](size_t list, std::span<const Column* const> columns, size_t rows) {
      writer.Take(list, columns, rows);
    });
  }
  return writer.Finish();
}

}  // namespace

OperatorPtr NewRemoteGroups(FragmentRun& run) {
  return NewMergingAggregation(run.top(), run.options(), [&run](const auto& take) {
    const auto& aggregate = std::get<AggregatePlan>(run.top().step);
    ReadPartials(aggregate, PartialsFromStatistics(run, aggregate), take);
    FragmentJob builder(run.setting());
    const AddedTasks tasks = builder.AddMerging(run.top(), run.outputs());
    if (tasks.empty()) return;
    Job job = builder.Submit(tasks);
    for (const AddedTask& task : tasks) {
      const Buffer part = run.Take(job, task.number, task.rows);
      ReadPartials(aggregate, {&part, 1}, take);
    }
  });
}

}  // namespace drumlin
